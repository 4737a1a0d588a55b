//! The texts behind a schema's references.

use std::collections::HashSet;

use countersign_schema::{Import, MAX_IMPORTS};

use super::reply::{NO_SUBJECT, NO_VERSION};
use super::{Confluent, in_context_of};
use crate::http::segment;
use crate::{Reference, RegistryError, Result, StoredVersion};

const REMEMBERED_BYTES: usize = 4 * 1024 * 1024;

impl Confluent {
    pub async fn imports(&self, references: &[Reference]) -> Result<Vec<Import>> {
        enum Step {
            Read(Reference),
            Keep(Import),
        }
        let (mut imports, mut names) = (Vec::new(), HashSet::new());
        let mut stack: Vec<Step> = references.iter().rev().cloned().map(Step::Read).collect();
        while let Some(step) = stack.pop() {
            match step {
                Step::Keep(import) => imports.push(import),
                Step::Read(reference) if !names.insert(reference.name.clone()) => {}
                Step::Read(_) if names.len() > MAX_IMPORTS => {
                    return Err(RegistryError::Invalid(format!(
                        "It refers to more than {MAX_IMPORTS} schemas."
                    )));
                }
                Step::Read(reference) => {
                    let stored = self.remembered(&reference).await?;
                    let needs = stored.references().to_vec();
                    stack.push(Step::Keep(Import { name: reference.name, text: stored.schema }));
                    stack.extend(needs.into_iter().rev().map(Step::Read));
                }
            }
        }
        Ok(imports)
    }

    async fn remembered(&self, reference: &Reference) -> Result<StoredVersion> {
        let Some(memory) = &self.referred else { return self.referred(reference).await };
        if let Some(known) = memory.lock().await.get(reference) {
            return Ok(known.clone());
        }
        let stored = self.referred(reference).await?;
        let mut memory = memory.lock().await;
        if memory.values().map(|each| each.schema.len()).sum::<usize>() > REMEMBERED_BYTES {
            memory.clear();
        }
        memory.insert(reference.clone(), stored.clone());
        Ok(stored)
    }

    async fn referred(
        &self,
        Reference { subject, version, .. }: &Reference,
    ) -> Result<StoredVersion> {
        let reply = self.get(&format!("/subjects/{}/versions/{version}", segment(subject))).await?;
        if reply.is_absent(&[NO_SUBJECT, NO_VERSION]) {
            return Err(RegistryError::Invalid(format!(
                "It refers to version {version} of `{subject}`, which is not there."
            )));
        }
        reply.parse().map(|stored| in_context_of(subject, stored))
    }
}
