//! From the references that an author picked to the texts that they stand for.

use std::collections::HashMap;

use countersign_registry::{Reference, RegistryError, StoredVersion, pubsub};
use countersign_schema::{Format, Import, MAX_IMPORTS, Source, text};

use super::{PENDING_VERSION, Proposals, References};
use crate::base::{Conn, Explain, input};
use crate::catalog::{Environment, RemoteSubject, Subject, subjects};
use crate::mirror::{Version, versions};
use crate::{Code, Context, Database, Error, Result, compute};

const LONGEST_NAME: usize = 500;
/// The limit on the total size of the texts that one schema refers to.
const MAX_BYTES: usize = 2 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WantedReference {
    pub subject: String,
    /// The latest, unless named.
    pub version: Option<i64>,
    /// An Avro type's full name, or the subject's name as a file, unless given.
    pub name: Option<String>,
}

/// A subject that a schema could refer to.
#[derive(Clone, Debug)]
pub struct Referable {
    pub subject: String,
    pub format: String,
    pub versions: Vec<i64>,
}

fn invalid(message: String) -> Error {
    Error::invalid("references", message)
}

/// Resolves against our copy of the registry, with no network call.
pub async fn resolve(
    conn: &mut Conn,
    from: &Subject,
    environment: &Environment,
    wanted: &[WantedReference],
) -> Result<References> {
    resolve_in_set(conn, &from.name, environment, wanted, &Proposals::new()).await
}

/// Like [`resolve`], where a reference with [`PENDING_VERSION`] stands for one of `proposals`.
async fn resolve_in_set(
    conn: &mut Conn,
    from: &str,
    environment: &Environment,
    wanted: &[WantedReference],
    proposals: &Proposals,
) -> Result<References> {
    must_be_few(wanted)?;
    let (mut references, mut known) =
        (References::default(), HashMap::<String, Vec<String>>::new());
    for each in wanted {
        let given = each.name.as_deref().and_then(input::given).map(str::to_owned);
        let proposed = proposals.get(&each.subject);
        let (name, subject, version, Referred { text, imports, reprint }) = match proposed {
            Some(_) if environment.pubsub_project().is_some() => {
                return Err(Code::SchemaInvalid.because(pubsub::NO_REFERENCES).into());
            }
            Some(Source { text, imports, .. }) if each.version == Some(PENDING_VERSION) => {
                let referred =
                    Referred { text: text.clone(), imports: imports.clone(), reprint: None };
                let name = given.unwrap_or_else(|| each.subject.clone());
                (name, each.subject.clone(), PENDING_VERSION, referred)
            }
            _ => {
                let version = stored(conn, from, environment, each).await?;
                let name = match given {
                    Some(name) => name,
                    None => usual_name(version.clone()).await?,
                };
                let referred = Referred {
                    text: version.schema,
                    imports: version.references.imports,
                    reprint: Some(version.stored_fingerprint),
                };
                (name, version.subject, version.number, referred)
            }
        };
        if name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(invalid(format!(
                "Give the reference to `{subject}` a name of one line, up to {LONGEST_NAME} \
                 characters."
            )));
        }
        if references.direct.iter().any(|other| other.name == name) {
            return Err(invalid(format!(
                "Two references are called `{name}`. Remove or rename one."
            )));
        }
        let own = Import { name: name.clone(), text };
        let others = imports.into_iter().map(|import| (import, None));
        for (import, reprint) in others.chain([(own, reprint)]) {
            let prints: Vec<String> =
                reprint.into_iter().chain([text::fingerprint(&import.text)]).collect();
            match known.get(&import.name) {
                Some(first) if prints.iter().any(|print| first.contains(print)) => {}
                Some(_) => {
                    return Err(invalid(format!(
                        "The references lead to two different schemas called `{}`. Pick \
                         versions that agree on it.",
                        import.name
                    )));
                }
                None => {
                    known.insert(import.name.clone(), prints);
                    references.imports.push(import);
                }
            }
        }
        if references.imports.iter().map(|import| import.text.len()).sum::<usize>() > MAX_BYTES {
            return Err(invalid(
                "The schemas that it refers to are over 2 MiB together. Refer to fewer.".to_owned(),
            ));
        }
        references.direct.push(Reference { name, subject, version });
    }
    Ok(references)
}

/// The schema that one reference stands for.
struct Referred {
    text: String,
    imports: Vec<Import>,
    /// Indirect imports have the registry's formatting, so that fingerprint must match too.
    reprint: Option<String>,
}

async fn stored(
    conn: &mut Conn,
    from: &str,
    environment: &Environment,
    wanted: &WantedReference,
) -> Result<Version> {
    let subject = subjects::find(conn, &wanted.subject).await.named_in("references")?;
    if subject.name == from {
        return Err(invalid(
            "A schema cannot refer to its own subject. Remove that reference.".to_owned(),
        ));
    }
    versions::numbered(conn, subject.id, environment.id, wanted.version).await?.ok_or_else(|| {
        let which = wanted.version.map_or(String::new(), |number| format!(" {number}"));
        invalid(format!(
            "{} has no version{which} of `{}`. Publish it there first.",
            environment.name, subject.name
        ))
    })
}

/// Refuses references to unreviewed drift, which would otherwise get into a reviewed schema.
pub async fn must_be_reviewed(
    conn: &mut Conn,
    environment: &Environment,
    references: &References,
) -> Result<()> {
    let stored = references.direct.iter().filter(|each| each.version != PENDING_VERSION);
    for Reference { subject: name, version: number, .. } in stored {
        let subject = subjects::find(conn, name).await?;
        let version = versions::numbered(conn, subject.id, environment.id, Some(*number)).await?;
        if version.is_some_and(|version| version.is_unreviewed()) {
            return Err(invalid(format!(
                "Version {number} of `{name}` was registered in {} without review. Refer to a \
                 reviewed one, or have its owners acknowledge it.",
                environment.name
            )));
        }
    }
    Ok(())
}

fn must_be_few(wanted: &[WantedReference]) -> Result<()> {
    match wanted.len() {
        ..=MAX_IMPORTS => Ok(()),
        _ => Err(invalid(format!("A schema can refer to {MAX_IMPORTS} others at most."))),
    }
}

async fn usual_name(version: Version) -> Result<String> {
    compute(move || {
        version
            .parse()
            .map(|schema| schema.reference_name(&version.subject))
            .unwrap_or(version.subject)
    })
    .await
}

/// Like `resolve_in_set`, but first reads each referenced subject from the registry.
pub async fn resolve_references(
    cx: &Context,
    from: &str,
    environment: &Environment,
    wanted: &[WantedReference],
    proposals: &Proposals,
) -> Result<References> {
    must_be_few(wanted)?;
    for each in wanted.iter().filter(|each| !proposals.contains_key(&each.subject)) {
        let subject = subjects::subject(&cx.db, &each.subject).await.named_in("references")?;
        versions::must_refresh(cx, &subject, environment).await?;
    }
    resolve_in_set(&mut cx.db.read(), from, environment, wanted, proposals).await
}

/// The shared subjects, other than `from`, that have a version in `environment`.
pub async fn referable(
    db: &Database,
    from: &Subject,
    environment: &Environment,
) -> Result<Vec<Referable>> {
    let query = "SELECT s.name, v.format, v.number FROM subjects s
        JOIN versions v ON v.subject_id = s.id
        WHERE s.topic_id IS NULL AND s.archived_at IS NULL AND s.id <> $1
          AND v.environment_id = $2
          AND v.gone_at IS NULL
        ORDER BY s.name, v.number";
    let rows: Vec<(String, String, i64)> =
        sql!(query, from.id, environment.id).all(&mut db.read()).await?;
    let referable = rows.chunk_by(|a, b| a.0 == b.0).filter_map(|rows| {
        let (subject, format, _) = rows.last()?.clone();
        let format = format.parse().map_or(format, |known: Format| known.in_words().to_owned());
        Some(Referable { subject, format, versions: rows.iter().map(|row| row.2).collect() })
    });
    Ok(referable.collect())
}

impl RemoteSubject {
    /// If the references cannot be read, the version is stored without them and cannot be analysed.
    /// Each later reading tries them again.
    pub async fn references_of(&self, stored: &StoredVersion) -> Result<References, RegistryError> {
        let imports = match self.client.imports(stored.references()).await {
            Err(error @ RegistryError::Unavailable { .. }) => return Err(error),
            imports => imports.unwrap_or_default(),
        };
        let in_catalogue = |each: &Reference| Reference {
            subject: each.subject.strip_prefix(&self.prefix).unwrap_or(&each.subject).to_owned(),
            ..each.clone()
        };
        Ok(References { direct: stored.references().iter().map(in_catalogue).collect(), imports })
    }
}
