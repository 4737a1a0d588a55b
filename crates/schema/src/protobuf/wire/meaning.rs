//! A fingerprint of what a file and its descriptor have in common.

use foldhash::HashSet;
use prost_reflect::prost_types::FieldDescriptorProto;
use prost_reflect::{EnumDescriptor, FileDescriptor, Kind, MessageDescriptor};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::options::interpret;
use crate::protobuf::adapt::tag;
use crate::protobuf::descriptor_options::{POOL, leaves};
use crate::protobuf::model::{Model, is_own, is_well_known};

/// Compilers leave these out of the descriptor that a program holds.
const FOR_COMPILERS: [&str; 2] =
    ["features.enforce_naming_style", "features.default_symbol_visibility"];

pub fn meaning(model: &Model) -> String {
    let mut walk = Walk { model, well_known: Vec::new(), seen: HashSet::default() };
    let own = walk.file(&model.file);
    let imports = model.file.parent_pool().files();
    let imports = imports.filter(|file| !is_own(file) && !is_well_known(file));
    let mut others: Vec<String> = imports.map(|file| walk.file(&file)).collect();
    // One client sends such a file as a reference and another does not, so only its use counts.
    while let Some(kind) = walk.well_known.pop() {
        others.extend(kind.as_message().map(|message| walk.message(message)));
        others.extend(kind.as_enum().map(|symbols| walk.enumeration(symbols)));
    }
    hash(json!([own, sorted(others)]))
}

fn hash(parts: Value) -> String {
    hex::encode(Sha256::digest(parts.to_string()))
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

struct Walk<'a> {
    model: &'a Model,
    /// The types from well-known files that are used, and not yet looked at.
    well_known: Vec<Kind>,
    seen: HashSet<String>,
}

impl Walk<'_> {
    /// Messages keep their order, since data names its message by position.
    fn file(&mut self, file: &FileDescriptor) -> String {
        let messages: Vec<String> = file.messages().map(|each| self.message(&each)).collect();
        let services = file.services().map(|service| {
            let methods = service.methods().map(|method| {
                let types = [method.input(), method.output()].map(|ty| ty.full_name().to_owned());
                (
                    method.name().to_owned(),
                    types,
                    method.is_client_streaming(),
                    method.is_server_streaming(),
                )
            });
            hash(json!([service.name(), sorted(methods)]))
        });
        let extensions = sorted(file.extensions().map(|each| {
            self.field((file, each.path()), each.field_descriptor_proto(), each.kind())
        }));
        hash(json!([
            self.model.syntax_of(file),
            file.package_name(),
            self.options((file, &[]), "File"),
            messages,
            sorted(file.enums().map(|each| self.enumeration(&each))),
            extensions,
            sorted(services),
        ]))
    }

    fn message(&mut self, message: &MessageDescriptor) -> String {
        let file = &message.parent_file();
        let nested = message.child_messages().filter(|each| !each.is_map_entry());
        let nested: Vec<String> = nested.map(|each| self.message(&each)).collect();
        let fields = sorted(message.fields().map(|field| {
            let own =
                self.field((file, field.path()), field.field_descriptor_proto(), field.kind());
            let oneof = field.containing_oneof();
            hash(json!([own, field.json_name(), oneof.as_ref().map(|oneof| oneof.name())]))
        }));
        let extensions = sorted(message.child_extensions().map(|each| {
            self.field((file, each.path()), each.field_descriptor_proto(), each.kind())
        }));
        hash(json!([
            message.full_name(),
            self.options((file, message.path()), "Message"),
            fields,
            nested,
            sorted(message.child_enums().map(|each| self.enumeration(&each))),
            extensions,
            sorted(message.reserved_ranges().map(|range| (range.start, range.end))),
            sorted(message.reserved_names()),
            sorted(message.extension_ranges().map(|range| (range.start, range.end))),
        ]))
    }

    fn field(
        &mut self,
        place: (&FileDescriptor, &[i32]),
        field: &FieldDescriptorProto,
        kind: Kind,
    ) -> String {
        // Compilers respell a number such as 1e3.
        let default = self.model.default_at(place.0, place.1).map(|text| match kind {
            Kind::Float if let Ok(number) = text.parse::<f32>() => number.to_string(),
            Kind::Double if let Ok(number) = text.parse::<f64>() => number.to_string(),
            _ => text.to_owned(),
        });
        let types = match kind {
            Kind::Message(entry) if entry.is_map_entry() => {
                entry.fields().map(|part| self.type_name(part.kind())).collect()
            }
            kind => vec![self.type_name(kind)],
        };
        hash(json!([
            field.name(),
            field.number(),
            [field.label().as_str_name(), field.r#type().as_str_name(), field.extendee()],
            field.proto3_optional(),
            types,
            default,
            self.options(place, "Field"),
        ]))
    }

    fn type_name(&mut self, kind: Kind) -> String {
        let (name, file) = match &kind {
            Kind::Message(message) => (message.full_name(), message.parent_file()),
            Kind::Enum(symbols) => (symbols.full_name(), symbols.parent_file()),
            scalar => return format!("{scalar:?}"),
        };
        let name = format!(".{name}");
        if is_well_known(&file) && self.seen.insert(name.clone()) {
            self.well_known.push(kind);
        }
        name
    }

    fn enumeration(&self, symbols: &EnumDescriptor) -> String {
        let (file, written) = (&symbols.parent_file(), &symbols.enum_descriptor_proto().value);
        let values = (0..).zip(written).map(|(index, value)| {
            let path = [symbols.path(), &[tag::MEMBER, index]].concat();
            (value.number(), value.name(), self.options((file, &path), "EnumValue"))
        });
        // Of two names for one number, JSON takes the first.
        let mut values: Vec<_> = values.collect();
        values.sort_by_key(|(number, ..)| *number);
        hash(json!([
            symbols.full_name(),
            self.options((file, symbols.path()), "Enum"),
            written.first().map(|default| default.name()),
            values,
            sorted(symbols.reserved_ranges().map(|range| range.into_inner())),
            sorted(symbols.reserved_names()),
        ]))
    }

    fn options(&self, place: (&FileDescriptor, &[i32]), on: &str) -> Vec<String> {
        let ty = POOL.get_message_by_name(&format!("google.protobuf.{on}Options"));
        let Some(ty) = ty.filter(|_| !is_well_known(place.0)) else { return Vec::new() };
        let (options, mut found) = interpret(self.model, place, ty);
        leaves("", &options, &mut found);
        found.retain(|option| !FOR_COMPILERS.iter().any(|name| option.starts_with(name)));
        sorted(found)
    }
}
