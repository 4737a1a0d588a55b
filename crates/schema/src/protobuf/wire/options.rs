//! The options of `descriptor.proto` and of Confluent, with their types. A descriptor has any other
//! by its number and a text by its name, so those are left out.

use prost_reflect::prost::Message;
use prost_reflect::prost_types::UninterpretedOption;
use prost_reflect::prost_types::uninterpreted_option::NamePart;
use prost_reflect::{DynamicMessage, FileDescriptor, MessageDescriptor};

use crate::protobuf::Model;
use crate::protobuf::descriptor::string;

fn confluent_name(part: &NamePart) -> Option<&str> {
    let name = part.name_part.trim_start_matches('.');
    let name = name.strip_prefix("confluent.").unwrap_or(name);
    let is_known =
        ["file", "message", "field", "enum", "enum_value"].contains(&name.strip_suffix("_meta")?);
    (part.is_extension && is_known).then_some(name)
}

pub fn is_understood(option: &UninterpretedOption) -> bool {
    // Each part is a level of nesting, and no option that we know has more.
    option.name.len() <= 3
        && option.name.iter().all(|part| !part.is_extension || confluent_name(part).is_some())
}

pub fn is_of_confluent(option: &UninterpretedOption) -> bool {
    option.name.first().and_then(confluent_name).is_some()
}

/// Those at `path` as a message of type `ty`, and the text of each of Confluent's that does not fit.
pub fn interpret(
    model: &Model,
    (file, path): (&FileDescriptor, &[i32]),
    ty: MessageDescriptor,
) -> (DynamicMessage, Vec<String>) {
    let (mut all, mut unfit) = (DynamicMessage::new(ty.clone()), Vec::new());
    for option in model.written_options(file, path) {
        let text = in_text_format(option);
        // The text format sets a message once, and options may set it part by part.
        let is_merged = DynamicMessage::parse_text_format(ty.clone(), &text)
            .is_ok_and(|one| all.merge(&one.encode_to_vec()[..]).is_ok());
        unfit.extend((!is_merged && is_of_confluent(option)).then_some(text));
    }
    (all, unfit)
}

fn in_text_format(option: &UninterpretedOption) -> String {
    let names = option.name.iter().map(|part| match confluent_name(part) {
        Some(name) => format!("[confluent.{name}]"),
        None => part.name_part.clone(),
    });
    let value = (option.aggregate_value.as_ref().map(|message| format!("{{ {message} }}")))
        .or(option.string_value.as_ref().map(string))
        .unwrap_or_else(|| crate::protobuf::options::scalar(option));
    let ends = " }".repeat(option.name.len().saturating_sub(1));
    format!("{}: {value}{ends}", names.collect::<Vec<_>>().join(" { "))
}
