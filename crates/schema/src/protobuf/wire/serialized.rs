//! Puts back into a linked file what was taken out of it for the linker.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashSet;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
    OneofDescriptorProto,
};
use prost_reflect::{DynamicMessage, Kind, ReflectMessage, Value};

use super::options::{interpret, is_of_confluent};
use crate::SchemaError;
use crate::protobuf::adapt::tag;
use crate::protobuf::descriptor::{YEAR_OF_EDITION_0, below, decoded};
use crate::protobuf::descriptor_options::{META, POOL};
use crate::protobuf::model::Model;
use crate::protobuf::options::unescaped;

pub fn serialized(model: &Model, text: &str, name: &str) -> Result<String, SchemaError> {
    let decode = |bytes: &[u8]| {
        let ty = POOL.get_message_by_name("google.protobuf.FileDescriptorProto")?;
        DynamicMessage::decode(ty, bytes).ok()
    };
    let file = match decoded(text) {
        Some((bytes, _)) => decode(&bytes),
        None => decode(&plain_file(model).encode_to_vec()).map(|mut file| {
            add_options(model, &[], &mut file);
            let year =
                model.syntax().and_then(|syntax| syntax.strip_prefix("edition ")?.parse().ok());
            if let Some::<i32>(year) = year {
                let edition = Value::EnumNumber(year - YEAR_OF_EDITION_0);
                let _ = file.try_set_field_by_name("edition", edition);
            }
            file
        }),
    };
    let mut file = file.ok_or_else(|| SchemaError::whole("The schema could not be compiled."))?;
    let _ = file.try_set_field_by_name("name", Value::String(name.to_owned()));
    Ok(BASE64_STANDARD.encode(file.encode_to_vec()))
}

/// Without the options, since `prost-types` has no room for Confluent's.
fn plain_file(model: &Model) -> FileDescriptorProto {
    let mut file = model.file.file_descriptor_proto().clone();
    let Some(notes) = model.own_notes() else { return file };
    file.syntax = match notes.syntax.as_str() {
        "proto2" => None,
        "proto3" => Some("proto3".to_owned()),
        _ => Some("editions".to_owned()),
    };
    // These only define options for code generators, and clients do not have them.
    file.dependency.retain(|name| {
        !(name.starts_with("google/protobuf/") && name.ends_with("_features.proto"))
    });
    let uses_meta = notes.written_options.values().flatten().any(is_of_confluent);
    if uses_meta && !file.dependency.iter().any(|name| name == META) {
        file.dependency.push(META.to_owned());
    }
    let public = (0..).zip(&file.dependency).filter(|(_, name)| notes.passed_on.contains(*name));
    file.public_dependency = public.map(|(index, _)| index).collect();

    let restore = Restore { model, syntax: &notes.syntax };
    for (index, message) in file.message_type.iter_mut().enumerate() {
        restore.message(&below(&[], tag::MESSAGE, index), message);
    }
    restore.fields(&[], tag::EXTENSION, &mut file.extension);
    file.enum_type.iter_mut().for_each(drop_our_options);
    file
}

/// The linker was told to allow aliases everywhere.
fn drop_our_options(symbols: &mut EnumDescriptorProto) {
    symbols.options = None;
}

struct Restore<'a> {
    model: &'a Model,
    syntax: &'a str,
}

impl Restore<'_> {
    fn message(&self, path: &[i32], message: &mut DescriptorProto) {
        self.fields(path, tag::MEMBER, &mut message.field);
        self.fields(path, tag::NESTED_EXTENSION, &mut message.extension);
        message.enum_type.iter_mut().for_each(drop_our_options);
        for (index, nested) in message.nested_type.iter_mut().enumerate() {
            self.message(&below(path, tag::NESTED_MESSAGE, index), nested);
        }
        // In proto3, each `optional` field has a oneof of its own, after the real ones.
        let names = message.field.iter().map(|field| field.name());
        let names = names.chain(message.oneof_decl.iter().map(|oneof| oneof.name()));
        let mut taken: HashSet<String> = names.map(str::to_owned).collect();
        for field in message.field.iter_mut().filter(|field| field.proto3_optional()) {
            let mut name = format!("_{}", field.name());
            while !taken.insert(name.clone()) {
                name = format!("{name}_{}", field.number());
            }
            field.oneof_index = i32::try_from(message.oneof_decl.len()).ok();
            message.oneof_decl.push(OneofDescriptorProto { name: Some(name), options: None });
        }
    }

    fn fields(&self, path: &[i32], tag: i32, fields: &mut [FieldDescriptorProto]) {
        for (index, field) in fields.iter_mut().enumerate() {
            let default = self.model.default_at(&self.model.file, &below(path, tag, index));
            // `protox` writes out every digit of 1e300, which is more than others read.
            let number = (default.and_then(|text| text.parse::<f64>().ok()))
                .filter(|_| [Type::Float, Type::Double].contains(&field.r#type()))
                .map(|number| format!("{number:?}").to_lowercase());
            let default = number.as_deref().or(default);
            field.set_label(field.label());
            field.default_value = match self.syntax {
                "proto3" => continue,
                "proto2" => default.map(str::to_owned),
                // An edition says these through its features, and its default was read as an option.
                _ => {
                    if field.label() == Label::Required {
                        field.set_label(Label::Optional);
                    }
                    if field.r#type() == Type::Group {
                        field.set_type(Type::Message);
                    }
                    default.map(|text| match field.r#type() {
                        Type::String => String::from_utf8_lossy(&unescaped(text)).into_owned(),
                        _ => text.to_owned(),
                    })
                }
            };
            field.proto3_optional = None;
        }
    }
}

fn add_options(model: &Model, path: &[i32], part: &mut DynamicMessage) {
    for (field, value) in part.fields_mut() {
        let inner = value.as_list_mut().into_iter().flatten().filter_map(Value::as_message_mut);
        for (index, inner) in inner.enumerate() {
            add_options(model, &below(path, field.number().cast_signed(), index), inner);
        }
    }
    if let Some(field) = part.descriptor().get_field_by_name("options")
        && let Kind::Message(ty) = field.kind()
        && !model.written_options(&model.file, path).is_empty()
    {
        let (options, _) = interpret(model, (&model.file, path), ty);
        let _ = part.try_set_field(&field, Value::Message(options));
    }
}
