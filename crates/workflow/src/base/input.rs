//! Checks on what people type. Each returns the value as it is to be stored.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Error, Result};

const MAX_PROSE_CHARACTERS: usize = 10_000;
/// A longer text is looked for by its start.
pub const LONGEST_SEARCH: usize = 300;

/// A name of ASCII letters, digits and the marks in `others`.
pub fn name<'a>(
    field: &'static str,
    name: &'a str,
    others: &str,
    longest: usize,
) -> Result<&'a str> {
    let name = name.trim();
    // `.` and `..` cannot stand in a URL, and Kafka refuses them too.
    if ["", ".", ".."].contains(&name) {
        return Err(Error::invalid(field, "Enter a name."));
    }
    let allowed = |c: char| c.is_ascii_alphanumeric() || others.contains(c);
    if name.len() > longest || !name.chars().all(allowed) {
        let others: Vec<String> = others.chars().map(|mark| format!("`{mark}`")).collect();
        let message = format!(
            "Use up to {longest} characters: the letters A to Z, digits and {}.",
            others.join(" ")
        );
        return Err(Error::invalid(field, message));
    }
    Ok(name)
}

pub fn email(address: &str) -> Result<&str> {
    let address = address.trim();
    match address.parse::<lettre::Address>() {
        Ok(_) if address.len() <= 254 && !address.contains(char::is_control) => Ok(address),
        _ => Err(Error::invalid("email", "Enter one address, such as name@example.com.")),
    }
}

/// Remarks, a comment or a description.
pub fn prose(field: &'static str, text: &str) -> Result<String> {
    let text = text.trim().replace("\r\n", "\n");
    if text.chars().count() > MAX_PROSE_CHARACTERS {
        return Err(Error::invalid(field, "Shorten this to 10,000 characters."));
    }
    Ok(text)
}

pub fn required_prose(field: &'static str, text: &str, when_empty: &str) -> Result<String> {
    Some(prose(field, text)?)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Error::invalid(field, when_empty))
}

/// The trimmed text, or `None` if it is empty.
pub fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// A pattern for `LIKE ... ESCAPE '!'` that finds `words` anywhere, taken literally.
pub fn containing(words: &str) -> Option<String> {
    let words: String = given(words)?.chars().take(LONGEST_SEARCH).collect();
    Some(format!("%{}%", words.replace('!', "!!").replace('%', "!%").replace('_', "!_")))
}

/// Percent-encodes `word` for use as a path segment or a query value.
pub fn in_url(word: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(word, RESERVED)
}

/// Accepts only a link that is safe to show on a page: http or https, without credentials.
pub fn web_link(link: &str) -> Result<String> {
    let url = url::Url::parse(link.trim()).ok().filter(|url| {
        ["http", "https"].contains(&url.scheme())
            && url.password().is_none()
            && url.username().is_empty()
            && url.as_str().len() <= 1000
    });
    url.map(String::from).ok_or_else(|| {
        Error::invalid("commit_url", "Give an http or https address, without credentials.")
    })
}

/// Such as "a, b and c". A long list ends in a count.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let mut shown: Vec<String> =
        names.iter().take(SHOWN).map(|it| it.as_ref().to_owned()).collect();
    shown.extend((names.len() > SHOWN).then(|| format!("{} more", names.len() - SHOWN)));
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}
