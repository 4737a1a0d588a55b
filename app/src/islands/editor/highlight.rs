//! Colours JSON and Protobuf alike. It must cope with any half-typed text.

const KEYWORDS: &str = "syntax package import public option message enum oneof map repeated \
    optional \
    required reserved extend extensions service rpc returns true false null";

/// A block of HTML for each line. `fault` is the number of one to mark.
pub fn lines(text: &str, fault: Option<usize>) -> Vec<String> {
    let (mut lines, mut in_comment) = (Vec::new(), false);
    for (number, mut rest) in (1..).zip(text.split('\n')) {
        let mut html =
            String::from(if Some(number) == fault { "<div class=\"fault\">" } else { "<div>" });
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
        lines.push(html + "</div>");
    }
    lines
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
