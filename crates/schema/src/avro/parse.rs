//! From JSON text to a [`Model`].

use foldhash::{HashMap, HashSet};
use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::common::Ranged;

use super::defaults::DefaultCheck;
use super::model::{Field, Model, Named, Notes, Primitive, Record, Shape, Type, TypeId};
use super::names::{Name, check_word};
use super::notes;
use crate::error::quote;
use crate::limits::{Expansion, check_name};
use crate::{Import, Reading, SchemaError, json, text};

type Parsed<T> = Result<T, SchemaError>;

/// Records, arrays, maps and unions inside one another.
pub const MAX_DEPTH: usize = 100;

pub fn parse(text: &str, imports: &[Import], reading: Reading) -> Parsed<Model> {
    let value = json::parse(text)?;
    let imported = (imports.iter())
        .map(|import| json::parse(&import.text).map_err(|error| import.blame(error)))
        .collect::<Parsed<Vec<_>>>()?;
    let mut parser = Parser {
        text,
        reading: Reading::Stored,
        is_in_import: true,
        slots: Vec::new(),
        names: HashMap::default(),
        defaults: Vec::new(),
        notes: HashMap::default(),
        depth: 0,
        expansion: Expansion::default(),
    };
    for (import, value) in imports.iter().zip(&imported) {
        parser.text = &import.text;
        parser.any_type(value, "").map_err(|error| import.blame(error))?;
    }
    (parser.text, parser.reading, parser.is_in_import) = (text, reading, false);
    let root = parser.any_type(&value, "")?;

    let types = parser.slots.into_iter().map(|slot| match slot {
        Slot::Defined(ty) => Ok(ty),
        Slot::Awaited { name, offset } => Err(SchemaError::at(text, offset, unknown_type(&name))),
    });
    let model = Model { types: types.collect::<Parsed<_>>()?, root, notes: parser.notes };

    // Last, since a default's type may be defined after it.
    let mut check = DefaultCheck::new(&model);
    for (field, ty, default) in parser.defaults {
        (check.field(field, ty, default))
            .map_err(|message| SchemaError::at(text, default.start(), message))?;
    }
    Ok(model)
}

fn unknown_type(name: &Name) -> String {
    let simple = name.simple();
    let lower = simple.to_lowercase();
    let advice = if lower.parse::<Primitive>().is_ok() {
        format!("Write it as `{lower}`.")
    } else if ["record", "enum", "array", "map", "fixed"].contains(&simple) {
        format!(
            "Give the {simple} an object of its own: \"type\": {{\"type\": \"{simple}\", ...}}."
        )
    } else {
        format!(
            "Use null, boolean, int, long, float, double, bytes or string, or define {} here, or \
             add a reference to the schema that does.",
            quote(name.full())
        )
    };
    format!("Unknown type {}. {advice}", quote(simple))
}

enum Slot {
    Defined(Type),
    /// Named at `offset`, and not yet defined.
    Awaited {
        name: Name,
        offset: usize,
    },
}

struct Parser<'a> {
    text: &'a str,
    reading: Reading,
    is_in_import: bool,
    slots: Vec<Slot>,
    names: HashMap<String, TypeId>,
    notes: HashMap<TypeId, Notes>,
    defaults: Vec<(&'a str, TypeId, &'a Value<'a>)>,
    depth: usize,
    expansion: Expansion,
}

impl<'a> Parser<'a> {
    fn error(&self, at: &impl Ranged, message: impl Into<String>) -> SchemaError {
        SchemaError::at(self.text, at.start(), message)
    }

    fn place(&self, object: &Object<'_>) -> Option<usize> {
        (!self.is_in_import).then(|| object.start())
    }

    fn add(&mut self, slot: Slot) -> TypeId {
        self.slots.push(slot);
        TypeId(self.slots.len() - 1)
    }

    fn defined(&self, id: TypeId) -> Option<&Type> {
        match &self.slots[id.0] {
            Slot::Defined(ty) => Some(ty),
            Slot::Awaited { .. } => None,
        }
    }

    /// Counts a name that is held in full.
    fn spell_out(&mut self, bytes: usize, at: &impl Ranged) -> Parsed<()> {
        self.expansion.add(bytes).map_err(|message| self.error(at, message))
    }

    /// A type that another holds.
    fn inner_type(&mut self, value: &'a Value<'a>, namespace: &str) -> Parsed<TypeId> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(value, json::TOO_DEEP));
        }
        self.depth += 1;
        self.any_type(value, namespace).inspect(|_| self.depth -= 1)
    }

    fn any_type(&mut self, value: &'a Value<'a>, namespace: &str) -> Parsed<TypeId> {
        match value {
            Value::StringLit(name) => self.by_name(&name.value, namespace, value),
            Value::Array(branches) => {
                let union = self.union(branches, namespace)?;
                Ok(self.add(Slot::Defined(union)))
            }
            Value::Object(object) => self.spelled_out(object, namespace),
            _ => {
                let message = "Expected a type: a name in quotes such as \"null\" or \"string\", \
                               an object, or a list of types.";
                Err(self.error(value, message))
            }
        }
    }

    fn spelled_out(&mut self, object: &'a Object<'a>, namespace: &str) -> Parsed<TypeId> {
        let (kind, at) = self.required_text(object, "type", "A type")?;
        let id = match kind {
            "record" | "error" | "enum" | "fixed" => self.named(kind, object, namespace)?,
            "array" => {
                let items =
                    self.inner_type(self.required(object, "items", "An array")?, namespace)?;
                self.add(Slot::Defined(Type::Array(items)))
            }
            "map" => {
                let values =
                    self.inner_type(self.required(object, "values", "A map")?, namespace)?;
                self.add(Slot::Defined(Type::Map(values)))
            }
            name if name.parse::<Primitive>().is_ok() => self.by_name(name, namespace, at)?,
            // A reference says nothing about the type that it names.
            name => return self.by_name(name, namespace, at),
        };
        let notes = notes::on_type(object);
        if let Some(logical) = &notes.logical {
            check_name(&logical.name).map_err(|message| self.error(object, message))?;
        }
        if notes != Notes::default() {
            self.notes.entry(id).or_insert(notes);
        }
        Ok(id)
    }

    fn by_name(&mut self, written: &str, namespace: &str, at: &Value<'_>) -> Parsed<TypeId> {
        if let Ok(primitive) = written.parse() {
            return Ok(self.add(Slot::Defined(Type::Primitive(primitive))));
        }
        let name = Name::new(written, namespace);
        self.spell_out(name.full().len(), at)?;
        // A bare name also finds a type that has no namespace.
        Ok(match self.names.get(name.full()).or_else(|| self.names.get(written)) {
            Some(&id) => id,
            None => self.reserve(&name, at),
        })
    }

    fn reserve(&mut self, name: &Name, at: &Value<'_>) -> TypeId {
        let id = self.add(Slot::Awaited { name: name.clone(), offset: at.start() });
        self.names.insert(name.full().to_owned(), id);
        id
    }

    fn union(&mut self, array: &'a Array<'a>, namespace: &str) -> Parsed<Type> {
        #[derive(PartialEq, Eq, Hash)]
        enum Branch {
            Unnamed(&'static str),
            Named(TypeId),
        }
        let mut seen = HashSet::default();
        let mut branches = Vec::with_capacity(array.elements.len());
        for element in &array.elements {
            let id = self.inner_type(element, namespace)?;
            let branch = match self.defined(id) {
                Some(Type::Union(_)) => {
                    let message = "A union cannot hold another union. List all its types in one.";
                    return Err(self.error(element, message));
                }
                Some(Type::Primitive(primitive)) => Branch::Unnamed(primitive.into()),
                Some(Type::Array(_)) => Branch::Unnamed("array"),
                Some(Type::Map(_)) => Branch::Unnamed("map"),
                Some(Type::Named(_)) | None => Branch::Named(id),
            };
            if !seen.insert(branch) {
                let message = "This union already has a branch of this type. It may hold one \
                               array, one map and each other type once, whatever its logical type.";
                return Err(self.error(element, message));
            }
            branches.push(id);
        }
        Ok(Type::Union(branches))
    }

    fn named(&mut self, kind: &str, object: &'a Object<'a>, enclosing: &str) -> Parsed<TypeId> {
        let (written, at) = self.required_text(object, "name", "A record, enum or fixed type")?;
        let name = Name::new(written, json::string(object, "namespace").unwrap_or(enclosing));
        name.check(self.reading).map_err(|message| self.error(at, message))?;
        if name.full().parse::<Primitive>().is_ok() {
            return Err(self.error(at, "A type cannot be named after a primitive. Rename it."));
        }
        let id = match self.names.get(name.full()) {
            Some(&id) => id,
            None => self.reserve(&name, at),
        };
        let members = ["aliases", "fields"].map(|key| json::get(object, key)?.as_array());
        let members: usize = members.into_iter().flatten().map(|list| list.elements.len()).sum();
        self.spell_out(name.full().len() * (1 + members), at)?;
        let aliases = self.type_aliases(object, &name)?;
        let shape = match kind {
            "enum" => self.enumeration(object)?,
            "fixed" => self.fixed(object)?,
            _ => self.record(object, name.namespace())?,
        };
        match self.defined(id) {
            None => {
                self.slots[id.0] = Slot::Defined(Type::Named(Box::new(Named {
                    name,
                    aliases,
                    shape,
                    at: self.place(object),
                    name_at: at.start(),
                })));
            }
            Some(Type::Named(first)) if self.same_shape(&first.shape, &shape) => {}
            Some(_) => {
                let message = format!(
                    "{} is defined twice, differently. Rename one, or refer to the first by name.",
                    quote(name.full())
                );
                return Err(self.error(at, message));
            }
        }
        Ok(id)
    }

    fn type_aliases(&self, object: &'a Object<'a>, owner: &Name) -> Parsed<Vec<String>> {
        let full_name = |(alias, at): (&str, &Value<'_>)| {
            let alias = Name::new(alias, owner.namespace());
            if self.reading == Reading::New {
                alias.check(self.reading).map_err(|message| self.error(at, message))?;
            }
            // Java keeps the dot of `.Old` here, after which the alias matches no writer.
            let outside = alias.namespace().is_empty() && !owner.namespace().is_empty();
            Ok(format!("{}{}", if outside { "." } else { "" }, alias.full()))
        };
        self.aliases(object)?.into_iter().map(full_name).collect()
    }

    fn record(&mut self, object: &'a Object<'a>, namespace: &str) -> Parsed<Shape> {
        let mut record = Record::default();
        for value in self.list(self.required(object, "fields", "A record")?, "fields")? {
            let field = self.field(value, namespace)?;
            if record.positions.insert(field.name.clone(), record.fields.len()).is_some() {
                let message = format!("There are two fields {}. Rename one.", quote(&field.name));
                return Err(self.error(value, message));
            }
            record.fields.push(field);
        }
        Ok(Shape::Record(record))
    }

    fn field(&mut self, value: &'a Value<'a>, namespace: &str) -> Parsed<Field> {
        let Value::Object(object) = value else {
            return Err(self.error(value, "A field must be an object with `name` and `type`."));
        };
        let (name, at) = self.required_text(object, "name", "A field")?;
        check_word(name, self.reading).map_err(|message| self.error(at, message))?;
        let ty = self.inner_type(self.required(object, "type", "A field")?, namespace)?;

        if let Some(order) = json::get(object, "order") {
            let written = json::as_str(order).unwrap_or_default().to_lowercase();
            if !["ascending", "descending", "ignore"].contains(&written.as_str()) {
                return Err(self.error(order, "`order` must be ascending, descending or ignore."));
            }
        }
        let default = json::get(object, "default");
        if let (Some(default), Reading::New) = (default, self.reading) {
            self.defaults.push((name, ty, default));
        }
        let mut aliases: Vec<String> =
            self.aliases(object)?.into_iter().map(|(alias, _)| alias.to_owned()).collect();
        aliases.sort_unstable();
        aliases.dedup();
        let (default, notes) = (default.map(text::sorted), notes::on_field(object));
        let (at, name_at) = (self.place(object), at.start());
        Ok(Field { name: name.to_owned(), aliases, ty, default, notes, at, name_at })
    }

    fn enumeration(&self, object: &'a Object<'a>) -> Parsed<Shape> {
        let symbols = self.texts(self.required(object, "symbols", "An enum")?, "symbols")?;
        let mut seen = HashSet::default();
        for &(symbol, at) in &symbols {
            check_word(symbol, self.reading).map_err(|message| self.error(at, message))?;
            if !seen.insert(symbol) {
                return Err(
                    self.error(at, format!("{} is listed twice. Remove one.", quote(symbol)))
                );
            }
        }
        let default = json::get(object, "default").and_then(Value::as_string_lit);
        if let Some(default) = default.filter(|default| !seen.contains(default.value.as_ref())) {
            return Err(self.error(default, "An enum's default must be one of its symbols."));
        }
        Ok(Shape::Enum {
            symbols: symbols.into_iter().map(|(symbol, _)| symbol.to_owned()).collect(),
            default: default.map(|default| default.value.to_string()),
        })
    }

    fn fixed(&self, object: &'a Object<'a>) -> Parsed<Shape> {
        let size = self.required(object, "size", "A fixed type")?;
        match size.as_number_lit().and_then(|number| number.value.parse().ok()) {
            Some(size @ 0..) => Ok(Shape::Fixed { size }),
            _ => Err(self.error(size, "`size` must be a whole number of bytes, without quotes.")),
        }
    }

    /// A name may be defined again, if nothing that shapes its data differs.
    fn same_shape(&self, first: &Shape, second: &Shape) -> bool {
        match (first, second) {
            (Shape::Record(a), Shape::Record(b)) => {
                a.fields.len() == b.fields.len()
                    && a.fields.iter().zip(&b.fields).all(|(a, b)| {
                        a.name == b.name && a.default == b.default && self.same_type(a.ty, b.ty)
                    })
            }
            (Shape::Enum { symbols: a, .. }, Shape::Enum { symbols: b, .. }) => a == b,
            (Shape::Fixed { size: a }, Shape::Fixed { size: b }) => a == b,
            _ => false,
        }
    }

    fn same_type(&self, first: TypeId, second: TypeId) -> bool {
        match (self.defined(first), self.defined(second)) {
            (Some(Type::Primitive(a)), Some(Type::Primitive(b))) => {
                let logical = |id| self.notes.get(&id).and_then(|notes| notes.logical.as_ref());
                a == b && logical(first) == logical(second)
            }
            (Some(Type::Array(a)), Some(Type::Array(b)))
            | (Some(Type::Map(a)), Some(Type::Map(b))) => self.same_type(*a, *b),
            (Some(Type::Union(a)), Some(Type::Union(b))) => {
                a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.same_type(a, b))
            }
            _ => first == second,
        }
    }

    fn required(&self, object: &'a Object<'a>, key: &str, what: &str) -> Parsed<&'a Value<'a>> {
        json::get(object, key).ok_or_else(|| self.error(object, format!("{what} needs `{key}`.")))
    }

    fn required_text(
        &self,
        object: &'a Object<'a>,
        key: &str,
        what: &str,
    ) -> Parsed<(&'a str, &'a Value<'a>)> {
        let value = self.required(object, key, what)?;
        let text = json::as_str(value)
            .ok_or_else(|| self.error(value, format!("Here `{key}` must be a name in quotes.")))?;
        Ok((text, value))
    }

    fn list(&self, value: &'a Value<'a>, key: &str) -> Parsed<&'a [Value<'a>]> {
        match value {
            Value::Array(array) => Ok(&array.elements),
            _ => Err(self.error(value, format!("`{key}` must be a list, in square brackets."))),
        }
    }

    fn texts(&self, value: &'a Value<'a>, key: &str) -> Parsed<Vec<(&'a str, &'a Value<'a>)>> {
        let text = |item: &'a Value<'a>| match json::as_str(item) {
            Some(text) => {
                check_name(text).map(|()| (text, item)).map_err(|why| self.error(item, why))
            }
            None => Err(self.error(item, format!("`{key}` must hold names in quotes."))),
        };
        self.list(value, key)?.iter().map(text).collect()
    }

    fn aliases(&self, object: &'a Object<'a>) -> Parsed<Vec<(&'a str, &'a Value<'a>)>> {
        json::get(object, "aliases").map_or(Ok(Vec::new()), |list| self.texts(list, "aliases"))
    }
}
