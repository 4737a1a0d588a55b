//! A parsed schema. Types sit in one list and point at each other by index, so that recursive
//! and reused types need no special case.

use std::ops::Index;

use foldhash::HashMap;

use super::names::Name;
use crate::Edit;
use crate::edit::Action;
use crate::error::shorten;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub usize);

#[derive(Debug)]
pub struct Model {
    pub types: Vec<Type>,
    pub root: TypeId,
    /// Only for the types that have any.
    pub notes: HashMap<TypeId, Notes>,
}

impl Index<TypeId> for Model {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Primitive {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
}

impl Primitive {
    /// As JSON.
    pub fn empty_value(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "false",
            Self::Int | Self::Long | Self::Float | Self::Double => "0",
            Self::Bytes | Self::String => "\"\"",
        }
    }

    pub fn reads(self, writer: Self) -> bool {
        use Primitive::{Bytes, Double, Float, Int, Long, String};
        self == writer
            || matches!(
                (self, writer),
                (Long, Int)
                    | (Float, Int | Long)
                    | (Double, Int | Long | Float)
                    | (Bytes, String)
                    | (String, Bytes)
            )
    }
}

#[derive(Debug)]
pub enum Type {
    Primitive(Primitive),
    Array(TypeId),
    Map(TypeId),
    Union(Vec<TypeId>),
    Named(Box<Named>),
}

#[derive(Debug)]
pub struct Named {
    pub name: Name,
    /// Full names.
    pub aliases: Vec<String>,
    pub shape: Shape,
    /// Where it starts in the text. `None` if another schema defines it.
    pub at: Option<usize>,
    /// Where its name stands in the text that defines it.
    pub name_at: usize,
}

#[derive(Debug)]
pub enum Shape {
    Record(Record),
    Enum { symbols: Vec<String>, default: Option<String> },
    Fixed { size: i32 },
}

#[derive(Debug, Default)]
pub struct Record {
    pub fields: Vec<Field>,
    pub positions: HashMap<String, usize>,
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.positions.get(name).map(|&position| &self.fields[position])
    }
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub ty: TypeId,
    /// As JSON.
    pub default: Option<String>,
    pub notes: Notes,
    /// Where it starts in the text. `None` if another schema defines it.
    pub at: Option<usize>,
    /// Where its name stands in the text that defines it.
    pub name_at: usize,
}

impl Field {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }

    /// The writer's fields that this one, as a reader's, would take its value from. An alias
    /// equal to its own name counts twice, as it does in Java.
    pub fn sources_in<'a>(&self, writer: &'a Record) -> impl Iterator<Item = &'a Field> {
        self.names().filter_map(|name| writer.field(name))
    }
}

/// What resolution ignores.
#[derive(Debug, Default, PartialEq)]
pub struct Notes {
    pub doc: Option<String>,
    /// The keys that Avro gives no meaning, with their values, in words.
    pub properties: Option<String>,
    /// Those of them by which tools such as Kafka Connect give a value its meaning.
    pub hints: Option<String>,
    pub logical: Option<Logical>,
    pub tags: Vec<String>,
    /// The property of that name, as JSON.
    pub deprecated: Option<String>,
    /// By that property, or by the doc.
    pub is_deprecated: bool,
}

impl Notes {
    /// In bytes.
    pub fn size(&self) -> usize {
        let logical = self.logical.as_ref().map(|logical| &logical.name);
        self.doc
            .iter()
            .chain(&self.properties)
            .chain(&self.deprecated)
            .chain(logical)
            .map(String::len)
            .sum()
    }
}

#[derive(Debug, PartialEq)]
pub struct Logical {
    pub name: String,
    pub precision: Option<i64>,
    pub scale: i64,
}

impl Type {
    /// The kind of type, as Avro spells it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Primitive(primitive) => primitive.into(),
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Union(_) => "union",
            Self::Named(named) => named.shape.word(),
        }
    }

    pub fn primitive(&self) -> Option<Primitive> {
        match self {
            Self::Primitive(primitive) => Some(*primitive),
            _ => None,
        }
    }
}

impl Shape {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Record(_) => "record",
            Self::Enum { .. } => "enum",
            Self::Fixed { .. } => "fixed",
        }
    }
}

impl Named {
    /// Whether a reader of this type takes `writer` for the same type. Namespaces do not count.
    pub fn answers_to(&self, writer: &Name) -> bool {
        self.name.simple() == writer.simple()
            || self.aliases.iter().any(|alias| alias == writer.full())
    }
}

impl Model {
    /// The full name of the schema as a whole.
    pub fn name(&self) -> Option<&str> {
        let Type::Named(named) = &self[self.root] else { return None };
        Some(named.name.full())
    }

    /// Older registries want a union's default to fit its first branch.
    pub fn default_to_null(&self, field: &Field) -> Option<Edit> {
        let action = match self.branches(&field.ty).first().map(|&first| &self[first]) {
            Some(Type::Primitive(Primitive::Null)) => Action::Set("default", "null".to_owned()),
            _ => Action::MakeOptional,
        };
        Edit::new(field.at, action)
    }

    /// A union's branches, or else the type itself.
    pub fn branches<'a>(&'a self, id: &'a TypeId) -> &'a [TypeId] {
        match &self[*id] {
            Type::Union(branches) => branches,
            _ => std::slice::from_ref(id),
        }
    }

    pub fn notes_on(&self, id: TypeId) -> &Notes {
        static NONE: Notes = Notes {
            doc: None,
            properties: None,
            hints: None,
            logical: None,
            tags: Vec::new(),
            deprecated: None,
            is_deprecated: false,
        };
        self.notes.get(&id).unwrap_or(&NONE)
    }

    /// A type in a few words, for a message.
    pub fn describe(&self, id: TypeId) -> String {
        self.describe_to_depth(id, 3)
    }

    fn describe_to_depth(&self, id: TypeId, depth: u8) -> String {
        const BRANCHES_SHOWN: usize = 4;
        let inner = |&id: &TypeId| self.describe_to_depth(id, depth - 1);
        let ty = &self[id];
        let plain = match ty {
            Type::Named(named) => format!("{} {}", ty.word(), shorten(named.name.simple())),
            Type::Array(part) | Type::Map(part) if depth > 0 => {
                format!("{}<{}>", ty.word(), inner(part))
            }
            Type::Union(branches)
                if depth > 0 && (1..=BRANCHES_SHOWN).contains(&branches.len()) =>
            {
                branches.iter().map(inner).collect::<Vec<_>>().join(" or ")
            }
            Type::Union(branches) => format!("union of {} types", branches.len()),
            _ => ty.word().to_owned(),
        };
        match &self.notes_on(id).logical {
            Some(Logical { name, precision: Some(precision), scale }) => {
                format!("{plain} as {}({precision}, {scale})", shorten(name))
            }
            Some(Logical { name, .. }) => format!("{plain} as {}", shorten(name)),
            None => plain,
        }
    }
}
