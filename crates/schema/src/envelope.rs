//! Change events, as Debezium writes them, hold a table's row twice: `before` and `after`.

use foldhash::HashSet;

use crate::change::Difference;
use crate::tree::Outline;
use crate::{Model, Schema};

/// The differences that were `found`, with a change to a column named once, under `after`.
pub fn name_columns_once(
    mut found: Vec<Difference>,
    new: &Schema,
    old: &Schema,
    work: &mut usize,
) -> Vec<Difference> {
    if !found.iter().any(|each| column(each, "before").is_some()) {
        return found;
    }
    // A row that is one type is reported at its first use, and one that is written out at both.
    if [new, old].iter().all(|schema| schema.has_one_row_type(work)) {
        for each in &mut found {
            if let Some(column) = column(each, "before") {
                each.path = format!("after.{column}");
            }
        }
        return found;
    }
    let key = |each: &Difference, row| {
        let harms = [&each.backward, &each.forward, &each.meaning].map(Option::is_some);
        let texts = (each.before.clone(), each.after.clone());
        Some((column(each, row)?.to_owned(), each.kind, texts, harms))
    };
    let in_after: HashSet<_> = found.iter().filter_map(|each| key(each, "after")).collect();
    found.retain(|each| key(each, "before").is_none_or(|key| !in_after.contains(&key)));
    found
}

fn column<'a>(difference: &'a Difference, row: &str) -> Option<&'a str> {
    difference.path.strip_prefix(row)?.strip_prefix('.')
}

impl Schema {
    fn has_one_row_type(&self, work: &mut usize) -> bool {
        match &self.0 {
            Model::Avro(model) => has_one_row_type(model, work),
            Model::Json(model) => has_one_row_type(model, work),
            Model::Protobuf(model) => has_one_row_type(model, work),
        }
    }
}

fn has_one_row_type(outline: &impl Outline, work: &mut usize) -> bool {
    let top = outline.root();
    let [before, after] = ["before", "after"].map(|name| {
        let row = top.iter().find(|entry| entry.field.path == name);
        let columns = row.map_or(Vec::new(), |row| outline.inside(&row.ty, work));
        *work += 4 * (top.len() + columns.len());
        columns.into_iter().map(|entry| entry.field.declared_in).collect::<HashSet<_>>()
    });
    !before.is_empty() && before == after
}
