//! Timestamps, and the clock that tests and the demo can set back.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use crate::{Error, Result};

pub(crate) const DAY_MILLIS: i64 = 86_400_000;

/// The source of time for everything that is stored or expires. Clones share one setting.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    millis_behind: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        Timestamp(Timestamp::now().0 - self.millis_behind.load(Ordering::Relaxed))
    }

    /// Sets this clock back while `work` runs, which gives the demo and the tests a past.
    pub async fn hours_ago<T>(&self, hours: u16, work: impl Future<Output = T>) -> T {
        let before = self.millis_behind.swap(i64::from(hours) * 3_600_000, Ordering::Relaxed);
        let outcome = work.await;
        self.millis_behind.store(before, Ordering::Relaxed);
        outcome
    }
}

/// A moment, to the millisecond. It prints as RFC 3339 in UTC.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, sqlx::Type, schemars::JsonSchema,
)]
#[schemars(with = "String", inline, description = "", extend("format" = "date-time"))]
#[sqlx(transparent, no_pg_array)]
pub struct Timestamp(pub(crate) i64);

impl Timestamp {
    /// The system's time, for pages and other systems. Rules use the database's [`Clock`] instead.
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    pub(crate) fn plus(self, wait: Duration) -> Self {
        Self(self.0.saturating_add(wait.as_millis().try_into().unwrap_or(i64::MAX)))
    }

    pub(crate) fn minus(self, wait: Duration) -> Self {
        Self(self.0.saturating_sub(wait.as_millis().try_into().unwrap_or(i64::MAX)))
    }

    /// The next midnight in UTC.
    pub(crate) fn end_of_day(self) -> Self {
        Self((self.0 / DAY_MILLIS + 1) * DAY_MILLIS)
    }

    pub(crate) fn until(self, later: Self) -> Duration {
        Duration::from_millis((later.0 - self.0).try_into().unwrap_or(0))
    }

    /// A day in UTC, or `None` for an empty text.
    pub(crate) fn day_named(field: &'static str, text: &str) -> Result<Option<Range<Self>>> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        let start = jiff::civil::Date::strptime("%Y-%m-%d", text.trim().replace(['/', '.'], "-"))
            .ok()
            .filter(|day| day.year() >= 1970)
            .and_then(|day| jiff::tz::Offset::UTC.to_timestamp(day.into()).ok())
            .ok_or_else(|| {
                Error::invalid(field, "Write the day with its year first, as in 2026-12-31.")
            })?
            .as_millisecond();
        Ok(Some(Self(start)..Self(start + DAY_MILLIS)))
    }

    /// Such as `25 Dec`.
    pub fn day(self) -> String {
        self.instant().strftime("%-d %b").to_string()
    }

    /// Such as `2026-12-25`.
    pub fn date(self) -> String {
        self.instant().strftime("%Y-%m-%d").to_string()
    }

    pub fn is_past(self) -> bool {
        self <= Self::now()
    }

    pub fn age(self) -> Duration {
        self.until(Self::now())
    }

    /// Such as `25 Dec 2026, 14:05 UTC`.
    pub fn readable(self) -> String {
        self.instant().strftime("%-d %b %Y, %H:%M UTC").to_string()
    }

    fn instant(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.instant())
    }
}

impl serde::Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
