//! Evaluates the house rules on what a request adds or changes, and finds the tagged fields that it
//! touches. What was there before is left alone, so an old schema never blocks work.

use std::collections::{BTreeSet, HashMap};

use countersign_registry::DataContract;
use countersign_schema::declarations::{self, Declaration, DeclarationKind, TagChange};
use countersign_schema::repository::Lines;
use countersign_schema::{Level, Reading, Schema, Source};
use serde::{Deserialize, Serialize};

use crate::base::Conn;
use crate::catalog::rules::{self, Check};
use crate::catalog::{Enforcement, Rule, RuleKind, tags};
use crate::mirror::{Version, versions};
use crate::{Database, Result};

/// For each rule and for each tag, so that a cut list still has them all.
const MOST_LISTED: usize = 50;

/// Stored as JSON, so a name never changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Findings {
    /// Of the house rules, with the required ones first.
    pub violations: Vec<Violation>,
    pub tag_changes: Vec<TagChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Violation {
    pub rule: RuleKind,
    pub enforcement: Enforcement,
    pub message: String,
    /// Of the field or type, if it is about one.
    pub path: Option<String>,
    pub line: Option<usize>,
    pub waiver: Option<Waiver>,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Waiver {
    pub user: String,
    pub reason: String,
}

impl Violation {
    pub fn is_blocking(&self) -> bool {
        self.enforcement == Enforcement::Required && self.waiver.is_none()
    }
}

impl Findings {
    /// The required rules that it breaks and that nobody has waived.
    pub fn blocking(&self) -> BTreeSet<RuleKind> {
        self.violations.iter().filter(|each| each.is_blocking()).map(|each| each.rule).collect()
    }

    /// Finds the lines again in Avro IDL, which was evaluated as the JSON that it stands for.
    pub fn place_in(&mut self, source: &Source) {
        let lines = Lines::of(source);
        for each in &mut self.violations {
            each.line = each.path.as_deref().and_then(|path| lines.line(path));
        }
    }

    pub fn tags(&self) -> BTreeSet<String> {
        self.tag_changes.iter().map(|each| tags::key(&each.tag)).collect()
    }
}

/// A new version for a subject, which may not be in the catalogue yet.
#[derive(Hash)]
pub(crate) struct Candidate {
    pub subject: String,
    pub topic: Option<String>,
    pub source: Source,
    pub data_contract: DataContract,
    pub base: Option<Version>,
    /// The level that the registry will hold it to. `None` if that is unknown, or it is forced.
    pub level: Option<Level>,
    /// Its text cannot be changed any more, and was judged where it was written.
    pub is_promotion: bool,
}

/// What the rules are evaluated on.
struct Facts {
    candidate: Candidate,
    schema: Schema,
    declarations: Vec<Declaration>,
    is_new_topic: bool,
    /// The versions that the least level compares it with.
    history: Vec<Version>,
}

impl Rule {
    fn violation(&self, message: String, at: Option<&Declaration>) -> Violation {
        let (path, line) = (at.map(|it| it.path.clone()), at.and_then(|it| it.line));
        Violation {
            rule: self.kind,
            enforcement: self.enforcement,
            message,
            path,
            line,
            waiver: None,
        }
    }

    fn on_topic(&self, check: &Check, topic: &str) -> Option<Violation> {
        let is_broken = matches!(check, Check::TopicName(pattern) if !pattern.is_match(topic));
        let message = format!("The topic name `{topic}` does not match `{}`.", self.value);
        is_broken.then(|| self.violation(message, None))
    }

    fn on_declaration(&self, check: &Check, it: &Declaration) -> Option<Violation> {
        let Declaration { kind, name, is_new, .. } = it;
        let mismatch = |what| format!("The {what} name `{name}` does not match `{}`.", self.value);
        let message = match (check, kind) {
            (Check::TypeName(pattern), DeclarationKind::Type)
                if *is_new && !pattern.is_match(name) =>
            {
                mismatch("type")
            }
            (Check::FieldName(pattern), DeclarationKind::Field)
                if *is_new && !pattern.is_match(name) =>
            {
                mismatch("field")
            }
            (Check::FieldDoc, DeclarationKind::Field) if !it.has_doc => {
                format!("`{}` has no doc. Say what its value means.", it.path)
            }
            (Check::PersonalData, DeclarationKind::Field)
                if *is_new && it.tags.is_empty() && declarations::looks_personal(name) =>
            {
                format!("`{}` looks like personal data, and has no tag. If it is, tag it.", it.path)
            }
            _ => return None,
        };
        Some(self.violation(message, Some(it)))
    }

    fn on_schema(&self, check: &Check, facts: &Facts) -> Option<Violation> {
        let Candidate { source, data_contract, base, level, is_promotion, .. } = &facts.candidate;
        let format = source.format;
        let keeps_format = base.as_ref().is_some_and(|base| base.format.parse() == Ok(format));
        match check {
            Check::Formats(allowed)
                if !(allowed.contains(&format) || keeps_format || *is_promotion) =>
            {
                let allowed =
                    Vec::from_iter(allowed.iter().map(|each| each.in_words())).join(" or ");
                let message = format!("{} is not allowed here. Use {allowed}.", format.in_words());
                Some(self.violation(message, None))
            }
            // Whatever the registry would let through, each change is held to the least level.
            Check::LeastLevel(least) if !level.is_some_and(|level| level.includes(*least)) => {
                let new = (&facts.schema, data_contract);
                let Some(found) = versions::explain_parsed(new, &facts.history, Some(*least))
                else {
                    let message = format!(
                        "The subject's compatibility level is {}. Request {least}, to which its \
                         later versions are held.",
                        (*level)?
                    );
                    let advice = self.violation(message, None);
                    return Some(Violation { enforcement: Enforcement::Advice, ..advice });
                };
                let first = found.conflicts().into_iter().next()?;
                Some(self.violation(format!("It is not {least} compatible. {first}"), None))
            }
            _ => None,
        }
    }

    fn evaluate(&self, facts: &Facts) -> Result<Vec<Violation>> {
        let check = self.check()?;
        let new_topic = facts.candidate.topic.as_deref().filter(|_| facts.is_new_topic);
        let on_each = facts.declarations.iter().filter_map(|it| self.on_declaration(&check, it));
        let on_topic = new_topic.and_then(|topic| self.on_topic(&check, topic));
        let all = on_topic.into_iter().chain(self.on_schema(&check, facts)).chain(on_each);
        Ok(all.take(MOST_LISTED).collect())
    }
}

pub async fn of_schema(conn: &mut Conn, candidate: Candidate) -> Result<Findings> {
    let Candidate { subject, topic, base, .. } = &candidate;
    let rules = rules::applying_to(conn, topic.as_deref().unwrap_or(subject)).await?;
    let has = |kind| rules.iter().any(|rule| rule.kind == kind);
    let query = "SELECT v.id FROM topics t JOIN subjects s ON s.topic_id = t.id
        JOIN versions v ON v.subject_id = s.id WHERE t.name = $1 LIMIT 1";
    let is_new_topic = has(RuleKind::TopicName) && !sql!(query, topic).exists(conn).await?;
    let mut history = Vec::new();
    if let Some(base) = base.as_ref().filter(|_| has(RuleKind::LeastLevel)) {
        history = versions::earlier_than(conn, base.id).await?;
        history.push(base.clone());
    }
    conn.compute((candidate, rules, is_new_topic, history), evaluate).await
}

fn evaluate(
    (candidate, rules, is_new_topic, history): (Candidate, Vec<Rule>, bool, Vec<Version>),
) -> Result<Findings> {
    let schema = candidate.source.parse(Reading::Stored)?;
    let tagged = versions::with_tags_of(schema, &candidate.data_contract);
    let old = candidate.base.as_ref().and_then(Version::parse_with_tags);
    let (mut tag_changes, mut listed) =
        (declarations::tag_changes(&tagged, old.as_ref()), HashMap::new());
    tag_changes.retain(|each| {
        let count = listed.entry(each.tag.clone()).or_insert(0);
        *count += 1;
        *count <= MOST_LISTED
    });
    let declarations = match candidate.is_promotion {
        true => Vec::new(),
        false => declarations::added_or_changed(&candidate.source, &tagged, old.as_ref()),
    };
    let facts = Facts { candidate, schema: tagged, declarations, is_new_topic, history };
    let found = rules.iter().map(|rule| rule.evaluate(&facts));
    let mut violations = found.collect::<Result<Vec<_>>>()?.concat();
    violations.sort_by_key(|each| !each.is_blocking());
    Ok(Findings { violations, tag_changes })
}

/// For a request to change the compatibility level of a topic's or a shared subject from `now`.
pub async fn of_level(
    conn: &mut Conn,
    name: &str,
    now: Option<Level>,
    target: Level,
) -> Result<Findings> {
    let mut violations = Vec::new();
    // A step towards the least level is no offence, though it may stop short of it.
    let is_stricter = now.is_some_and(|now| target.includes(now));
    for rule in rules::applying_to(conn, name).await? {
        if let Check::LeastLevel(least) = rule.check()?
            && !target.includes(least)
            && !is_stricter
        {
            violations.push(rule.violation(format!("{target} is weaker than {least}."), None));
        }
    }
    Ok(Findings { violations, ..Findings::default() })
}

/// What the rules say of a name for a new topic.
pub async fn of_topic_name(conn: &mut Conn, topic: &str) -> Result<Option<Violation>> {
    let rules = rules::applying_to(conn, topic).await?;
    let Some(rule) = rules.iter().find(|rule| rule.kind == RuleKind::TopicName) else {
        return Ok(None);
    };
    Ok(rule.on_topic(&rule.check()?, topic))
}

pub async fn topic_name_advice(db: &Database, topic: &str) -> Result<Option<String>> {
    Ok(of_topic_name(&mut db.read(), topic).await?.map(|found| found.message))
}
