//! Statements that run on both engines. The text is always a literal and placeholders, so users'
//! words can only ever be parameters.

use std::borrow::Cow;
use std::time::Instant;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, Arguments, AssertSqlSafe, Decode, FromRow, Row, SqlSafeStr, Type};

use super::memo::Rows;
use super::{Conn, Engine, Param, Value};
use crate::{Code, Error, Result};

/// `sql!("... $1 ... $2", first, second)`
macro_rules! sql {
    ($text:expr $(, $param:expr)* $(,)?) => {
        $crate::db::Sql::new($text, vec![$($crate::db::Param::value(&$param)),*])
    };
}

/// One row for [`Tx::insert_all`](super::Tx::insert_all).
macro_rules! row {
    ($($param:expr),+ $(,)?) => {
        [$($crate::db::Param::value(&$param)),+]
    };
}

#[must_use]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Sql {
    text: Cow<'static, str>,
    params: Vec<Value>,
}

impl Sql {
    pub fn new(text: &'static str, params: Vec<Value>) -> Self {
        Self { text: text.into(), params }
    }

    /// Given a value, adds `condition` where the text says `/* and */`, with the value for `$?`. A
    /// filter that is not in use stays out of the statement, so that the others get their indexes.
    pub fn and(mut self, condition: &'static str, value: Option<impl Param>) -> Self {
        let Some(value) = value else { return self };
        self.params.push(value.value());
        let condition = condition.replace("$?", &format!("${}", self.params.len()));
        let text = self.text.replace("/* and */", &format!("AND ({condition}) /* and */"));
        Self::built(text, self.params)
    }

    pub(super) fn bytes(&self) -> usize {
        let bytes = |param: &Value| match param {
            Value::Text(Some(text)) => size_of::<Value>() + text.len(),
            _ => size_of::<Value>(),
        };
        size_of::<Self>() + self.text.len() + self.params.iter().map(bytes).sum::<usize>()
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
        Self::built(text, self.params)
    }

    /// For a text that this module has put together from names of its own.
    pub(super) fn built(text: String, params: Vec<Value>) -> Self {
        Self { text: text.into(), params }
    }

    pub(super) fn insert(into: &str, width: usize, params: Vec<Value>, engine: Engine) -> Self {
        // SQLite looks each numbered placeholder up in a list.
        let mark =
            |number| if engine == Engine::Sqlite { "?".to_owned() } else { format!("${number}") };
        let marks: Vec<String> = (1..=params.len()).map(mark).collect();
        let rows: Vec<String> = marks.chunks(width).map(|row| row.join(",")).collect();
        Self::built(format!("INSERT INTO {into} VALUES ({})", rows.join("),(")), params)
    }

    fn query(self) -> Result<sqlx::query::Query<'static, Any, AnyArguments>> {
        let mut arguments = AnyArguments::default();
        for param in self.params {
            match param {
                // PostgreSQL cannot store it, so neither engine is given it.
                Value::Text(Some(text)) if text.contains('\0') => {
                    return Err(Code::Invalid
                        .because("Remove the NUL character from the text.")
                        .into());
                }
                Value::Text(text) => arguments.add(text),
                Value::Number(number) => arguments.add(number),
            }
            .map_err(|error| Error::fault(sqlx::Error::Encode(error)))?;
        }
        let text = match self.text {
            Cow::Borrowed(literal) => literal.into_sql_str(),
            Cow::Owned(built) => AssertSqlSafe(built).into_sql_str(),
        };
        Ok(sqlx::query_with(text, arguments))
    }

    /// Returns how many rows changed.
    pub async fn run(self, conn: &mut Conn) -> Result<u64> {
        Ok(self.query()?.execute(conn.connection().await?).await?.rows_affected())
    }

    async fn rows(self, conn: &mut Conn) -> Result<Rows> {
        match conn.memo() {
            Some(memo) => memo.rows(self, conn).await,
            None => self.fetch(conn).await,
        }
    }

    pub(super) async fn fetch(self, conn: &mut Conn) -> Result<Rows> {
        let conn = conn.connection().await?;
        // The text alone, which holds nothing of anyone's.
        let traced =
            tracing::enabled!(tracing::Level::TRACE).then(|| (Instant::now(), self.text.clone()));
        let rows = self.query()?.fetch_all(conn).await?;
        if let Some((began, text)) = traced {
            tracing::trace!(micros = began.elapsed().as_micros(), rows = rows.len(), ?text, "read");
        }
        Ok(rows.into())
    }

    pub async fn all<T: for<'r> FromRow<'r, AnyRow>>(self, conn: &mut Conn) -> Result<Vec<T>> {
        self.rows(conn).await?.iter().map(|row| Ok(T::from_row(row)?)).collect()
    }

    pub async fn optional<T: for<'r> FromRow<'r, AnyRow>>(
        self,
        conn: &mut Conn,
    ) -> Result<Option<T>> {
        Ok(self.all(conn).await?.pop())
    }

    pub async fn one<T: for<'r> FromRow<'r, AnyRow>>(self, conn: &mut Conn) -> Result<T> {
        Ok(self.optional(conn).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The first column of each row.
    pub async fn values<T: Type<Any> + for<'r> Decode<'r, Any>>(
        self,
        conn: &mut Conn,
    ) -> Result<Vec<T>> {
        self.rows(conn).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub async fn value<T: Type<Any> + for<'r> Decode<'r, Any>>(self, conn: &mut Conn) -> Result<T> {
        Ok(self.values(conn).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }

    pub async fn exists(self, conn: &mut Conn) -> Result<bool> {
        Ok(!self.rows(conn).await?.is_empty())
    }
}
