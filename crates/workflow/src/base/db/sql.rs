//! Statements that run on both engines. The text is always a literal and placeholders, so users'
//! words can only ever be parameters.

use std::borrow::Cow;
use std::time::Instant;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, FromRow, SqlSafeStr};

use super::{Conn, Engine, Param, Value};
use crate::{Error, Result};

macro_rules! sql {
    ($text:expr $(, $param:expr)* $(,)?) => {
        $crate::base::Sql::new($text, vec![$($crate::base::Param::value(&$param)),*])
    };
}

/// `insert!(tx, topics => { id, name, team_id: team.id })`, with each column beside its value.
macro_rules! insert {
    ($tx:expr, $table:ident => { $($column:ident $(: $value:expr)?),+ $(,)? }) => {{
        let row = row![$(insert!(@value $column $($value)?)),+];
        let into = concat!(stringify!($table), " (", stringify!($($column),+), ")");
        $crate::base::Tx::insert_all($tx, into, vec![row])
    }};
    (@value $column:ident) => { $column };
    (@value $column:ident $value:expr) => { $value };
}

/// One row for [`Tx::insert_all`](super::Tx::insert_all).
macro_rules! row {
    ($($param:expr),+ $(,)?) => {
        [$($crate::base::Param::value(&$param)),+]
    };
}

/// What a row can be read as.
pub trait Answer: for<'r> FromRow<'r, AnyRow> + Send {}

impl<T: for<'r> FromRow<'r, AnyRow> + Send> Answer for T {}

#[must_use]
pub struct Sql {
    text: Cow<'static, str>,
    params: Vec<Value>,
    keeps_plan: bool,
}

impl Sql {
    pub fn new(text: &'static str, params: Vec<Value>) -> Self {
        Self { text: text.into(), params, keeps_plan: true }
    }

    /// Given a value, adds `condition` where the text says `/* and */`, with the value for `$?`. A
    /// filter that is not in use stays out of the statement, so that the others get their indexes.
    pub fn and(self, condition: &'static str, value: Option<impl Param>) -> Self {
        self.and_built(condition, value)
    }

    pub(super) fn and_built(self, condition: &str, value: Option<impl Param>) -> Self {
        let Some(value) = value else { return self };
        self.replacing("/* and */", &format!("AND ({condition}) /* and */"), value)
    }

    /// `new` has `$?` for the value.
    pub(super) fn replacing(mut self, old: &str, new: &str, value: impl Param) -> Self {
        self.params.push(value.value());
        let new = new.replace("$?", &format!("${}", self.params.len()));
        Self { text: self.text.replace(old, &new).into(), ..self }
    }

    pub(super) fn planned_each_time(self) -> Self {
        Self { keeps_plan: false, ..self }
    }

    /// Puts `values` where the text says `IN ($*)`.
    pub fn among<T: Param>(mut self, values: impl IntoIterator<Item = T>) -> Self {
        let first = self.params.len() + 1;
        self.params.extend(values.into_iter().map(|value| value.value()));
        let mut marks: Vec<String> = (first..=self.params.len()).map(|n| format!("${n}")).collect();
        if marks.is_empty() {
            marks.push("NULL".to_owned());
        }
        let text = self.text.replace("$*", &marks.join(", "));
        Self { text: text.into(), ..self }
    }

    /// For SQL that this module has built from its own table and column names.
    pub(super) fn built(text: String, params: Vec<Value>) -> Self {
        Self { text: text.into(), params, keeps_plan: true }
    }

    pub(super) fn insert(into: &str, width: usize, params: Vec<Value>, engine: Engine) -> Self {
        // SQLite looks each numbered placeholder up in a list.
        let mark =
            |number| if engine == Engine::Sqlite { "?".to_owned() } else { format!("${number}") };
        let marks: Vec<String> = (1..=params.len()).map(mark).collect();
        let rows: Vec<String> = marks.chunks(width).map(|row| row.join(",")).collect();
        Self::built(format!("INSERT INTO {into} VALUES ({})", rows.join("),(")), params)
    }

    fn query(self, conn: &AnyConnection) -> Result<sqlx::query::Query<'static, Any, AnyArguments>> {
        let mut arguments = AnyArguments::default();
        for param in self.params {
            match param {
                // PostgreSQL cannot store it, so neither engine is given it.
                Value::Text(Some(text)) if text.contains('\0') => {
                    refuse!(Invalid, "Remove the NUL character from the text.");
                }
                Value::Text(text) => arguments.add(text),
                Value::Number(number) => arguments.add(number),
            }
            .map_err(|error| Error::fault(sqlx::Error::Encode(error)))?;
        }
        let text = match self.text {
            // A unary plus hides the value from SQLite's planner, which would otherwise compile the
            // statement again for each run. That takes longer than running most of them.
            text if Engine::of(conn) == Engine::Sqlite => {
                AssertSqlSafe(text.replace('$', "+$")).into_sql_str()
            }
            Cow::Borrowed(literal) => literal.into_sql_str(),
            Cow::Owned(built) => AssertSqlSafe(built).into_sql_str(),
        };
        Ok(sqlx::query_with(text, arguments).persistent(self.keeps_plan))
    }

    /// Returns how many rows changed.
    pub async fn run(self, conn: &mut Conn) -> Result<u64> {
        let conn = conn.connection().await?;
        Ok(self.query(conn)?.execute(conn).await?.rows_affected())
    }

    async fn fetch(self, source: &mut Conn) -> Result<Vec<AnyRow>> {
        let conn = source.connection().await?;
        // Log only the SQL, since the parameters may hold users' data.
        let traced =
            tracing::enabled!(tracing::Level::TRACE).then(|| (Instant::now(), self.text.clone()));
        let rows = self.query(conn)?.fetch_all(conn).await?;
        source.answered();
        if let Some((began, text)) = traced {
            tracing::trace!(micros = began.elapsed().as_micros(), rows = rows.len(), ?text, "read");
        }
        Ok(rows)
    }

    pub async fn all<T: Answer>(self, conn: &mut Conn) -> Result<Vec<T>> {
        self.fetch(conn).await?.iter().map(|row| Ok(T::from_row(row)?)).collect()
    }

    pub async fn optional<T: Answer>(self, conn: &mut Conn) -> Result<Option<T>> {
        Ok(self.all(conn).await?.pop())
    }

    pub async fn one<T: Answer>(self, conn: &mut Conn) -> Result<T> {
        Ok(self.optional(conn).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The first column of each row.
    pub async fn values<T>(self, conn: &mut Conn) -> Result<Vec<T>>
    where
        (T,): Answer,
    {
        Ok(self.all(conn).await?.into_iter().map(|(value,)| value).collect())
    }

    pub async fn value<T>(self, conn: &mut Conn) -> Result<T>
    where
        (T,): Answer,
    {
        self.one(conn).await.map(|(value,)| value)
    }

    pub async fn exists(self, conn: &mut Conn) -> Result<bool> {
        Ok(self.optional::<()>(conn).await?.is_some())
    }
}
