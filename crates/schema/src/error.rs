use std::fmt;

use serde::Serialize;

/// A place in a text. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Why a text is not a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SchemaError {
    pub message: String,
    pub position: Option<Position>,
}

impl SchemaError {
    pub(crate) fn whole(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None }
    }

    pub(crate) fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let position = Position {
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
        };
        Self { message: message.into(), position: Some(position) }
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "Line {line}, column {column}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// A user's words for a message: short, and on one line.
pub(crate) fn shorten(words: &str) -> String {
    const LONGEST: usize = 160;
    let shown = &words[..words.floor_char_boundary(LONGEST)];
    let more = if shown.len() < words.len() { "…" } else { "" };
    shown.replace(char::is_control, " ") + more
}

pub(crate) fn quote(words: &str) -> String {
    format!("`{}`", shorten(words))
}
