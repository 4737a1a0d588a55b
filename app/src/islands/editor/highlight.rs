//! Colours JSON and Protobuf alike. It must cope with any half-typed text.

use std::ops::Range;

const KEYWORDS: &str = "syntax package import public option message enum oneof map repeated \
    optional \
    required reserved extend extensions service rpc returns true false null";

/// A block of HTML for each line in `shown`, which counts from 0. `fault` is the number of one to mark.
pub fn lines(text: &str, shown: Range<usize>, fault: Option<usize>) -> String {
    let (mut html, mut in_comment, mut lines) = (String::new(), false, text.split('\n'));
    for mut rest in lines.by_ref().take(shown.start) {
        while (in_comment || rest.contains("/*")) && !rest.is_empty() {
            rest = &rest[token(rest, &mut in_comment).1..];
        }
    }
    for number in shown.map(|index| index + 1) {
        let Some(mut rest) = lines.next() else {
            // It keeps the height, so that the last lines can be scrolled like any others.
            html.push_str("<div></div>");
            continue;
        };
        let class = if Some(number) == fault { " class=\"fault\"" } else { "" };
        html.extend(["<div data-line=\"", &number.to_string(), "\"", class, ">"]);
        while !rest.is_empty() {
            let (class, length) = token(rest, &mut in_comment);
            let (token, after) = rest.split_at(length);
            let token = token.replace('&', "&amp;").replace('<', "&lt;");
            match class {
                Some(class) => html.extend(["<span class=\"", class, "\">", &token, "</span>"]),
                None => html.push_str(&token),
            }
            rest = after;
        }
        html.push_str("</div>");
    }
    html
}

/// The class and the length of what `line` starts with.
fn token(line: &str, in_comment: &mut bool) -> (Option<&'static str>, usize) {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let until = |ends: &dyn Fn(char) -> bool| line.find(ends).unwrap_or(line.len());
    if *in_comment || line.starts_with("/*") {
        let end = line.find("*/");
        *in_comment = end.is_none();
        return (Some("comment"), end.map_or(line.len(), |end| end + 2));
    }
    match line.chars().next().unwrap_or_default() {
        '/' if line.starts_with("//") => (Some("comment"), line.len()),
        '/' => (None, 1),
        quote @ ('"' | '\'') => {
            let mut is_escaped = false;
            let closes = |c: char| {
                let was_escaped = is_escaped;
                is_escaped = c == '\\' && !was_escaped;
                c == quote && !was_escaped
            };
            let end = line[1..].find(closes).map_or(line.len(), |end| end + 2);
            (Some(if line[end..].trim_start().starts_with(':') { "key" } else { "string" }), end)
        }
        '0'..='9' | '-' => (Some("literal"), until(&|c| !is_word(c))),
        first if is_word(first) => {
            let word = &line[..until(&|c| !is_word(c))];
            (KEYWORDS.split(' ').any(|keyword| keyword == word).then_some("key"), word.len())
        }
        _ => (None, until(&|c| is_word(c) || "/\"'".contains(c))),
    }
}
