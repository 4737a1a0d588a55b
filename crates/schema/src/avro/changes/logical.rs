//! Changes that every registry passes, and that alter what the bytes mean.

use crate::Harm;
use crate::avro::model::{Logical, Model, Primitive, TypeId};

pub const NEW_FIELD: &str = "Keep this field as it is, and add a new one with a default.";

pub fn harm(old: Option<&Logical>, new: Option<&Logical>) -> Option<Harm> {
    let unit = |logical: &Logical| {
        let (what, unit) = logical.name.rsplit_once('-')?;
        Some((
            what.to_owned(),
            ["millis", "micros", "nanos"].iter().position(|each| *each == unit)?,
        ))
    };
    let why = match (old, new) {
        _ if old == new => return None,
        (Some(old), Some(new)) if old.name == new.name && old.scale != new.scale => {
            let (from, to) = (old.scale, new.scale);
            format!(
                "Amounts are not converted: one with {from} decimals is read as if it had {to}."
            )
        }
        (Some(old), Some(new)) if old.name == new.name && new.precision >= old.precision => {
            return None;
        }
        (Some(old), Some(new)) if old.name == new.name => {
            "Existing amounts may have more digits than now fit.".to_owned()
        }
        (Some(old), Some(new)) => match unit(old).zip(unit(new)) {
            Some(((what, from), (same, to))) if what == same => {
                let factor = if from.abs_diff(to) == 1 { "1,000" } else { "1,000,000" };
                format!("Times are not converted: they will be read wrong by a factor of {factor}.")
            }
            _ => "Values are not converted: the same bytes now mean something else.".to_owned(),
        },
        (None, _) => {
            "Existing values are not converted, and readers will get another type for them."
                .to_owned()
        }
        (_, None) => "Readers will get the raw value, without its meaning.".to_owned(),
    };
    Some(Harm::new(why, NEW_FIELD))
}

/// For a primitive that is read as another.
pub fn harm_of_promotion(
    (old, old_id): (&Model, TypeId),
    (new, new_id): (&Model, TypeId),
) -> Option<Harm> {
    use Primitive::{Bytes, Double, Float, Int, Long, String};
    let (from, to) = (old[old_id].primitive()?, new[new_id].primitive()?);
    let why = match (from, to) {
        (Int | Long, Float) | (Long, Double) => Some("Large whole numbers lose their last digits."),
        (Bytes, String) => {
            Some("Existing bytes that are not UTF-8 text will be garbled or refused.")
        }
        _ => None,
    };
    harm(old.notes_on(old_id).logical.as_ref(), new.notes_on(new_id).logical.as_ref())
        .or(why.map(|why| Harm::new(why, NEW_FIELD)))
}
