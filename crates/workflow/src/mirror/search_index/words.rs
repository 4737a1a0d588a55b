//! How a name is indexed, and how a search term is matched against it.

/// A longer text is looked for by its start.
const LONGEST: usize = 60;
const MOST_STARTS: usize = 8;
const MOST_STEPS: usize = 4;
/// Starts the words of paths, and sorts after all hex.
const PATH: char = 'p';

/// Its letters and digits in lower case, as hex, since databases sort other text by a locale.
fn spelled(text: &str) -> String {
    let plain = text.chars().filter(|each| each.is_alphanumeric()).flat_map(char::to_lowercase);
    hex::encode(plain.take(LONGEST).collect::<String>())
}

/// The name from each of its words on: `gift_cardId` gives `giftcardid`, `cardid` and `id`.
pub(super) fn of(name: &str) -> impl Iterator<Item = String> {
    let before = std::iter::once(' ').chain(name.chars());
    let starts = name.char_indices().zip(before).filter(|((_, this), before)| {
        this.is_alphanumeric()
            && (!before.is_alphanumeric() || (this.is_uppercase() && !before.is_uppercase()))
    });
    starts.take(MOST_STARTS).map(|((at, _), _)| spelled(&name[at..]))
}

/// The bounds of the words that start with `text`.
pub fn range(text: &str) -> Option<(String, String)> {
    let from = Some(spelled(text)).filter(|from| !from.is_empty())?;
    let to = format!("{from}g");
    Some((from, to))
}

/// A nested field's path from each of its last steps on: `order.lines[].sku` gives `linessku` and
/// `orderlinessku`. They are kept apart from names, or a record's name would find all its fields.
pub(super) fn of_path(path: &str) -> impl Iterator<Item = String> {
    let starts = path.rmatch_indices('.').map(|(dot, _)| dot + 1).chain([0]);
    starts.skip(1).take(MOST_STEPS - 1).map(|at| format!("{PATH}{}", spelled(&path[at..])))
}

/// Like [`range`], but text with a dot in it is taken for a path. A longer one counts by its end.
pub fn field_range(text: &str) -> Option<(String, String)> {
    let text = text.trim().trim_matches('.');
    match of_path(text).last() {
        Some(from) => Some((from.clone(), from + "g")),
        None => range(text),
    }
}
