//! The server's answers, in words.

use countersign_schema::contract::Breach;
use countersign_schema::repository::Lines;
use countersign_schema::{Source, intake};
use serde_json::Value;

use super::output::{Line, Tone};
use crate::remote::{Remote, list, text};

const CHANGES_SHOWN: usize = 50;
const NAMES_SHOWN: usize = 50;

pub fn tone(word: &str) -> Tone {
    match word {
        "safe" | "published" => Tone::Good,
        "risky" | "changes_requested" | "withdrawn" => Tone::Warning,
        "breaking" | "breaks" | "failed" | "declined" => Tone::Bad,
        _ => Tone::Plain,
    }
}

/// A key that sorts checks or requests by their verdicts.
pub fn worst_first(answer: &Value) -> usize {
    ["breaking", "risky"].iter().position(|grade| answer["verdict"]["grade"] == *grade).unwrap_or(2)
}

fn item(word: &Value, words: String) -> Line {
    Line::Item(tone(text(word)), text(word).to_owned(), words)
}

pub fn breach(breach: &Value) -> Breach {
    Breach { path: text(&breach["path"]).to_owned(), why: text(&breach["why"]).to_owned() }
}

/// A list of subjects, unless it is empty.
pub fn names(subjects: &[Value]) -> Option<String> {
    let mut shown: Vec<String> =
        subjects.iter().take(NAMES_SHOWN).map(|name| format!("`{}`", text(name))).collect();
    let more = subjects.len() - shown.len();
    shown.extend((more > 0).then(|| format!("and {more} more")));
    (!shown.is_empty()).then(|| shown.join(", "))
}

/// The registry's reasons in a check. Our own are among the changes.
pub fn refusals(answer: &Value) -> Vec<Line> {
    let refusal = |reason| Line::Item(Tone::Bad, "refused".to_owned(), text(reason).to_owned());
    let is_explained = answer["explanation"]["grade"] == "breaking";
    list(&answer["reasons"]).iter().filter(|_| !is_explained).map(refusal).collect()
}

/// The house rules that it breaks, and the tagged fields that it touches.
fn findings(answer: &Value, file: Option<&str>) -> impl Iterator<Item = Line> {
    let violation = move |each: &Value| {
        let (tone, label) = match text(&each["enforcement"]) {
            "required" if each["waiver"].is_null() => (Tone::Bad, "required"),
            "required" => (Tone::Warning, "waived"),
            _ => (Tone::Plain, "advice"),
        };
        let place = each["line"].as_u64().map(|line| match file {
            Some(file) => format!("`{file}:{line}` "),
            None => format!("Line {line}: "),
        });
        Line::Item(tone, label.to_owned(), place.unwrap_or_default() + text(&each["message"]))
    };
    let tagged = |each: &Value| {
        let [path, tag, event] = ["path", "tag", "event"].map(|key| text(&each[key]));
        Line::Item(Tone::Warning, "tagged".to_owned(), format!("`{path}` ({tag}) is {event}."))
    };
    list(&answer["violations"])
        .iter()
        .map(violation)
        .chain(list(&answer["tag_changes"]).iter().map(tagged))
}

/// Whether a house rule holds it, in a check of one subject.
pub fn breaks_a_rule(answer: &Value) -> bool {
    list(&answer["violations"]).iter().any(|each| each["enforcement"] == "required")
}

/// The server saw Avro IDL as the JSON that it stands for, so the lines are found again in `file`.
pub fn place_violations(answer: &mut Value, file: &Source) {
    let Some(Value::Array(all)) =
        answer.get_mut("violations").filter(|_| intake::is_idl(&file.text))
    else {
        return;
    };
    let lines = Lines::of(file);
    for each in all.iter_mut().filter(|each| each.is_object()) {
        each["line"] = each["path"].as_str().and_then(|path| lines.line(path)).into();
    }
}

/// The changes in a check or a request, and whom they affect. A change may have a line in `file`.
pub fn analysis(answer: &Value, file: Option<&str>) -> Vec<Line> {
    let (explanation, mut lines) = (&answer["explanation"], Vec::new());
    let verdict = &answer["verdict"];
    // Otherwise the title has said it all.
    if !explanation.is_null() || verdict["grade"] != "safe" {
        lines.push(Line::Text(text(&verdict["summary"]).to_owned()));
    }
    lines.extend(findings(answer, file));
    let changes = list(&explanation["changes"]);
    for change in changes.iter().take(CHANGES_SHOWN) {
        // Read back into its type, so that it is worded as everywhere else.
        let words = serde_json::from_value::<countersign_schema::Change>(change.clone());
        let words = words.map_or_else(|_| text(&change["path"]).to_owned(), |it| it.to_string());
        let place =
            file.zip(change["line"].as_u64()).map(|(file, line)| format!("`{file}:{line}` "));
        lines.push(item(&change["grade"], place.unwrap_or_default() + &words));
    }
    lines.extend(
        (changes.len() > CHANGES_SHOWN)
            .then(|| Line::Text(format!("And {} more.", changes.len() - CHANGES_SHOWN))),
    );
    let used_by = names(list(&answer["used_by"]));
    lines.extend(used_by.map(|subjects| Line::Text(format!("Used by {subjects}."))));
    let impact = list(&answer["impact"]);
    lines.extend((!impact.is_empty()).then(|| Line::Text("Who is affected:".to_owned())));
    for each in impact {
        let breaches =
            list(&each["breaches"]).iter().take(5).map(|each| format!(" {}", breach(each)));
        lines.push(item(
            &each["status"],
            format!(
                "{}, {}.{}",
                text(&each["team"]),
                text(&each["role"]),
                breaches.collect::<String>()
            ),
        ));
    }
    lines
}

pub fn summary(request: &Value) -> String {
    let [subject, environment] = ["subject", "environment"].map(|key| text(&request[key]));
    format!("Request #{} for `{subject}` in {environment}", request["id"])
}

/// `None` for a lone request, whose change set has its own number.
pub fn change_set_of(request: &Value) -> Option<i64> {
    request["change_set"].as_i64().filter(|set| request["id"] != *set)
}

pub fn row(request: &Value) -> Line {
    let set = change_set_of(request);
    let set = set.map(|set| format!(", in change set #{set}")).unwrap_or_default();
    item(
        &request["state"],
        format!("{}, by {}{set}", summary(request), text(&request["requester"])),
    )
}

pub fn request(remote: &Remote, request: &Value) -> Vec<Line> {
    let state = text(&request["state"]);
    let (revision, round) = (&request["revision"], &request["round"]);
    let place = match request["version"].as_i64() {
        Some(number) => format!("as version {number}"),
        None if round == revision => format!("at revision {revision}"),
        None => format!("at revision {revision}, round {round}"),
    };
    let mut lines = vec![Line::Title(
        tone(state),
        format!("{}: {}, {place}", summary(request), state.replace('_', " ")),
    )];
    lines.extend(details(request, None));
    if let Some(set) = change_set_of(request) {
        lines.push(Line::Text(format!("It is published with the rest of change set #{set}.")));
    }
    lines.push(Line::Link(remote.page(&format!("/requests/{}", request["id"]))));
    lines
}

/// A request's notes, its changes, and what it waits for.
pub fn details(request: &Value, file: Option<&str>) -> Vec<Line> {
    let note = |key| Some(Line::Text(format!("Note: {}", request[key].as_str()?)));
    let mut lines: Vec<Line> = ["reason", "warning"].into_iter().filter_map(note).collect();
    lines.extend(analysis(request, file));
    let is_missing = |need: &&Value| need["is_met"] == false && request["state"] == "pending";
    let missing = list(&request["needs"]).iter().filter(is_missing);
    lines
        .extend(missing.map(|need| Line::Text(format!("Still missing: {}.", text(&need["what"])))));
    lines
}
