//! Indexes that find any part of a word. Each engine has its own kind, so they are made when the
//! database opens, and are in neither the migrations nor a backup. `LIKE` alone decides what matches.

use std::collections::BTreeSet;

use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use super::{Conn, Engine, Sql};
use crate::Result;
use crate::base::input;

/// With more matches than this, a list in order of name fills its page sooner by scanning.
const MOST_SORTED: usize = 500;
/// Each one costs a lookup, and more would hardly narrow the matches.
const MOST_TRIGRAMS: usize = 12;

/// A text that can be searched. To change one, also change the names in [`Self::name`], and drop the
/// old index.
pub(crate) struct Searchable {
    table: &'static str,
    /// What queries call the table.
    alias: &'static str,
    /// `@` stands for the row.
    text: &'static str,
    is_newest_first: bool,
}

impl Searchable {
    pub const TOPICS: Self = Self {
        table: "topics",
        alias: "t",
        text: "@name || ' ' || @description",
        is_newest_first: false,
    };
    pub const SUBJECTS: Self =
        Self { table: "subjects", alias: "s", text: "@name", is_newest_first: false };
    pub const TIMELINE: Self =
        Self { table: "timeline", alias: "l", text: "@body", is_newest_first: true };
    pub const AUDIT: Self = Self {
        table: "audit",
        alias: "a",
        text: "@action || ' ' || @detail || ' ' || COALESCE(@team, '') || ' ' || COALESCE(@subject, @topic, '')",
        is_newest_first: true,
    };
    const ALL: [Self; 4] = [Self::TOPICS, Self::SUBJECTS, Self::TIMELINE, Self::AUDIT];

    fn name(&self) -> String {
        format!("{}_trigrams", self.table)
    }

    fn text_of(&self, row: &str) -> String {
        self.text.replace('@', &format!("{row}."))
    }

    fn on_sqlite(&self) -> String {
        let (table, name) = (self.table, self.name());
        let [all, old, new] = [table, "old", "new"].map(|row| self.text_of(row));
        let columns = self.text.split('@').skip(1).filter_map(|rest| rest.split([' ', ',']).next());
        let columns = Vec::from_iter(columns).join(", ");
        let add =
            format!("INSERT INTO {name} (rowid, text) SELECT new.id, {new} WHERE {new} <> '';");
        let remove = format!(
            "INSERT INTO {name} ({name}, rowid, text) SELECT 'delete', old.id, {old} WHERE {old} <> '';"
        );
        // Going from the newest row to the oldest decodes whole pages of the index, so they are small.
        format!(
            "CREATE VIRTUAL TABLE {name} USING fts5 (text, content = '', tokenize = trigram, detail = none, columnsize = 0);
             INSERT INTO {name} ({name}, rank) VALUES ('pgsz', 250);
             INSERT INTO {name} (rowid, text) SELECT id, {all} FROM {table} WHERE {all} <> '' ORDER BY id;
             CREATE TRIGGER {name}_insert AFTER INSERT ON {table} BEGIN {add} END;
             CREATE TRIGGER {name}_delete AFTER DELETE ON {table} BEGIN {remove} END;
             CREATE TRIGGER {name}_update AFTER UPDATE OF {columns} ON {table} BEGIN {remove} {add} END;"
        )
    }

    fn on_postgres(&self) -> String {
        // Each search reads all of the pending list, so that is kept short.
        format!(
            "CREATE EXTENSION IF NOT EXISTS pg_trgm;
             SELECT set_config('search_path', current_setting('search_path') || ', ' || extnamespace::regnamespace, true)
             FROM pg_extension WHERE extname = 'pg_trgm';
             CREATE INDEX {} ON {} USING gin (LOWER({}) gin_trgm_ops) WITH (gin_pending_list_limit = 64);",
            self.name(),
            self.table,
            self.text.replace('@', ""),
        )
    }

    async fn is_indexed(&self, conn: &mut AnyConnection, engine: Engine) -> Result<bool> {
        let query = match engine {
            Engine::Sqlite => "SELECT 1 FROM sqlite_master WHERE name = $1",
            Engine::Postgres => "SELECT 1 WHERE to_regclass($1) IS NOT NULL",
        };
        sql!(query, self.name()).exists(conn).await
    }
}

/// Makes the indexes that are missing.
pub(super) async fn create(conn: &mut AnyConnection, engine: Engine) -> Result<()> {
    match create_missing(conn, engine).await {
        // The extension may be absent or forbidden. Searches then scan.
        Err(fault) if engine == Engine::Postgres => {
            tracing::warn!(%fault, "text filters will be slower, since pg_trgm cannot be used");
            Ok(())
        }
        outcome => outcome,
    }
}

async fn create_missing(conn: &mut AnyConnection, engine: Engine) -> Result<()> {
    for each in Searchable::ALL {
        if each.is_indexed(conn, engine).await? {
            continue;
        }
        let (begin, script) = match engine {
            Engine::Sqlite => ("BEGIN IMMEDIATE", each.on_sqlite()),
            Engine::Postgres => ("BEGIN; LOCK TABLE _sqlx_migrations", each.on_postgres()),
        };
        let mut tx = conn.begin_with(begin).await?;
        // Another process may have been first.
        if !each.is_indexed(&mut tx, engine).await? {
            sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *tx).await?;
        }
        tx.commit().await?;
    }
    Ok(())
}

/// An FTS5 query for the rows that have the trigrams of `words`. Each is quoted, so none is an operator.
fn all_trigrams(words: &str) -> Option<String> {
    let letters = Vec::from_iter(words.trim().chars().take(input::LONGEST_SEARCH));
    let windows = letters.windows(3);
    let step = windows.len().div_ceil(MOST_TRIGRAMS).max(1);
    let quoted = |three: &[char]| format!("\"{}\"", String::from_iter(three).replace('"', "\"\""));
    let trigrams = BTreeSet::from_iter(windows.rev().step_by(step).map(quoted));
    (!trigrams.is_empty()).then(|| Vec::from_iter(trigrams).join(" "))
}

impl Sql {
    /// Keeps the rows in whose text `words` stand anywhere, whatever their case.
    pub fn scanning_for(self, words: &str, within: &Searchable) -> Self {
        let like = format!("LOWER({}) LIKE LOWER($?) ESCAPE '!'", within.text_of(within.alias));
        self.and_built(&like, input::containing(words))
    }

    /// The same with the help of the index, for a query that nothing else narrows much.
    pub async fn searching_for(
        self,
        words: &str,
        within: &Searchable,
        conn: &mut Conn,
    ) -> Result<Self> {
        let query = self.scanning_for(words, within);
        let Some(trigrams) = all_trigrams(words) else { return Ok(query) };
        if Engine::of(conn.connection().await?) == Engine::Postgres {
            // Whether the index or a scan is quicker depends on the words.
            return Ok(query.planned_each_time());
        }
        let (Searchable { table, alias, .. }, name) = (within, within.name());
        if within.is_newest_first {
            // The index gives its matches in order of id, so it is read only until the page is full.
            let matches = format!(
                "FROM (SELECT {name}.rowid AS id, {table}.* FROM {name} CROSS JOIN {table}
                       ON {table}.id = {name}.rowid WHERE {name} MATCH $?) {alias}"
            );
            return Ok(query.replacing(&format!("FROM {table} {alias}"), &matches, trigrams));
        }
        let few = format!(
            "SELECT json_group_array(rowid) FROM (SELECT rowid FROM {name} WHERE {name} MATCH $1 LIMIT {MOST_SORTED})
             HAVING COUNT(*) < {MOST_SORTED}"
        );
        let ids: Option<String> = Sql::built(few, row![trigrams].into()).values(conn).await?.pop();
        Ok(query.and_built(&format!("{alias}.id IN (SELECT value FROM json_each($?))"), ids))
    }
}
