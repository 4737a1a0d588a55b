//! A `FileDescriptorProto` in base64, as the Python and .NET serializers register it.
//!
//! It is printed as text and read like any other file.

use base64::Engine;
use foldhash::HashMap;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
    ServiceDescriptorProto,
};
use prost_reflect::{DynamicMessage, Value};

use super::adapt::{camel_case, tag};
use super::descriptor_options::{POOL, leaves};
use super::prepare::MAX_STATEMENTS;
use super::text::layout;
use super::wire::shorten_names;
use crate::SchemaError;
use crate::error::quote;
use crate::limits::{Expansion, check_name};

/// The enum `Edition` counts from 1000 for 2023.
pub const YEAR_OF_EDITION_0: i32 = 1023;

pub fn decoded(text: &str) -> Option<(Vec<u8>, FileDescriptorProto)> {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\n ".contains(&byte);
    let digits =
        text.trim().bytes().all(is_digit).then(|| text.replace(char::is_whitespace, ""))?;
    let bytes = crate::message::BASE64.decode(digits).ok()?;
    let file = FileDescriptorProto::decode(&bytes[..]).ok()?;
    let parts = file.message_type.len() + file.enum_type.len() + file.extension.len();
    (parts + file.service.len() + file.dependency.len() > 0).then_some((bytes, file))
}

pub fn is_descriptor(text: &str) -> bool {
    decoded(text).is_some()
}

/// `None` if `text` is no descriptor.
pub fn as_text(text: &str) -> Option<Result<String, SchemaError>> {
    let (bytes, file) = decoded(text)?;
    Some(print(&bytes, &file, |_| true))
}

/// The same as an author would write it, and so without the options that only have a number.
pub fn as_source(text: &str) -> Option<Result<String, SchemaError>> {
    const NOTE: &str = "// The descriptor also had custom options, which it does not name.\n\n";
    let (bytes, mut file) = decoded(text)?;
    shorten_names(&mut file);
    let mut note = "";
    let printed = print(&bytes, &file, |option| {
        let is_named = !option.split(' ').next().is_some_and(|name| name.contains("(option_"));
        note = if is_named { note } else { NOTE };
        is_named
    });
    Some(printed.map(|printed| [note, &layout(&printed)].concat()))
}

fn print(
    bytes: &[u8],
    file: &FileDescriptorProto,
    mut keeps_option: impl FnMut(&String) -> bool,
) -> Result<String, SchemaError> {
    let mut printer = Printer::default();
    let printed = printer.read_options(bytes).and_then(|()| {
        printer.options.values_mut().for_each(|options| options.retain(&mut keeps_option));
        printer.file(file)
    });
    printed.map(|()| printer.out).map_err(|why| {
        SchemaError::whole(format!("This descriptor is invalid: {why}. Compile it again."))
    })
}

type Printed<T = ()> = Result<T, String>;

#[derive(Default)]
struct Printer {
    out: String,
    syntax: String,
    /// By the path of what they are on.
    options: HashMap<Vec<i32>, Vec<String>>,
    parts: usize,
    repeated: Expansion,
}

/// Or a name could smuggle statements into the text that reviewers read.
fn name(name: &str) -> Printed<&str> {
    match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte)) {
        true => Ok(name),
        false => Err(format!("{} is not a name", quote(name))),
    }
}

pub fn string(bytes: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", bytes.as_ref().escape_ascii())
}

pub fn below(path: &[i32], tag: i32, index: usize) -> Vec<i32> {
    [path, &[tag, index as i32]].concat()
}

impl Printer {
    /// `prost-types` drops custom options, so they are read by reflection.
    fn read_options(&mut self, bytes: &[u8]) -> Printed {
        let ty = POOL.get_message_by_name("google.protobuf.FileDescriptorProto");
        let file = DynamicMessage::decode(ty.ok_or("it cannot be read")?, bytes)
            .map_err(|error| error.to_string())?;
        let edition = file.get_field_by_name("edition").and_then(|each| each.as_enum_number());
        self.syntax = edition.unwrap_or_default().saturating_add(YEAR_OF_EDITION_0).to_string();
        self.collect(&[], &file)
    }

    fn collect(&mut self, path: &[i32], part: &DynamicMessage) -> Printed {
        self.parts += 1;
        if self.parts > MAX_STATEMENTS {
            return Err(format!("it has more than {MAX_STATEMENTS} parts"));
        }
        for (field, value) in part.fields() {
            if let ("options", Value::Message(options)) = (field.name(), value) {
                leaves("", options, self.options.entry(path.to_vec()).or_default());
            }
            let inner = value.as_list().into_iter().flatten().filter_map(Value::as_message);
            for (index, inner) in inner.enumerate() {
                self.collect(&below(path, field.number() as i32, index), inner)?;
            }
        }
        Ok(())
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.out.extend([line.as_ref(), "\n"]);
    }

    fn statements(&mut self, path: &[i32]) {
        for option in self.options.remove(path).unwrap_or_default() {
            self.line(format!("option {option};"));
        }
    }

    fn brackets(&mut self, path: &[i32], mut options: Vec<String>) -> String {
        options.extend(self.options.remove(path).unwrap_or_default());
        if options.is_empty() { String::new() } else { format!(" [{}]", options.join(", ")) }
    }

    fn file(&mut self, file: &FileDescriptorProto) -> Printed {
        let (keyword, version) = match file.syntax() {
            "editions" => ("edition", self.syntax.clone()),
            "" => ("syntax", "proto2".to_owned()),
            other => ("syntax", other.to_owned()),
        };
        self.line(format!("{keyword} = {};", string(&version)));
        self.syntax = version;
        if !file.package().is_empty() {
            self.line(format!("package {};", name(file.package())?));
        }
        let public: foldhash::HashSet<&i32> = file.public_dependency.iter().collect();
        for (index, import) in (0..).zip(&file.dependency) {
            let kind = if public.contains(&index) { " public" } else { "" };
            self.line(format!("import{kind} {};", string(import)));
        }
        self.statements(&[]);
        let scope = if file.package().is_empty() { "." } else { &format!(".{}.", file.package()) };
        for (index, message) in file.message_type.iter().enumerate() {
            self.line(format!("message {} {{", name(message.name())?));
            self.body(&below(&[], tag::MESSAGE, index), scope, message)?;
        }
        self.enums(&[], tag::ENUM, &file.enum_type)?;
        self.extensions(&[], tag::EXTENSION, &file.extension)?;
        file.service.iter().try_for_each(|service| self.service(service))
    }

    /// A message's inside and its closing brace. `scope` is the full name around it, with dots.
    fn body(&mut self, path: &[i32], scope: &str, message: &DescriptorProto) -> Printed {
        let scope = format!("{scope}{}.", message.name());
        check_name(scope.trim_matches('.')).map_err(|_| "a name is too long")?;
        self.statements(path);
        // A map's entry and a group are printed as part of their field.
        let mut nested: HashMap<&str, (usize, &DescriptorProto)> =
            message.nested_type.iter().enumerate().map(|each| (each.1.name(), each)).collect();
        let oneof_of = |field: &FieldDescriptorProto| {
            let index = usize::try_from(field.oneof_index.filter(|_| !field.proto3_optional())?);
            message.oneof_decl.get(index.ok()?).map(|oneof| oneof.name())
        };
        let has_groups = message.field.iter().any(|field| field.r#type() == Type::Group);
        let (mut open, mut printed) = (None, 0);
        for (index, field) in message.field.iter().enumerate() {
            let oneof = oneof_of(field);
            if open.map(str::as_ptr) != oneof.map(str::as_ptr) {
                self.out.extend(open.map(|_| "}\n"));
                if let Some(oneof) = oneof {
                    self.repeated.add(oneof.len() * 16).map_err(|_| "a oneof is scattered")?;
                    self.line(format!("oneof {} {{", name(oneof)?));
                }
                open = oneof;
            }
            let place = below(path, tag::MEMBER, index);
            let local = field.type_name().strip_prefix(&scope).unwrap_or(field.type_name());
            let is_entry =
                |inner: &DescriptorProto| inner.options.as_ref().is_some_and(|all| all.map_entry());
            match nested.get(local).copied() {
                Some((position, inner @ DescriptorProto { field: parts, .. }))
                    if is_entry(inner) && field.label() == Label::Repeated && parts.len() == 2 =>
                {
                    nested.remove(local);
                    // Data names a nested message by its position, and entries count in that.
                    let before = message.nested_type.iter().enumerate().take(position);
                    for (index, inner) in before.skip(printed) {
                        if !has_groups && !is_entry(inner) && nested.remove(inner.name()).is_some()
                        {
                            self.nested(path, &scope, index, inner)?;
                        }
                    }
                    printed = printed.max(position);
                    let ty = format!("map<{}, {}>", type_of(&parts[0])?, type_of(&parts[1])?);
                    let rest = self.rest_of_field(&place, field)?;
                    self.line(format!("{ty} {rest};"));
                }
                Some((index, inner))
                    if field.r#type() == Type::Group && self.syntax == "proto2" =>
                {
                    nested.remove(local);
                    let (label, group) = (self.label(field), name(inner.name())?);
                    let options = self.brackets(&place, Vec::new());
                    self.line(format!("{label}group {group} = {}{options} {{", field.number()));
                    self.body(&below(path, tag::NESTED_MESSAGE, index), &scope, inner)?;
                }
                _ => self.field(&place, field)?,
            }
        }
        self.out.extend(open.map(|_| "}\n"));
        for (index, inner) in message.nested_type.iter().enumerate() {
            if nested.contains_key(inner.name()) {
                self.nested(path, &scope, index, inner)?;
            }
        }
        self.enums(path, tag::NESTED_ENUM, &message.enum_type)?;
        self.extensions(path, tag::NESTED_EXTENSION, &message.extension)?;
        for range in &message.extension_range {
            self.range("extensions", range.start(), range.end().saturating_sub(1));
        }
        for range in &message.reserved_range {
            self.range("reserved", range.start(), range.end().saturating_sub(1));
        }
        self.close(&message.reserved_name);
        Ok(())
    }

    fn nested(
        &mut self,
        path: &[i32],
        scope: &str,
        index: usize,
        inner: &DescriptorProto,
    ) -> Printed {
        self.line(format!("message {} {{", name(inner.name())?));
        self.body(&below(path, tag::NESTED_MESSAGE, index), scope, inner)
    }

    fn range(&mut self, keyword: &str, first: i32, last: i32) {
        let rest = if first == last { String::new() } else { format!(" to {last}") };
        self.line(format!("{keyword} {first}{rest};"));
    }

    fn close(&mut self, reserved_names: &[String]) {
        for each in reserved_names {
            // Editions write a name without quotes.
            let is_bare = !self.syntax.starts_with("proto")
                && each.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && name(each).is_ok();
            self.line(format!("reserved {};", if is_bare { each.clone() } else { string(each) }));
        }
        self.line("}");
    }

    fn label(&self, field: &FieldDescriptorProto) -> &'static str {
        match field.label() {
            Label::Repeated => "repeated ",
            Label::Required if self.syntax == "proto2" => "required ",
            _ if field.proto3_optional() => "optional ",
            _ if self.syntax == "proto2" && field.oneof_index.is_none() => "optional ",
            _ => "",
        }
    }

    fn field(&mut self, path: &[i32], field: &FieldDescriptorProto) -> Printed {
        let rest = self.rest_of_field(path, field)?;
        self.line(format!("{}{} {rest};", self.label(field), type_of(field)?));
        Ok(())
    }

    fn rest_of_field(&mut self, path: &[i32], field: &FieldDescriptorProto) -> Printed<String> {
        let default = field.default_value.as_ref().map(|value| match field.r#type() {
            Type::String => string(value),
            // These are held with their escapes.
            Type::Bytes => string(
                value.replace(r"\\", r"\134").replace("\\\"", r"\042").replace(r"\'", r"\047"),
            )
            .replace(r"\\", r"\"),
            _ => value.replace(|c: char| !c.is_alphanumeric() && !"_.+-".contains(c), ""),
        });
        let json_name =
            field.json_name.as_ref().filter(|given| **given != camel_case(field.name()));
        let options = (default.map(|value| format!("default = {value}")).into_iter())
            .chain(json_name.map(|given| format!("json_name = {}", string(given))));
        let options = self.brackets(path, options.collect());
        Ok(format!("{} = {}{options}", name(field.name())?, field.number()))
    }

    fn extensions(&mut self, path: &[i32], tag: i32, all: &[FieldDescriptorProto]) -> Printed {
        for (index, field) in all.iter().enumerate() {
            self.line(format!("extend {} {{", name(field.extendee())?));
            self.field(&below(path, tag, index), field)?;
            self.line("}");
        }
        Ok(())
    }

    fn enums(&mut self, path: &[i32], tag: i32, all: &[EnumDescriptorProto]) -> Printed {
        for (index, symbols) in all.iter().enumerate() {
            let path = below(path, tag, index);
            self.line(format!("enum {} {{", name(symbols.name())?));
            self.statements(&path);
            for (index, value) in symbols.value.iter().enumerate() {
                let options = self.brackets(&below(&path, tag::MEMBER, index), Vec::new());
                self.line(format!("{} = {}{options};", name(value.name())?, value.number()));
            }
            for range in &symbols.reserved_range {
                self.range("reserved", range.start(), range.end());
            }
            self.close(&symbols.reserved_name);
        }
        Ok(())
    }

    fn service(&mut self, service: &ServiceDescriptorProto) -> Printed {
        self.line(format!("service {} {{", name(service.name())?));
        for method in &service.method {
            let [input, output] = [method.client_streaming(), method.server_streaming()]
                .map(|streams| if streams { "stream " } else { "" });
            self.line(format!(
                "rpc {}({input}{}) returns ({output}{});",
                name(method.name())?,
                name(method.input_type())?,
                name(method.output_type())?
            ));
        }
        self.line("}");
        Ok(())
    }
}

fn type_of(field: &FieldDescriptorProto) -> Printed<String> {
    Ok(match field.type_name() {
        "" => field.r#type().as_str_name().trim_start_matches("TYPE_").to_lowercase(),
        named => name(named)?.to_owned(),
    })
}
