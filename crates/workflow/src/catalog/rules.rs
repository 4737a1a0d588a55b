//! House rules: what a company asks of names, docs, formats and compatibility levels.

use countersign_schema::{Format, Level};
use regex::{Regex, RegexBuilder};

use crate::base::Conn;
use crate::{Database, Error, Result};

const LONGEST_PATTERN: usize = 300;

string_enum! {
    #[derive(PartialOrd, Ord, strum::EnumIter)]
    pub enum RuleKind {
        TopicName,
        TypeName,
        FieldName,
        FieldDoc,
        Formats,
        LeastLevel,
        /// A field whose name looks like personal data has a tag.
        PersonalData,
    }
}

string_enum! {
    pub enum Enforcement {
        /// It holds a request until the schema is revised or a reviewer waives the rule.
        Required,
        Advice,
        /// Exempts a namespace from a wider rule of the same kind.
        Off,
    }
}

#[derive(
    Clone,
    Debug,
    Hash,
    PartialEq,
    Eq,
    sqlx::FromRow,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// A namespace's prefix. Without it, the rule is for all.
    pub namespace: Option<String>,
    pub kind: RuleKind,
    /// A regular expression for the whole name, formats with commas between, or a level.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub value: String,
    pub enforcement: Enforcement,
}

/// A rule's kind together with its value.
pub(crate) enum Check {
    TopicName(Regex),
    TypeName(Regex),
    FieldName(Regex),
    FieldDoc,
    Formats(Vec<Format>),
    LeastLevel(Level),
    PersonalData,
}

impl RuleKind {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::TopicName => "Topic names",
            Self::TypeName => "Type names",
            Self::FieldName => "Field names",
            Self::FieldDoc => "A doc on each field",
            Self::Formats => "Allowed formats",
            Self::LeastLevel => "Least compatibility level",
            Self::PersonalData => "A tag on personal data",
        }
    }
}

fn pattern(text: &str) -> Result<Regex, String> {
    if text.is_empty() || text.len() > LONGEST_PATTERN {
        return Err(format!(
            "Enter a regular expression of up to {LONGEST_PATTERN} characters, such as \
             `[a-z][a-z0-9_]*`."
        ));
    }
    let build = |text: &str| RegexBuilder::new(text).size_limit(1 << 20).build();
    // It is first built alone, since a stray bracket could close the group around it.
    build(text).and_then(|_| build(&format!("^(?:{text})$"))).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!(
            "This is no regular expression that Countersign can use: {}.",
            cause.trim_end_matches('.')
        )
    })
}

fn formats(text: &str) -> Result<Vec<Format>, String> {
    let text = text.to_lowercase().replace("json schema", "json");
    let names = text.split([',', ';', ' ']).filter(|name| !name.is_empty());
    let named = names.map(Format::named).collect::<Result<Vec<_>, _>>()?;
    match named.is_empty() {
        true => Err("Name the formats that are allowed: `avro`, `json` or `protobuf`.".to_owned()),
        false => Ok(Format::ALL.into_iter().filter(|each| named.contains(each)).collect()),
    }
}

impl Rule {
    pub(crate) fn check(&self) -> Result<Check> {
        let value = self.value.trim();
        let check = match self.kind {
            RuleKind::TopicName => pattern(value).map(Check::TopicName),
            RuleKind::TypeName => pattern(value).map(Check::TypeName),
            RuleKind::FieldName => pattern(value).map(Check::FieldName),
            RuleKind::Formats => formats(value).map(Check::Formats),
            RuleKind::LeastLevel => Level::named(value).map(Check::LeastLevel),
            _ if !value.is_empty() => Err("This rule takes no value. Leave it empty.".to_owned()),
            RuleKind::FieldDoc => Ok(Check::FieldDoc),
            RuleKind::PersonalData => Ok(Check::PersonalData),
        };
        check.map_err(|advice| Error::invalid("value", advice))
    }

    /// The value as it is to be stored.
    pub(crate) fn checked_value(&self) -> Result<String> {
        if self.enforcement == Enforcement::Off {
            return Ok(String::new());
        }
        Ok(match self.check()? {
            Check::Formats(all) => Vec::from_iter(all.iter().map(Format::to_string)).join(", "),
            Check::LeastLevel(level) => level.to_string(),
            _ => self.value.trim().to_owned(),
        })
    }

    /// Such as `orders.*`, or `all`.
    pub fn scope(&self) -> String {
        self.namespace.as_ref().map_or("all".to_owned(), |prefix| format!("{prefix}*"))
    }
}

/// Those for all come first.
pub async fn all(conn: &mut Conn) -> Result<Vec<Rule>> {
    let query = "SELECT n.prefix AS namespace, r.kind, r.value, r.enforcement
        FROM rules r LEFT JOIN namespaces n ON n.id = r.namespace_id";
    let mut all: Vec<Rule> = sql!(query).all(conn).await?;
    all.sort_by(|a, b| (&a.namespace, a.kind).cmp(&(&b.namespace, b.kind)));
    Ok(all)
}

/// The rules for a topic or shared subject. Of each kind, the one with the longest prefix counts.
pub async fn applying_to(conn: &mut Conn, name: &str) -> Result<Vec<Rule>> {
    let built_in = Rule {
        namespace: None,
        kind: RuleKind::PersonalData,
        value: String::new(),
        enforcement: Enforcement::Advice,
    };
    let all = std::iter::once(built_in).chain(all(conn).await?);
    // Prefixes of one name sort from the shortest to the longest, and the last entry wins.
    let covering =
        all.filter(|rule| name.starts_with(rule.namespace.as_deref().unwrap_or_default()));
    let by_kind = std::collections::BTreeMap::from_iter(covering.map(|rule| (rule.kind, rule)));
    Ok(by_kind.into_values().filter(|rule| rule.enforcement != Enforcement::Off).collect())
}

pub async fn rules(db: &Database) -> Result<Vec<Rule>> {
    all(&mut db.read()).await
}
