//! A parsed schema. Types sit in one list and point at each other by index, so that recursive
//! and reused types need no special case.

use std::collections::HashMap;
use std::ops::Index;

use super::names::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub usize);

#[derive(Debug)]
pub struct Model {
    pub types: Vec<Type>,
    pub root: TypeId,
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
}

impl Named {
    /// Whether a reader of this type takes `writer` for the same type. Namespaces do not count.
    pub fn answers_to(&self, writer: &Name) -> bool {
        self.name.simple() == writer.simple()
            || self.aliases.iter().any(|alias| alias == writer.full())
    }
}

impl Model {
    /// A type in a few words, for a message.
    pub fn describe(&self, id: TypeId) -> String {
        const BRANCHES_SHOWN: usize = 4;
        match &self[id] {
            Type::Array(items) => format!("array of {}", self.word(*items)),
            Type::Map(values) => format!("map of {}", self.word(*values)),
            Type::Union(branches) if (1..=BRANCHES_SHOWN).contains(&branches.len()) => {
                branches.iter().map(|&branch| self.word(branch)).collect::<Vec<_>>().join(" or ")
            }
            _ => self.word(id),
        }
    }

    fn word(&self, id: TypeId) -> String {
        match &self[id] {
            Type::Primitive(primitive) => <&str>::from(primitive).to_owned(),
            Type::Array(_) => "array".to_owned(),
            Type::Map(_) => "map".to_owned(),
            Type::Union(_) => "union".to_owned(),
            Type::Named(named) => {
                let kind = match named.shape {
                    Shape::Record(_) => "record",
                    Shape::Enum { .. } => "enum",
                    Shape::Fixed { .. } => "fixed",
                };
                format!("{kind} {}", named.name.simple())
            }
        }
    }
}
