//! Checks a schema while it is being written. It uses our copy of the versions and calls no
//! registry, so it is quick enough to run at every pause in typing.

use countersign_schema::{Advice, Edit, Explanation, Format, Level, Reading, Source, intake};

use super::SchemaFile;
use super::content::text_and_format;
use super::data_contract::data_contract_of;
use crate::catalog::{Environment, RuleKind, Subject};
use crate::impact::findings::{self, Candidate};
use crate::impact::{Findings, Impact, Verdict};
use crate::mirror::{references, versions};
use crate::requests::model::{self, open_on};
use crate::{Database, Result, compute, impact};

/// What our own checks find in a schema that parses.
#[derive(Clone, Debug)]
pub struct Analysis {
    pub format: Format,
    pub level: Level,
    /// The number of the version that it would follow.
    pub base: Option<i64>,
    pub explanation: Option<Explanation>,
    pub advice: Vec<Advice>,
    pub impact: Vec<Impact>,
    pub findings: Findings,
    text: String,
}

fn fixes(explanation: &Option<Explanation>) -> impl Iterator<Item = &Edit> {
    let changes = explanation.iter().flat_map(|found| &found.changes);
    changes.filter_map(|change| change.harm.as_ref()?.edit.as_ref())
}

impl Analysis {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.base.is_some(), self.explanation.as_ref(), &self.impact)
            .and(&self.findings)
    }

    /// The text after the edit with this key, if that is still on offer.
    pub fn fixed(&self, key: &str) -> Option<String> {
        let mut edits = fixes(&self.explanation)
            .chain(self.advice.iter().filter_map(|each| each.edit.as_ref()));
        edits.find(|edit: &&Edit| edit.key() == key)?.apply(&self.text)
    }
}

pub async fn analysis(
    db: &Database,
    subject: &Subject,
    environment: &Environment,
    file: SchemaFile<'_>,
) -> Result<Analysis> {
    let (text, format) = text_and_format(db, subject, environment, file).await?;
    let open = open_on(&mut db.read(), subject.id, environment.id).await?;
    let revised = match open {
        Some(open) => model::revision(db, open.id, open.revision).await?.data_contract,
        None => Default::default(),
    };
    let sent = data_contract_of(db, (subject, environment), file.data_contract, &revised).await?;
    let mut conn = db.read();
    let references =
        references::resolve(&mut conn, subject, environment, file.references.unwrap_or_default())
            .await?;
    let mut versions = versions::live(&mut conn, subject.id, environment.id).await?;
    let data_contract =
        versions.last().map(|latest| sent.or(&latest.data_contract.whole)).unwrap_or(sent);
    let level = versions::known_level(&mut conn, subject.id, environment).await?;
    versions.extend(versions::deleted_last(&mut conn, subject.id, environment.id).await?);
    let source = Source { format, text, imports: references.imports };
    let (place, proposed) = ((subject, environment.id), Some(source.clone()));
    let impact = impact::assess_draft(&mut conn, place, versions.last(), proposed).await?;
    let candidate = Candidate {
        subject: subject.name.clone(),
        topic: subject.topic.clone(),
        source: source.clone(),
        data_contract: data_contract.clone(),
        base: versions.last().cloned(),
        level: Some(level.unwrap_or_default()),
        is_promotion: false,
    };
    let findings = findings::of_schema(&mut conn, candidate).await;
    drop(conn);
    let typed = file.bytes.to_vec();
    compute(move || {
        // A mistake is reported as the strict reading finds it.
        let schema = source.parse(Reading::New)?;
        let mut findings = findings?;
        if let Ok(text) = intake::text(&typed)
            && intake::is_idl(&text)
        {
            findings.place_in(&Source { format, text, imports: Vec::new() });
        }
        let explanation = versions::explain_parsed((&schema, &data_contract), &versions, level);
        let mut advice = schema.advice(versions.is_empty());
        advice.retain(|each| fixes(&explanation).all(|fix| Some(fix) != each.edit.as_ref()));
        if findings.violations.iter().any(|each| each.rule == RuleKind::FieldDoc) {
            let said_by_the_rule = schema.advice_on_docs();
            advice.retain(|each| Some(each) != said_by_the_rule.as_ref());
        }
        Ok(Analysis {
            format,
            level: level.unwrap_or_default(),
            base: versions.last().map(|base| base.number),
            explanation,
            advice,
            impact,
            findings,
            text: source.text,
        })
    })
    .await?
}
