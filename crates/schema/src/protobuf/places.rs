//! Where each part of a parsed file stands in its author's text.

use prost_reflect::prost_types::SourceCodeInfo;
use prost_reflect::prost_types::source_code_info::Location;

use super::adapt::tag;
use super::model::Notes;
use super::prepare::Prepared;
use crate::SchemaError;

#[derive(Default)]
pub struct Places<'a> {
    pub source: &'a str,
    prepared: Prepared,
    line_starts: Vec<usize>,
    all: Vec<Location>,
}

impl<'a> Places<'a> {
    pub fn new(source: &'a str, prepared: Prepared, info: Option<SourceCodeInfo>) -> Self {
        let line_ends = prepared.text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(line_ends).collect();
        Self { source, prepared, line_starts, all: info.unwrap_or_default().location }
    }

    fn at(&self, line: i32, column: i32) -> Option<usize> {
        let start = self.line_starts.get(usize::try_from(line).ok()?)?;
        Some(self.prepared.original_offset(start + usize::try_from(column).ok()?))
    }

    /// That of the nearest thing that is written, since a map's entry is not.
    pub fn offset(&self, path: &[i32]) -> Option<usize> {
        let mut around = (1..=path.len()).rev().map(|length| &path[..length]);
        let place = around.find_map(|path| self.all.iter().find(|place| place.path == path))?;
        self.at(*place.span.first()?, *place.span.get(1)?)
    }

    pub fn error(&self, path: &[i32], message: String) -> SchemaError {
        match self.offset(path) {
            Some(offset) => SchemaError::at(self.source, offset, message),
            None => SchemaError::whole(message),
        }
    }

    /// Adds the comments, the places of names, and those where a fix can add a statement.
    pub fn describe(&self, notes: &mut Notes) {
        for place in &self.all {
            if let Some(comment) =
                place.leading_comments.as_ref().or(place.trailing_comments.as_ref())
            {
                let words: Vec<&str> =
                    comment.split_whitespace().filter(|word| *word != "*").collect();
                notes.comments.insert(place.path.clone(), words.join(" "));
            }
            if let ([named @ .., tag::NAME], [line, column, ..]) =
                (&place.path[..], &place.span[..])
                && named.len() % 2 == 0
            {
                notes.name_offsets.extend(self.at(*line, *column).map(|at| (named.to_vec(), at)));
            }
            if let [line, _, column] | [_, _, line, column] = place.span[..]
                && let Some(end) = self.at(line, column)
                && self.source.get(..end).is_some_and(|before| before.ends_with('}'))
            {
                notes.closing_braces.insert(place.path.clone(), end - 1);
            }
        }
    }
}
