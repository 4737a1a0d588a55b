//! Reads a CSV file into rules. Its header is the first row that has a column of names and one of
//! teams, with whichever separator gives such a row.

use countersign_schema::intake;
use csv::StringRecord;

use super::{RowError, Rule};
use crate::catalog::LinkRole;
use crate::{Error, Result};

const MAX_ROWS: usize = 50_000;
const HEADER_WITHIN: usize = 50;

#[derive(Clone, Default)]
pub(super) struct Sheet {
    pub rules: Vec<Rule>,
    pub errors: Vec<RowError>,
    pub ignored_columns: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Name,
    /// A team whose role is given in the [`Self::Role`] column.
    Team,
    Role,
    Environment,
    /// Teams that all have this role, where `None` means the owner.
    TeamsAs(Option<LinkRole>),
}

/// Normalises a heading by dropping case, spaces, punctuation and a plural `s`.
fn plain(word: &str) -> String {
    let word: String = word.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    word.strip_suffix('s').unwrap_or(&word).to_owned()
}

fn role(word: &str) -> Option<Option<LinkRole>> {
    match plain(word).as_str() {
        "owner" | "ownerteam" | "owningteam" => Some(None),
        word => word.parse().ok().map(Some),
    }
}

fn column(heading: &str) -> Option<Column> {
    match plain(heading).as_str() {
        "topic" | "topicname" | "subject" | "subjectname" | "name" => Some(Column::Name),
        "team" | "teamname" => Some(Column::Team),
        "role" => Some(Column::Role),
        "environment" | "env" => Some(Column::Environment),
        _ => role(heading).map(Column::TeamsAs),
    }
}

fn is_header(record: &StringRecord) -> bool {
    let columns = || record.iter().filter_map(column);
    columns().any(|each| each == Column::Name)
        && columns().any(|each| matches!(each, Column::Team | Column::TeamsAs(_)))
}

/// Each record with its row number in the spreadsheet. The CSV reader's own count differs, since it
/// skips empty lines and counts the line breaks inside a cell.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok).scan(0, move |row, record| {
        let start = record.position().map_or(0, |at| at.byte() as usize);
        *row += 1 + text.bytes().skip(start).take_while(|&byte| byte == b'\n').count() as u64;
        Some((*row, record))
    })
}

/// Trims the spaces, quotes and invisible characters around a value.
fn tidy(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || ['"', '\u{200b}', '\u{feff}'].contains(&c))
}

pub(super) fn read(file: &[u8]) -> Result<Sheet> {
    let refuse = |message: &str| Error::invalid("file", message);
    let too_large = || refuse("A file is limited to 4 MiB and 50,000 rows. Split it.");
    if file.len() > intake::MAX_FILE_BYTES {
        return Err(too_large());
    }
    let text = intake::text(file)
        .map_err(|_| refuse("This is not UTF-8 text. Save the sheet as “CSV UTF-8”."))?;
    let found = b",;\t|".iter().find_map(|&separator| {
        let (row, header) =
            records(&text, separator).take(HEADER_WITHIN).find(|(_, record)| is_header(record))?;
        Some((separator, row, header))
    });
    let (separator, header_row, header) = found.ok_or_else(|| {
        refuse(
            "There is no header row. Name one column `topic` or `subject`, and one `owner`, \
            `producers`, `consumers` or `team`.",
        )
    })?;
    let columns: Vec<Option<Column>> = header.iter().map(column).collect();
    let twice = columns
        .iter()
        .enumerate()
        .find(|(index, each)| each.is_some() && columns[..*index].contains(each));
    if let Some((index, _)) = twice {
        return Err(refuse(&format!(
            "The column `{}` says the same as an earlier one. Remove or rename it.",
            tidy(&header[index])
        )));
    }

    let ignored =
        header.iter().map(tidy).filter(|heading| !heading.is_empty() && column(heading).is_none());
    let mut sheet =
        Sheet { ignored_columns: ignored.map(str::to_owned).collect(), ..Sheet::default() };
    // Files that were joined have their header more than once.
    let is_header_again =
        |record: &StringRecord| record.iter().map(plain).eq(header.iter().map(plain));
    let rows = records(&text, separator)
        .filter(|(row, record)| *row > header_row && !is_header_again(record));
    for (count, (row, record)) in rows.enumerate() {
        if count == MAX_ROWS {
            return Err(too_large());
        }
        match rules_in(row, &record, &columns) {
            Ok(rules) => sheet.rules.extend(rules),
            Err(message) => sheet.errors.push(RowError { row, message }),
        }
    }
    Ok(sheet)
}

fn rules_in(
    row: u64,
    record: &StringRecord,
    columns: &[Option<Column>],
) -> Result<Vec<Rule>, String> {
    if record.iter().skip(columns.len()).any(|cell| !tidy(cell).is_empty()) {
        return Err(
            "It has more cells than the header. Put quotes around a cell with a separator."
                .to_owned(),
        );
    }
    let cells =
        || columns.iter().zip(record).filter_map(|(column, cell)| Some(((*column)?, tidy(cell))));
    let cell = |wanted| cells().find(|(column, _)| *column == wanted).map_or("", |(_, cell)| cell);
    let named_role = match cell(Column::Role) {
        "" => None,
        word => {
            role(word).ok_or(format!("`{word}` is no role. Write owner, producer or consumer."))?
        }
    };
    let rule = |(column, team): (Column, &str)| {
        let role = match column {
            _ if team.is_empty() => return None,
            Column::Team => named_role,
            Column::TeamsAs(role) => role,
            _ => return None,
        };
        let [name, team, environment] =
            [cell(Column::Name), team, cell(Column::Environment)].map(str::to_owned);
        Some(Rule { row, name, team, role, environment })
    };
    match (cell(Column::Name), cells().filter_map(rule).collect::<Vec<Rule>>()) {
        ("", rules) if !rules.is_empty() => Err("It names no topic or subject.".to_owned()),
        (name, rules) if rules.is_empty() && !name.is_empty() => {
            Err(format!("It names no team for `{name}`."))
        }
        (_, rules) => Ok(rules),
    }
}
