//! Statements that run on both engines. The text is always a literal and placeholders, so users'
//! words can only ever be parameters.

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{
    Any, AnyConnection, Arguments, AssertSqlSafe, Decode, FromRow, Row, SqlSafeStr, SqlStr, Type,
};

use super::Engine;
use crate::{Code, Error, Result, Timestamp};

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

/// Declares the id of a table's rows.
macro_rules! id {
    ($name:ident) => {
        #[derive(
            Clone,
            Copy,
            Debug,
            PartialEq,
            Eq,
            Hash,
            PartialOrd,
            Ord,
            sqlx::Type,
            serde::Serialize,
            serde::Deserialize,
            schemars::JsonSchema,
        )]
        #[schemars(inline)]
        #[sqlx(transparent, no_pg_array)]
        pub struct $name(pub i64);

        impl $crate::db::Param for $name {
            fn value(&self) -> $crate::db::Value {
                self.0.value()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

/// Declares an enum that the database, forms and the API all spell in snake case.
macro_rules! word_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($body:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[derive(schemars::JsonSchema)]
        #[schemars(inline)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $(#[$meta])*
        $vis enum $name { $($body)* }

        impl $crate::db::Param for $name {
            fn value(&self) -> $crate::db::Value {
                <&str>::from(self).value()
            }

            fn null() -> $crate::db::Value {
                $crate::db::Value::Text(None)
            }
        }

        impl sqlx::Type<sqlx::Any> for $name {
            fn type_info() -> sqlx::any::AnyTypeInfo {
                <String as sqlx::Type<sqlx::Any>>::type_info()
            }
        }

        impl<'r> sqlx::Decode<'r, sqlx::Any> for $name {
            fn decode(value: sqlx::any::AnyValueRef<'r>) -> Result<Self, sqlx::error::BoxDynError> {
                Ok(<String as sqlx::Decode<sqlx::Any>>::decode(value)?.parse()?)
            }
        }
    };
}

pub enum Value {
    Number(Option<i64>),
    Text(Option<String>),
}

pub trait Param {
    fn value(&self) -> Value;

    /// PostgreSQL wants to know the type of a NULL.
    fn null() -> Value {
        Value::Number(None)
    }
}

impl Param for i64 {
    fn value(&self) -> Value {
        Value::Number(Some(*self))
    }
}

impl Param for bool {
    fn value(&self) -> Value {
        i64::from(*self).value()
    }
}

impl Param for Timestamp {
    fn value(&self) -> Value {
        self.0.value()
    }
}

impl Param for str {
    fn value(&self) -> Value {
        Value::Text(Some(self.to_owned()))
    }

    fn null() -> Value {
        Value::Text(None)
    }
}

impl Param for String {
    fn value(&self) -> Value {
        self.as_str().value()
    }

    fn null() -> Value {
        str::null()
    }
}

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> Value {
        T::value(self)
    }

    fn null() -> Value {
        T::null()
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> Value {
        self.as_ref().map_or_else(T::null, T::value)
    }
}

/// Reads a flag into a `bool`: `#[sqlx(try_from = "Flag")]`.
#[derive(Type)]
#[sqlx(transparent, no_pg_array)]
pub struct Flag(i64);

impl From<Flag> for bool {
    fn from(flag: Flag) -> Self {
        flag.0 != 0
    }
}

/// A value in a column of JSON text. A list reads into a `Vec`: `#[sqlx(try_from = "Json<..>")]`.
pub struct Json<T>(pub T);

impl<T: serde::Serialize> Param for Json<T> {
    fn value(&self) -> Value {
        Value::Text(serde_json::to_string(&self.0).ok())
    }
}

impl<T> Type<Any> for Json<T> {
    fn type_info() -> sqlx::any::AnyTypeInfo {
        <String as Type<Any>>::type_info()
    }
}

impl<'r, T: serde::de::DeserializeOwned> Decode<'r, Any> for Json<T> {
    fn decode(value: sqlx::any::AnyValueRef<'r>) -> Result<Self, sqlx::error::BoxDynError> {
        Ok(Self(serde_json::from_str(&<String as Decode<Any>>::decode(value)?)?))
    }
}

impl<T> From<Json<Vec<T>>> for Vec<T> {
    fn from(Json(list): Json<Vec<T>>) -> Self {
        list
    }
}

#[must_use]
pub struct Sql {
    text: SqlStr,
    params: Vec<Value>,
}

impl Sql {
    pub fn new(text: &'static str, params: Vec<Value>) -> Self {
        Self { text: text.into_sql_str(), params }
    }

    /// Puts `values` where the text says `IN ($*)`.
    pub fn among<T: Param>(mut self, values: impl IntoIterator<Item = T>) -> Self {
        let first = self.params.len() + 1;
        self.params.extend(values.into_iter().map(|value| value.value()));
        let mut marks: Vec<String> = (first..=self.params.len()).map(|n| format!("${n}")).collect();
        if marks.is_empty() {
            marks.push("NULL".to_owned());
        }
        let text = self.text.as_str().replace("$*", &marks.join(", "));
        Self::built(text, self.params)
    }

    /// For a text that this module has put together from names of its own.
    pub(super) fn built(text: String, params: Vec<Value>) -> Self {
        Self { text: AssertSqlSafe(text).into_sql_str(), params }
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
        Ok(sqlx::query_with(self.text, arguments))
    }

    /// Returns how many rows changed.
    pub async fn run(self, conn: &mut AnyConnection) -> Result<u64> {
        Ok(self.query()?.execute(conn).await?.rows_affected())
    }

    async fn rows(self, conn: &mut AnyConnection) -> Result<Vec<AnyRow>> {
        Ok(self.query()?.fetch_all(conn).await?)
    }

    pub async fn all<T: for<'r> FromRow<'r, AnyRow>>(
        self,
        conn: &mut AnyConnection,
    ) -> Result<Vec<T>> {
        self.rows(conn).await?.iter().map(|row| Ok(T::from_row(row)?)).collect()
    }

    pub async fn optional<T: for<'r> FromRow<'r, AnyRow>>(
        self,
        conn: &mut AnyConnection,
    ) -> Result<Option<T>> {
        Ok(self.all(conn).await?.pop())
    }

    pub async fn one<T: for<'r> FromRow<'r, AnyRow>>(self, conn: &mut AnyConnection) -> Result<T> {
        Ok(self.optional(conn).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The first column of each row.
    pub async fn values<T: Type<Any> + for<'r> Decode<'r, Any>>(
        self,
        conn: &mut AnyConnection,
    ) -> Result<Vec<T>> {
        self.rows(conn).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub async fn value<T: Type<Any> + for<'r> Decode<'r, Any>>(
        self,
        conn: &mut AnyConnection,
    ) -> Result<T> {
        Ok(self.values(conn).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }

    pub async fn exists(self, conn: &mut AnyConnection) -> Result<bool> {
        Ok(!self.rows(conn).await?.is_empty())
    }
}
