//! Protobuf as text: recognising it, and laying it out. This also serves text that does not parse.

/// A word, a string, a comment or a mark.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// The whitespace before it.
    pub gap: &'a str,
}

impl Token<'_> {
    pub fn is_comment(self) -> bool {
        self.text.starts_with("//") || self.text.starts_with("/*")
    }
}

pub(super) fn tokens(mut rest: &str) -> impl Iterator<Item = Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || "_.-+".contains(c);
    std::iter::from_fn(move || {
        let text = rest.trim_start();
        let gap = &rest[..rest.len() - text.len()];
        let first = text.chars().next()?;
        let end = match first {
            '/' if text.starts_with("//") => text.find('\n'),
            '/' if text.starts_with("/*") => text[2..].find("*/").map(|end| end + 4),
            '"' | '\'' => {
                let mut is_escaped = false;
                let closes = |c: char| {
                    let was_escaped = is_escaped;
                    is_escaped = c == '\\' && !was_escaped;
                    c == '\n' || (c == first && !was_escaped)
                };
                text[1..].find(closes).map(|end| end + 2)
            }
            _ if is_word(first) => text.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (text, after) = text.split_at(end.unwrap_or(text.len()));
        rest = after;
        Some(Token { text, gap })
    })
}

pub fn is_protobuf(text: &str) -> bool {
    const OPENINGS: [&str; 9] = [
        "syntax", "edition", "package", "import", "option", "message", "enum", "service", "extend",
    ];
    tokens(text)
        .find(|token| !token.is_comment())
        .is_some_and(|first| OPENINGS.contains(&first.text))
}

/// An option's value can have one. [`layout`] would join the next line to it, and cannot change,
/// since stored fingerprints come from it.
pub fn has_hash_comment(text: &str) -> bool {
    tokens(text).any(|token| token.text == "#")
}

/// Text that is copied from a web page is often indented with no-break spaces, which no compiler takes.
pub fn with_plain_spaces(text: &str) -> String {
    let plain = |gap: &str| gap.replace(|c: char| !c.is_ascii(), " ");
    let tokens: String =
        tokens(text.trim_end()).map(|token| plain(token.gap) + token.text).collect();
    tokens + &plain(&text[text.trim_end().len()..])
}

/// A statement on each line. Two texts that differ only in whitespace come out the same, except
/// that a comment stays at the end of its line, since that decides what it describes.
pub fn layout(text: &str) -> String {
    const DEEPEST: usize = 24;
    let mut out = String::new();
    let (mut depth, mut brackets, mut previous) = (0_usize, 0_usize, "");
    let (mut ends_a_line, mut wants_a_gap, mut opening) = (false, false, "");
    for token in tokens(text) {
        let (text, starts_a_line) = (token.text, token.gap.contains('\n'));
        let (opens, closes) = (text == "{" && brackets == 0, text == "}" && brackets == 0);
        depth = depth.saturating_sub(closes.into());
        let indent = "  ".repeat(depth.min(DEEPEST));
        let trails = token.is_comment() && !starts_a_line;
        if out.is_empty() {
            opening = text;
        } else if !trails
            && (ends_a_line || closes || token.is_comment())
            && !(text == ";" && previous == "}")
        {
            // At the top, a run of imports or of options stays together.
            if wants_a_gap && !(text == opening && previous == ";") {
                out.push('\n');
            }
            out.extend(["\n", &indent]);
            (wants_a_gap, opening) = (false, text);
        } else if !([";", ",", ")", "]", ">", "<", ":"].contains(&text)
            || ["(", "[", "<"].contains(&previous)
            || (previous == ")" && text.starts_with('.')))
        {
            out.push(' ');
        }
        if token.is_comment() {
            let lines: Vec<&str> = text.lines().map(str::trim).collect();
            out.push_str(&lines.join(&format!("\n{indent} ")));
            ends_a_line |= !trails || text.starts_with("//");
            continue;
        }
        out.push_str(text);
        match text {
            "[" => brackets += 1,
            "]" => brackets = brackets.saturating_sub(1),
            _ => depth += usize::from(opens),
        }
        ends_a_line = opens || closes || (text == ";" && brackets == 0);
        (wants_a_gap, previous) = (ends_a_line && depth == 0, text);
    }
    out + "\n"
}
