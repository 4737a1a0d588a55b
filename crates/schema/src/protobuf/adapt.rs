//! Turns a parsed file into one that `prost-reflect` links as a registry would, at a bounded cost.
//!
//! Its checks on proto3 and on options refuse much that registries hold. So every file is linked
//! as proto2 without options, and what that leaves out is kept in [`Notes`].

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use foldhash::HashSet;
use prost_reflect::prost_types::descriptor_proto::ReservedRange;
use prost_reflect::prost_types::enum_descriptor_proto::EnumReservedRange;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumOptions, FieldDescriptorProto, FileDescriptorProto,
    MessageOptions, UninterpretedOption,
};

use super::features::Features;
use super::model::Notes;
use super::options::{self, Options};
use super::wire::is_understood;
use crate::Reading;
use crate::error::quote;
use crate::limits::{Expansion, check_name};

/// Each field is held against all its message's ranges, and each unknown number against all
/// extensions.
const MAX_RANGES: usize = 1000;
const MAX_EXTENSIONS: usize = 1000;

/// An enum's values are sorted by insertion.
const MAX_VALUES: usize = 20_000;

/// A type's name is looked for under each part of the name of what uses it.
const MAX_PARTS: usize = 64;

/// The numbers of the fields in `descriptor.proto`, of which a path is made.
pub mod tag {
    pub const NAME: i32 = 1;
    pub const PACKAGE: i32 = 2;
    pub const IMPORT: i32 = 3;
    pub const MESSAGE: i32 = 4;
    pub const ENUM: i32 = 5;
    pub const SERVICE: i32 = 6;
    pub const EXTENSION: i32 = 7;
    /// A message's field, an enum's value or a service's method.
    pub const MEMBER: i32 = 2;
    pub const NESTED_MESSAGE: i32 = 3;
    pub const NESTED_ENUM: i32 = 4;
    pub const NESTED_EXTENSION: i32 = 6;
    pub const ONEOF: i32 = 8;
}

/// What is counted across a schema and its references.
#[derive(Default)]
pub struct Totals {
    pub statements: usize,
    expansion: Expansion,
    extensions: usize,
}

/// After an error, `path` is the place at fault.
pub struct Adapter<'a> {
    pub path: Vec<i32>,
    pub notes: Notes,
    /// The custom options that are used, each with its place.
    pub custom: Vec<(Vec<i32>, String)>,
    /// The types that fields take from other packages, as they are written.
    pub foreign_types: BTreeSet<String>,
    is_new: bool,
    package: String,
    totals: &'a mut Totals,
}

type Adapted<T = ()> = Result<T, String>;

/// Takes the options out of any kind of descriptor.
macro_rules! written {
    ($descriptor:expr) => {
        $descriptor.options.take().map_or(Vec::new(), |options| options.uninterpreted_option)
    };
}

impl<'a> Adapter<'a> {
    pub fn new(syntax: String, reading: Reading, totals: &'a mut Totals) -> Self {
        Self {
            path: Vec::new(),
            notes: Notes { syntax, ..Notes::default() },
            custom: Vec::new(),
            foreign_types: BTreeSet::new(),
            is_new: reading == Reading::New,
            package: String::new(),
            totals,
        }
    }

    pub fn file(&mut self, file: &mut FileDescriptorProto) -> Adapted {
        file.syntax = None;
        self.path.push(tag::PACKAGE);
        self.package = self.full_name("", file.package())?;
        self.path.pop();
        let (scope, mut options) = (self.package.clone(), self.options(written!(file))?);
        let features = Features::of(&self.notes.syntax).with(&mut options);
        self.keep(options);
        self.each(tag::MESSAGE, &mut file.message_type, |this, message| {
            this.message(&scope, message, features)
        })?;
        self.enums(tag::ENUM, &scope, &mut file.enum_type, features)?;
        self.extensions(tag::EXTENSION, &scope, &mut file.extension, features)?;
        self.each(tag::SERVICE, &mut file.service, |this, service| {
            let scope = this.full_name(&scope, service.name())?;
            this.options(written!(service))?;
            this.each(tag::MEMBER, &mut service.method, |this, method| {
                for name in [method.name(), method.input_type(), method.output_type()] {
                    this.full_name(&scope, name)?;
                }
                this.options(written!(method)).map(drop)
            })
        })
    }

    fn each<T>(
        &mut self,
        tag: i32,
        items: &mut [T],
        mut adapt: impl FnMut(&mut Self, &mut T) -> Adapted,
    ) -> Adapted {
        for (index, item) in (0..).zip(items) {
            self.path.extend([tag, index]);
            adapt(self, item)?;
            self.path.truncate(self.path.len() - 2);
        }
        Ok(())
    }

    fn full_name(&mut self, scope: &str, name: &str) -> Adapted<String> {
        let full = if scope.is_empty() { name.to_owned() } else { [scope, name].join(".") };
        check_name(&full).map_err(|why| {
            format!("{why} Its package and the messages around it count as part of it.")
        })?;
        if full.split('.').nth(MAX_PARTS).is_some() {
            return Err(format!("A full name is limited to {MAX_PARTS} parts. Use fewer."));
        }
        self.totals.expansion.add(full.len()).map(|()| full)
    }

    fn options(&mut self, written: Vec<UninterpretedOption>) -> Adapted<Options> {
        let names = written.iter().filter_map(|option| option.name.first());
        for name in names.filter(|_| self.is_new) {
            if name.is_extension {
                self.custom.push((self.path.clone(), name.name_part.clone()));
            } else if !options::is_built_in(&name.name_part) {
                return Err(format!(
                    "There is no option {}. Correct it, or put a custom one in parentheses.",
                    quote(&name.name_part)
                ));
            }
        }
        let understood: Vec<_> =
            written.iter().filter(|each| is_understood(each)).cloned().collect();
        if !understood.is_empty() {
            self.notes.written_options.insert(self.path.clone(), understood);
        }
        options::read(written, &self.package, &mut self.totals.expansion)
    }

    fn keep(&mut self, options: Options) {
        if !options.is_empty() {
            self.notes.options.insert(self.path.clone(), options);
        }
    }

    fn message(&mut self, scope: &str, message: &mut DescriptorProto, outer: Features) -> Adapted {
        let scope = self.full_name(scope, message.name())?;
        let is_generated = message.options.as_ref().is_some_and(MessageOptions::map_entry);
        let mut options = self.options(written!(message))?;
        let features = outer.with(&mut options);
        // Confluent prints a map as a list of such messages.
        let is_marked = is_generated || options.get("map_entry").is_some_and(|flag| flag == "true");
        let is_entry = is_marked && is_shaped_as_an_entry(message);
        message.options =
            is_entry.then(|| MessageOptions { map_entry: Some(true), ..MessageOptions::default() });
        self.keep(options);

        let made = message.field.iter().filter(|field| field.proto3_optional());
        let made = made.filter(|field| field.oneof_index.is_some()).count();
        message.oneof_decl.truncate(message.oneof_decl.len().saturating_sub(made));
        self.each(tag::ONEOF, &mut message.oneof_decl, |this, oneof| {
            this.full_name(&scope, oneof.name())?;
            this.options(written!(oneof)).map(drop)
        })?;
        let of_fields = if is_entry { Features::of("proto3") } else { features };
        self.each(tag::MEMBER, &mut message.field, |this, field| {
            this.field(&scope, field, of_fields)
        })?;
        if !self.is_new || self.notes.syntax == "proto2" {
            tell_json_names_apart(&mut message.field);
        }

        let reserved = message.reserved_range.iter().map(|each| each.start()..=each.end() - 1);
        let reserved = self.merged(reserved, message.field.iter().map(|field| field.number()))?;
        message.reserved_range = (reserved.iter())
            .map(|each| ReservedRange { start: Some(*each.start()), end: Some(each.end() + 1) })
            .collect();
        check_ranges(message.extension_range.len())?;
        message.extension_range.iter_mut().for_each(|range| range.options = None);

        self.each(tag::NESTED_MESSAGE, &mut message.nested_type, |this, nested| {
            this.message(&scope, nested, features)
        })?;
        self.enums(tag::NESTED_ENUM, &scope, &mut message.enum_type, features)?;
        self.extensions(tag::NESTED_EXTENSION, &scope, &mut message.extension, features)
    }

    fn field(&mut self, scope: &str, field: &mut FieldDescriptorProto, outer: Features) -> Adapted {
        self.full_name(scope, field.name())?;
        for name in [field.type_name(), field.extendee(), field.json_name()] {
            check_name(name)?;
            self.totals.expansion.add(name.len())?;
        }
        let ty = field.type_name().trim_start_matches('.');
        if ty.rsplit_once('.').is_some_and(|(package, _)| package != self.package) {
            self.foreign_types.insert(ty.to_owned());
        }
        let mut options = self.options(written!(field))?;
        outer.with(&mut options).apply(field);
        // The linker would search an enum for each field's default.
        if let Some(default) = field.default_value.take().or(options.remove("default")) {
            self.notes.defaults.insert(self.path.clone(), default);
        }
        self.keep(options);
        Ok(())
    }

    fn extensions(
        &mut self,
        tag: i32,
        scope: &str,
        extensions: &mut [FieldDescriptorProto],
        features: Features,
    ) -> Adapted {
        self.each(tag, extensions, |this, extension| {
            this.totals.extensions += 1;
            if this.totals.extensions > MAX_EXTENSIONS {
                return Err(format!(
                    "A schema and its references are limited to {MAX_EXTENSIONS} extensions. \
                     Put them in a message of their own."
                ));
            }
            this.field(scope, extension, features)
        })
    }

    fn enums(
        &mut self,
        tag: i32,
        scope: &str,
        enums: &mut [EnumDescriptorProto],
        outer: Features,
    ) -> Adapted {
        let mut taken = HashSet::default();
        self.each(tag, enums, |this, symbols| {
            this.full_name(scope, symbols.name())?;
            if symbols.value.len() > MAX_VALUES {
                return Err(format!("An enum is limited to {MAX_VALUES} values. Use a string."));
            }
            let mut options = this.options(written!(symbols))?;
            if outer.with(&mut options).has_closed_enums {
                this.notes.closed_enums.insert(this.path.clone());
            } else if this.is_new && symbols.value.first().is_some_and(|first| first.number() != 0)
            {
                return Err("The first value of an enum is its default, and must be 0. Add one \
                    such as `UNSPECIFIED = 0;` at the top."
                    .to_owned());
            }
            let has_aliases = options.get("allow_alias").is_some_and(|flag| flag == "true");
            let allow_alias = Some(has_aliases || !this.is_new);
            symbols.options = Some(EnumOptions { allow_alias, ..EnumOptions::default() });
            this.keep(options);

            let name = symbols.name().to_owned();
            this.each(tag::MEMBER, &mut symbols.value, |this, value| {
                // Compilers let no two enums of one scope share a value's name. Registries do.
                if !this.is_new && !taken.insert(value.name().to_owned()) {
                    value.name = Some([&name, value.name()].join("."));
                }
                this.full_name(scope, value.name())?;
                this.options(written!(value)).map(|options| this.keep(options))
            })?;
            let reserved = symbols.reserved_range.iter().map(|each| each.start()..=each.end());
            let reserved = this.merged(reserved, symbols.value.iter().map(|each| each.number()))?;
            symbols.reserved_range = (reserved.iter())
                .map(|each| EnumReservedRange {
                    start: Some(*each.start()),
                    end: Some(*each.end()),
                })
                .collect();
            Ok(())
        })
    }

    /// In order and apart. A stored version may use a number that it reserves, and the use wins.
    fn merged(
        &self,
        ranges: impl Iterator<Item = RangeInclusive<i32>>,
        used: impl Iterator<Item = i32>,
    ) -> Adapted<Vec<RangeInclusive<i32>>> {
        let mut ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
        if !self.is_new && !ranges.is_empty() {
            let used: BTreeSet<i32> = used.collect();
            ranges.retain(|range| used.range(range.clone()).next().is_none());
        }
        ranges.sort_unstable_by_key(|range| *range.start());
        ranges.dedup_by(|next, last| {
            let touches = *next.start() <= last.end().saturating_add(1);
            if touches {
                *last = *last.start()..=*last.end().max(next.end());
            }
            touches
        });
        check_ranges(ranges.len()).map(|()| ranges)
    }
}

fn check_ranges(count: usize) -> Adapted {
    if count > MAX_RANGES {
        return Err(format!(
            "A message or enum is limited to {MAX_RANGES} ranges of numbers. Join some with `to`."
        ));
    }
    Ok(())
}

/// `prost-reflect` takes this for granted, and panics otherwise.
fn is_shaped_as_an_entry(message: &DescriptorProto) -> bool {
    let [key, value] = &message.field[..] else { return false };
    [key.number(), value.number()] == [1, 2]
        && [key, value].iter().all(|field| field.label() != Label::Repeated)
        && key.type_name.is_none()
        && !matches!(key.r#type(), Type::Float | Type::Double | Type::Bytes)
}

/// Of two fields with one name in JSON, the later goes by its own name there.
fn tell_json_names_apart(fields: &mut [FieldDescriptorProto]) {
    let mut taken = HashSet::default();
    for field in fields {
        let usual = field.json_name.clone().unwrap_or_else(|| camel_case(field.name()));
        let names =
            [usual, field.name().to_owned(), format!("{} = {}", field.name(), field.number())];
        field.json_name = names.into_iter().find(|name| taken.insert(name.clone()));
    }
}

pub fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut camel = words.next().unwrap_or_default().to_owned();
    for word in words {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        camel.extend([&first.to_ascii_uppercase(), rest]);
    }
    camel
}
