//! What would make a schema better. It never blocks a request.

use crate::error::quote;
use crate::{Edit, Field, Format};

pub const MOST: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Advice {
    pub text: String,
    #[serde(skip)]
    pub edit: Option<Edit>,
}

/// One line for all, or it would drown the rest.
pub fn on_missing_docs(fields: &[Field], format: Format) -> Option<Advice> {
    const NAMED: usize = 3;
    let bare: Vec<&Field> = fields.iter().filter(|field| field.wants_doc).collect();
    let names: Vec<String> = bare.iter().take(NAMED).map(|field| quote(&field.path)).collect();
    let who = match bare.len() {
        0 => return None,
        1 => format!("{} has", names[0]),
        2..=NAMED => format!("{} have", names.join(", ")),
        more => format!("{} and {} more have", names.join(", "), more - NAMED),
    };
    let doc = match format {
        Format::Avro => "`doc`",
        Format::Json => "`description`",
        Format::Protobuf => "comment",
    };
    let text = format!("{who} no {doc}. Say what a value means, and in which unit.");
    Some(Advice { text, edit: None })
}
