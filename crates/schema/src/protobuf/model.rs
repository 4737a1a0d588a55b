use foldhash::HashMap;
use prost_reflect::{
    Cardinality, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor, OneofDescriptor, Syntax,
};

use crate::error::shorten;

/// The name under which the schema itself is compiled. No `import` can have it.
pub const ROOT: &str = "(this schema)";

#[derive(Debug)]
pub struct Model {
    pub file: FileDescriptor,
    /// By the descriptor's path in the file.
    comments: HashMap<Vec<i32>, String>,
    closing_braces: HashMap<Vec<i32>, usize>,
}

impl Model {
    pub fn new(file: FileDescriptor, source: &str) -> Self {
        let line_starts: Vec<usize> =
            std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let (mut comments, mut closing_braces) = (HashMap::default(), HashMap::default());
        for place in
            file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location)
        {
            if let Some(comment) =
                place.leading_comments.as_ref().or(place.trailing_comments.as_ref())
            {
                let words: Vec<&str> =
                    comment.split_whitespace().filter(|word| *word != "*").collect();
                comments.insert(place.path.clone(), words.join(" "));
            }
            if let [line, _, column] | [_, _, line, column] = place.span[..]
                && let Some(end) =
                    line_starts.get(line as usize).map(|start| start + column as usize)
                && source.get(..end).is_some_and(|before| before.ends_with('}'))
            {
                closing_braces.insert(place.path.clone(), end - 1);
            }
        }
        Self { file, comments, closing_braces }
    }

    pub fn comment(&self, file: &FileDescriptor, path: &[i32]) -> Option<&str> {
        self.comments.get(path).filter(|_| is_own(file)).map(String::as_str)
    }

    pub fn closing_brace(&self, file: &FileDescriptor, path: &[i32]) -> Option<usize> {
        self.closing_braces.get(path).filter(|_| is_own(file)).copied()
    }

    /// Nested ones too, but not those that stand for a map's entries.
    pub fn messages(&self) -> Vec<MessageDescriptor> {
        let all = self.file.parent_pool().all_messages();
        all.filter(|message| is_own(&message.parent_file()) && !message.is_map_entry()).collect()
    }
}

pub fn is_own(file: &FileDescriptor) -> bool {
    file.name() == ROOT
}

/// Whether registries know the file without a reference.
pub fn is_well_known(file: &FileDescriptor) -> bool {
    ["google/protobuf/", "google/type/", "confluent/"]
        .iter()
        .any(|start| file.name().starts_with(start))
}

/// Without the package, where that is the schema's own.
pub fn local_name<'a>(full_name: &'a str, file: &FileDescriptor) -> &'a str {
    let local = full_name.strip_prefix(file.package_name()).filter(|_| is_own(file));
    local.unwrap_or(full_name).trim_start_matches('.')
}

/// As it is written before a field's type.
pub fn label(field: &FieldDescriptor) -> Option<&'static str> {
    let is_spelled_out = field.parent_file().syntax() == Syntax::Proto2
        || field.field_descriptor_proto().proto3_optional();
    match field.cardinality() {
        Cardinality::Repeated => (!field.is_map()).then_some("repeated"),
        Cardinality::Required => Some("required"),
        Cardinality::Optional => (is_spelled_out && oneof(field).is_none()).then_some("optional"),
    }
}

/// Not the one that the compiler makes for an `optional` field.
pub fn oneof(field: &FieldDescriptor) -> Option<OneofDescriptor> {
    field.containing_oneof().filter(|_| !field.field_descriptor_proto().proto3_optional())
}

/// For a map, the field that holds its values.
pub fn value_field(field: &FieldDescriptor) -> FieldDescriptor {
    match field.kind() {
        Kind::Message(entry) if field.is_map() => entry.map_entry_value_field(),
        _ => field.clone(),
    }
}

/// What a path gains on its way into a field's value.
pub fn inward(field: &FieldDescriptor) -> &'static str {
    match (field.is_map(), field.is_list()) {
        (true, _) => "{}",
        (_, true) => "[]",
        _ => "",
    }
}

pub fn type_name(field: &FieldDescriptor) -> String {
    match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            format!(
                "map<{}, {}>",
                type_name(&entry.map_entry_key_field()),
                type_name(&entry.map_entry_value_field())
            )
        }
        Kind::Message(message) if field.is_group() => format!("group {}", shorten(message.name())),
        Kind::Message(message) => shorten(local_name(message.full_name(), &message.parent_file())),
        Kind::Enum(values) => {
            format!("enum {}", shorten(local_name(values.full_name(), &values.parent_file())))
        }
        scalar => format!("{scalar:?}"),
    }
}

/// Such as `repeated string`.
pub fn describe(field: &FieldDescriptor) -> String {
    label(field).map_or_else(|| type_name(field), |label| format!("{label} {}", type_name(field)))
}
