//! Giving owners and links to many topics at once, by a prefix rule or from a spreadsheet.

mod apply;
mod plan;
mod sheet;

pub(crate) use apply::{NewLinks, link_all};

use serde::Serialize;

use crate::base::{Explain, input};
use crate::catalog::{LinkRole, teams};
use crate::{Actor, Context, Database, Page, Paging, Result, compute};
use sheet::Sheet;

#[derive(Clone, Copy, Debug)]
pub enum Rules<'a> {
    /// Makes `prefix` a namespace of `team`, which gets all that has no owners there.
    Prefix { prefix: &'a str, team: &'a str },
    /// A CSV file, as a spreadsheet saves it.
    Sheet(&'a [u8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Apply {
    /// Only says what would change.
    Preview,
    /// Changes nothing if a row has an error.
    AllOrNothing,
    SkippingErrors,
}

/// What one row asks for. A `name` that ends in `*` is a prefix.
#[derive(Clone, Debug)]
struct Rule {
    row: u64,
    name: String,
    team: String,
    /// `None` makes the team the owner.
    role: Option<LinkRole>,
    /// Empty means every environment.
    environment: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Assignment {
    pub row: u64,
    /// A topic, a shared subject, or for a link a prefix with `*` after it.
    pub name: String,
    pub team: String,
    /// `owner`, `producer` or `consumer`.
    pub role: &'static str,
    pub environment: Option<String>,
    /// The owners until now.
    pub was: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct RowError {
    /// As the spreadsheet numbers it.
    pub row: u64,
    pub message: String,
}

#[derive(Clone, Debug, Default, Serialize, schemars::JsonSchema)]
pub struct Report {
    pub changes: Vec<Assignment>,
    /// The prefixes that become namespaces, so that later topics get the same owners.
    pub namespaces: Vec<Assignment>,
    /// How many of the wishes hold already.
    pub unchanged: usize,
    pub errors: Vec<RowError>,
    pub ignored_columns: Vec<String>,
    pub is_applied: bool,
}

/// A topic or shared subject that nobody owns.
#[derive(Clone, Debug, Serialize, sqlx::FromRow, schemars::JsonSchema)]
pub struct Unowned {
    pub name: String,
    /// `topic` or `shared_subject`.
    pub kind: String,
}

pub(crate) async fn unowned(db: &Database, search: &str, paging: &Paging) -> Result<Page<Unowned>> {
    // A topic and a shared subject may have one name, so the cursor has both.
    let (kind, after) = paging.after_name().split_once(' ').unwrap_or_default();
    let query = sql!(
        "SELECT * FROM (SELECT name, 'topic' AS kind FROM topics
                        WHERE team_id IS NULL AND archived_at IS NULL
                        UNION ALL SELECT name, 'shared_subject' FROM subjects
                        WHERE topic_id IS NULL AND team_id IS NULL AND archived_at IS NULL) AS unowned
         WHERE (name > $1 OR (name = $1 AND kind > $2)) /* and */
         ORDER BY name, kind LIMIT $3",
        after,
        kind,
        paging.rows()
    )
    .and("LOWER(name) LIKE LOWER($?) ESCAPE '!'", input::containing(search));
    let found = query.all(&mut db.read()).await?;
    Ok(paging.page(found, |each: &Unowned| format!("{} {}", each.kind, each.name)))
}

pub(crate) async fn count_unowned(db: &Database) -> Result<i64> {
    let query = "SELECT (SELECT COUNT(*) FROM topics WHERE team_id IS NULL AND archived_at IS NULL)
        + (SELECT COUNT(*) FROM subjects WHERE topic_id IS NULL AND team_id IS NULL AND archived_at IS NULL)";
    sql!(query).value(&mut db.read()).await
}

/// Doing it again changes nothing. Nobody is told, unless a topic is taken from its owners.
pub(crate) async fn assign_in_bulk(
    cx: &Context,
    actor: &Actor,
    rules: Rules<'_>,
    apply: Apply,
) -> Result<Report> {
    actor.must_be_superadmin()?;
    let sheet = match rules {
        Rules::Sheet(file) => {
            let file = file.to_vec();
            compute(move || sheet::read(&file)).await??
        }
        Rules::Prefix { prefix, team } => {
            let team = Explain::named_in(teams::team(&cx.db, team).await, "team")?.name;
            let name = format!("{}*", prefix.trim().trim_end_matches('*'));
            let rule = Rule { row: 1, name, team, role: None, environment: String::new() };
            Sheet { rules: vec![rule], ..Sheet::default() }
        }
    };
    if apply == Apply::Preview {
        return Ok(plan::make(&mut cx.db.read(), sheet).await?.report);
    }
    transaction!(cx.db.write(), |tx| {
        let plan = plan::make(&mut tx, sheet.clone()).await?;
        if apply == Apply::AllOrNothing && !plan.report.errors.is_empty() {
            return Ok(plan.report);
        }
        apply::apply(&cx.settings, tx, actor, plan).await
    })
}
