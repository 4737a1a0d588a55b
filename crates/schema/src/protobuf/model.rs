use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use prost_reflect::prost_types::UninterpretedOption;
use prost_reflect::{
    Cardinality, EnumDescriptor, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor,
};

use super::options::{self, Meta, Options};
use crate::error::shorten;

/// The name under which the schema itself is compiled. No `import` can have it.
pub const ROOT: &str = "(this schema)";

#[derive(Debug)]
pub struct Model {
    pub file: FileDescriptor,
    /// By the file's name.
    notes: HashMap<String, Notes>,
}

/// What a file says and its descriptors do not, by each descriptor's path in the file.
#[derive(Debug, Default)]
pub struct Notes {
    /// Such as `proto3` or `edition 2023`.
    pub syntax: String,
    pub options: HashMap<Vec<i32>, Options>,
    /// Those that a descriptor of it would hold.
    pub written_options: HashMap<Vec<i32>, Vec<UninterpretedOption>>,
    /// The files that it imports with `import public`, directly or not.
    pub passed_on: BTreeSet<String>,
    pub defaults: HashMap<Vec<i32>, String>,
    pub closed_enums: HashSet<Vec<i32>>,
    /// Whether it is our own copy of a file that registries know.
    pub is_built_in: bool,
    /// These three are for the schema's own file only.
    pub comments: HashMap<Vec<i32>, String>,
    pub closing_braces: HashMap<Vec<i32>, usize>,
    pub name_offsets: HashMap<Vec<i32>, usize>,
}

impl Model {
    pub fn new(file: FileDescriptor, notes: HashMap<String, Notes>) -> Self {
        Self { file, notes }
    }

    pub fn syntax(&self) -> Option<&str> {
        self.syntax_of(&self.file)
    }

    pub fn syntax_of(&self, file: &FileDescriptor) -> Option<&str> {
        Some(&self.notes.get(file.name())?.syntax)
    }

    pub fn own_notes(&self) -> Option<&Notes> {
        self.notes.get(ROOT)
    }

    pub fn written_options(&self, file: &FileDescriptor, path: &[i32]) -> &[UninterpretedOption] {
        let all = self.notes.get(file.name()).and_then(|notes| notes.written_options.get(path));
        all.map_or(&[], Vec::as_slice)
    }

    pub fn comment(&self, file: &FileDescriptor, path: &[i32]) -> Option<&str> {
        self.notes.get(file.name())?.comments.get(path).map(String::as_str)
    }

    pub fn closing_brace(&self, file: &FileDescriptor, path: &[i32]) -> Option<usize> {
        self.notes.get(file.name())?.closing_braces.get(path).copied()
    }

    pub fn name_offset(&self, file: &FileDescriptor, path: &[i32]) -> Option<usize> {
        self.notes.get(file.name())?.name_offsets.get(path).copied()
    }

    pub fn is_built_in(&self, file: &FileDescriptor) -> bool {
        self.notes.get(file.name()).is_some_and(|notes| notes.is_built_in)
    }

    /// Whether anything in it has a tag or is deprecated.
    pub fn is_marked(&self) -> bool {
        self.notes.values().flat_map(|notes| notes.options.values()).any(|all| {
            options::is_deprecated(all) || all.keys().any(|name| Meta::of(name) == Some(Meta::Tags))
        })
    }

    pub fn options(&self, file: &FileDescriptor, path: &[i32]) -> &Options {
        static NONE: Options = Options::new();
        self.notes.get(file.name()).and_then(|notes| notes.options.get(path)).unwrap_or(&NONE)
    }

    pub fn default_of(&self, field: &FieldDescriptor) -> Option<&str> {
        self.default_at(&field.parent_file(), field.path())
    }

    pub fn default_at(&self, file: &FileDescriptor, path: &[i32]) -> Option<&str> {
        self.notes.get(file.name())?.defaults.get(path).map(String::as_str)
    }

    /// Whether a reader takes a value that it does not know for none.
    pub fn is_closed(&self, symbols: &EnumDescriptor) -> bool {
        let notes = self.notes.get(symbols.parent_file().name());
        notes.is_some_and(|notes| notes.closed_enums.contains(symbols.path()))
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
    match field.cardinality() {
        Cardinality::Repeated => (!field.is_map()).then_some("repeated"),
        Cardinality::Required => Some("required"),
        Cardinality::Optional => {
            field.field_descriptor_proto().proto3_optional().then_some("optional")
        }
    }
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
