//! Cursor-based paging of lists.

use crate::{Error, Result};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 500;

#[derive(Clone, Debug, Default)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
#[schemars(inline)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl Paging {
    pub fn first(limit: usize) -> Self {
        Self { cursor: None, limit: Some(limit) }
    }

    pub(crate) fn size(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT)
    }

    /// One more than a page, to learn whether another follows.
    pub(crate) fn rows(&self) -> i64 {
        self.size() as i64 + 1
    }

    pub(crate) fn after_name(&self) -> &str {
        self.cursor.as_deref().unwrap_or_default()
    }

    /// For a list in order of id: the last one seen, or else `start`.
    pub(crate) fn id_or(&self, start: i64) -> Result<i64> {
        self.cursor.as_deref().map_or(Ok(start), |cursor| {
            cursor
                .parse()
                .map_err(|_| Error::invalid("cursor", "Use the `next` of an earlier page."))
        })
    }

    pub(crate) fn page<T>(&self, mut items: Vec<T>, cursor: impl Fn(&T) -> String) -> Page<T> {
        let more = items.len() > self.size();
        items.truncate(self.size());
        Page { next: items.last().filter(|_| more).map(cursor), items }
    }

    /// How much of a list [`Self::slice`] needs.
    pub(crate) fn rows_to_slice(&self) -> Result<usize> {
        Ok(usize::try_from(self.id_or(0)?).unwrap_or(0).saturating_add(self.size() + 1))
    }

    /// A page of a short list that was read whole.
    pub fn slice<T>(&self, mut all: Vec<T>) -> Result<Page<T>> {
        let skipped = usize::try_from(self.id_or(0)?).unwrap_or(0).min(all.len());
        Ok(self.page(all.split_off(skipped), |_| (skipped + self.size()).to_string()))
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}
