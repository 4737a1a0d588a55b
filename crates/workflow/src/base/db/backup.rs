//! A whole database as JSON Lines, the same from either engine. The first line has the migration
//! version, then each table has a line of columns and one per row, and the last line has a count.

use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context as _, Result, bail, ensure};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use super::{Database, Engine, MIGRATIONS, Sql, Tx, Value, connect, migrate};
use crate::TooNew;

/// In the order of loading: each table comes after those that it refers to.
const TABLES: &[&str] = &[
    "counters",
    "pauses",
    "users",
    "teams",
    "members",
    "former_team_names",
    "identities",
    "shared_accounts",
    "sessions",
    "api_tokens",
    "api_token_teams",
    "one_time_links",
    "attempts",
    "environments",
    "namespaces",
    "rules",
    "tag_reviewers",
    "topics",
    "subjects",
    "links",
    "acceptances",
    "declined_links",
    "search_words",
    "tagged_fields",
    "baselines",
    "versions",
    "schema_fetches",
    "field_uses",
    "request_days",
    "change_sets",
    "requests",
    "revisions",
    "authors",
    "approvals",
    "timeline",
    "visits",
    "impacts",
    "sign_offs",
    "acknowledgements",
    "waivers",
    "tag_reviews",
    "reassessments",
    "lifts",
    "level_watches",
    "rollouts",
    "queued_promotions",
    "claims",
    "centre_changes",
    "centre_sign_offs",
    "watches",
    "preferences",
    "syncs",
    "sync_problems",
    "drift",
    "audit",
    "notifications",
    "mails",
    "webhooks",
    "deliveries",
    "outbox",
];
/// These columns can refer to a later row of the same table, so they are filled in last.
const TO_OWN_TABLE: [(&str, &str); 4] = [
    ("teams", "fallback_team_id"),
    ("environments", "parent_id"),
    ("subjects", "standard_id"),
    ("topics", "successor_id"),
];
const ROWS_AT_ONCE: usize = 64;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Row(Vec<Json>),
    Start { countersign_backup: i64 },
    Table { table: String, columns: Vec<String> },
    End { rows: u64 },
}

/// Each column's name, and whether it holds text. Empty if there is no such table.
async fn columns_of(
    conn: &mut AnyConnection,
    engine: Engine,
    table: &str,
) -> Result<Vec<(String, bool)>> {
    let query = match engine {
        Engine::Sqlite => "SELECT name, type FROM pragma_table_info($1) ORDER BY cid",
        Engine::Postgres => {
            "SELECT CAST(column_name AS TEXT), CAST(data_type AS TEXT) FROM information_schema.columns
             WHERE table_schema = current_schema() AND table_name = $1 ORDER BY ordinal_position"
        }
    };
    let columns: Vec<(String, String)> = sql!(query, table).all(conn).await?;
    Ok(columns.into_iter().map(|(name, kind)| (name, kind.eq_ignore_ascii_case("text"))).collect())
}

fn newest_version() -> i64 {
    MIGRATIONS.iter().map(|migration| migration.version).max().unwrap_or_default()
}

impl Database {
    /// Writes a consistent snapshot, and returns how many rows it has. It changes nothing, so it
    /// also works on a database that an older Countersign is serving.
    pub async fn back_up(url: &str, out: &mut impl Write) -> Result<u64> {
        let (engine, _, mut conn) = connect(url).await?;
        let begin = if engine == Engine::Postgres {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        } else {
            "BEGIN"
        };
        let mut tx = conn.begin_with(begin).await?;
        let version: i64 = sql!("SELECT MAX(version) FROM _sqlx_migrations")
            .value(&mut *tx)
            .await
            .context("it is not Countersign's")?;
        ensure!(version <= newest_version(), TooNew);
        let mut write =
            |line: Line| anyhow::Ok(writeln!(out, "{}", serde_json::to_string(&line)?)?);
        write(Line::Start { countersign_backup: version })?;
        let mut count = 0;
        for &table in TABLES {
            let (columns, are_text): (Vec<String>, Vec<bool>) =
                columns_of(&mut tx, engine, table).await?.into_iter().unzip();
            if columns.is_empty() {
                continue;
            }
            let query = AssertSqlSafe(format!("SELECT {} FROM {table}", columns.join(", ")));
            write(Line::Table { table: table.to_owned(), columns })?;
            let mut rows = sqlx::query(query).fetch(&mut *tx);
            while let Some(row) = rows.try_next().await? {
                let cell = |(index, is_text): (usize, &bool)| match is_text {
                    true => row.try_get::<Option<String>, _>(index).map(Json::from),
                    false => row.try_get::<Option<i64>, _>(index).map(Json::from),
                };
                write(Line::Row(are_text.iter().enumerate().map(cell).collect::<Result<_, _>>()?))?;
                count += 1;
            }
        }
        write(Line::End { rows: count }).map(|()| count)
    }

    pub fn is_backup(mut file: impl BufRead) -> bool {
        version_in(&mut file).is_ok()
    }
}

/// A backup at the current migration version, positioned after its first line.
pub(crate) struct Backup<'a>(Box<dyn BufRead + Send + 'a>);

impl<'a> Backup<'a> {
    pub async fn read(mut file: impl BufRead + Send + 'a) -> Result<Self> {
        let version = version_in(&mut file)?;
        if version == newest_version() {
            return Ok(Self(Box::new(file)));
        }
        // An older backup is loaded into a temporary database, and migrated there.
        let folder = tempfile::tempdir()?;
        let url = Database::url_of(&folder.path().join("old.db"))?;
        let (engine, _, mut conn) = connect(&url).await?;
        migrate(&mut conn, version).await?;
        let mut tx = conn.begin().await?;
        load(&mut tx, engine, file).await?;
        tx.commit().await?;
        migrate(&mut conn, i64::MAX).await?;
        Self::of(&url).await
    }

    /// Backs up a database whose tables are up to date.
    pub async fn of(url: &str) -> Result<Self> {
        let mut out = BufWriter::new(tempfile::tempfile()?);
        Database::back_up(url, &mut out).await?;
        let mut file = BufReader::new(out.into_inner()?);
        file.rewind()?;
        version_in(&mut file)?;
        Ok(Self(Box::new(file)))
    }

    /// Replaces every row in the database, and returns how many rows it loaded.
    pub async fn load_into(self, tx: &mut Tx) -> Result<u64> {
        load(&mut tx.inner, tx.db.engine, self.0).await
    }
}

fn version_in(backup: &mut impl BufRead) -> Result<i64> {
    let mut first = Vec::new();
    std::io::Read::take(backup, 100).read_until(b'\n', &mut first)?;
    match serde_json::from_slice(&first) {
        Ok(Line::Start { countersign_backup: version }) if version <= newest_version() => {
            Ok(version)
        }
        Ok(Line::Start { .. }) => bail!("a newer Countersign made this backup; upgrade this one"),
        _ => bail!("this is not a file from `countersign backup`"),
    }
}

/// The table that rows are going into.
struct Filling {
    table: &'static str,
    columns: Vec<(String, bool)>,
    waiting: Vec<Value>,
    /// A row's id, and what it refers to in its own table.
    references: Vec<(Value, Value)>,
}

impl Filling {
    fn own_column(&self) -> Option<&'static str> {
        TO_OWN_TABLE.iter().find(|(table, _)| *table == self.table).map(|(_, column)| *column)
    }

    fn add(&mut self, cells: Vec<Json>) -> Result<()> {
        ensure!(cells.len() == self.columns.len(), "a row does not fit its table");
        let (id, own_column) = (cells.first().and_then(Json::as_i64), self.own_column());
        for (cell, (name, is_text)) in cells.into_iter().zip(&self.columns) {
            self.waiting.push(match is_text {
                true => Value::Text(serde_json::from_value(cell)?),
                false if Some(name.as_str()) == own_column && !cell.is_null() => {
                    self.references
                        .push((Value::Number(id), Value::Number(serde_json::from_value(cell)?)));
                    Value::Number(None)
                }
                false => Value::Number(serde_json::from_value(cell)?),
            });
        }
        Ok(())
    }

    async fn flush(&mut self, conn: &mut AnyConnection, engine: Engine) -> Result<()> {
        let names: Vec<&str> = self.columns.iter().map(|(name, _)| name.as_str()).collect();
        let (into, params) =
            (format!("{} ({})", self.table, names.join(", ")), std::mem::take(&mut self.waiting));
        if !params.is_empty() {
            Sql::insert(&into, names.len(), params, engine).run(conn).await?;
        }
        Ok(())
    }

    async fn finish(mut self, conn: &mut AnyConnection, engine: Engine) -> Result<()> {
        self.flush(conn, engine).await?;
        let update = format!(
            "UPDATE {} SET {} = $2 WHERE id = $1",
            self.table,
            self.own_column().unwrap_or_default()
        );
        for (id, other) in self.references {
            Sql::built(update.clone(), vec![id, other]).run(conn).await?;
        }
        Ok(())
    }
}

/// Names in a statement come from our list and the database, never from the file.
async fn load(conn: &mut AnyConnection, engine: Engine, backup: impl BufRead) -> Result<u64> {
    for table in TABLES.iter().rev() {
        if !columns_of(conn, engine, table).await?.is_empty() {
            Sql::built(format!("DELETE FROM {table}"), Vec::new()).run(conn).await?;
        }
    }
    let (mut filling, mut count) = (None::<Filling>, 0);
    for (number, line) in (2..).zip(backup.lines()) {
        let damaged = || format!("line {number} of the backup is damaged; nothing was changed");
        let line: Line =
            serde_json::from_str(&line.with_context(damaged)?).ok().with_context(damaged)?;
        if let Line::Row(cells) = line {
            let filling = filling.as_mut().with_context(damaged)?;
            filling.add(cells).with_context(damaged)?;
            if filling.waiting.len() == ROWS_AT_ONCE * filling.columns.len() {
                filling.flush(conn, engine).await?;
            }
            count += 1;
            continue;
        }
        if let Some(full) = filling.take() {
            full.finish(conn, engine).await?;
        }
        match line {
            Line::Table { table, columns: names } => {
                let table =
                    TABLES.iter().copied().find(|known| *known == table).with_context(damaged)?;
                let columns = columns_of(conn, engine, table).await?;
                ensure!(columns.iter().map(|(name, _)| name).eq(&names), damaged());
                filling =
                    Some(Filling { table, columns, waiting: Vec::new(), references: Vec::new() });
            }
            Line::End { rows } if rows == count => return Ok(count),
            _ => bail!(damaged()),
        }
    }
    bail!("the backup is cut short; nothing was changed")
}
