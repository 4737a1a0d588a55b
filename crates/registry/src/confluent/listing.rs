//! Lists come with no total and no next marker. Some registries cut them short, and others answer
//! every page with the whole list.

use std::collections::BTreeSet;

use super::Confluent;
use super::reply::{NO_SUBJECT, NO_VERSION};
use crate::http::{MAX_PAGES, endless_list, segment};
use crate::{Result, StoredVersion};

const PAGE: usize = 1000;

/// Apicurio lists no more versions of a subject than this.
const VERSIONS_LISTED: usize = 500;
const MAX_VERSIONS_PROBED: i64 = 20_000;

impl Confluent {
    pub async fn subjects(&self, prefix: &str) -> Result<BTreeSet<String>> {
        let filter = match prefix {
            "" => String::new(),
            _ => format!("subjectPrefix={}&", segment(prefix)),
        };
        // The first call asks for no page, which gives Confluent's whole list at one moment.
        let first = format!("/subjects?{filter}");
        let mut names: BTreeSet<String> =
            self.get(first.trim_end_matches(['?', '&'])).await?.parse()?;
        for _ in 0..MAX_PAGES {
            let seen = names.len();
            if seen > 0 {
                let path = format!("/subjects?{filter}offset={seen}&limit={PAGE}");
                names.extend(self.get(&path).await?.parse::<Vec<String>>()?);
            }
            if names.len() == seen {
                return Ok(names);
            }
        }
        Err(endless_list())
    }

    pub async fn version_numbers(&self, subject: &str) -> Result<Vec<i64>> {
        let path = format!("/subjects/{}/versions", segment(subject));
        let reply = self.get(&path).await?;
        if reply.is_absent(&[NO_SUBJECT]) {
            return Ok(Vec::new());
        }
        let mut numbers: BTreeSet<i64> = reply.parse()?;
        if let Some(&last) = numbers.last().filter(|_| numbers.len() >= VERSIONS_LISTED) {
            let latest: StoredVersion = self.get(&format!("{path}/latest")).await?.parse()?;
            if latest.version.saturating_sub(last) > MAX_VERSIONS_PROBED {
                return Err(endless_list());
            }
            for number in last.saturating_add(1)..=latest.version {
                let reply = self.get(&format!("{path}/{number}")).await?;
                if !reply.is_absent(&[NO_VERSION]) {
                    numbers.insert(reply.parse::<StoredVersion>()?.version);
                }
            }
        }
        Ok(numbers.into_iter().collect())
    }
}
