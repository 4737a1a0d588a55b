use foldhash::HashMap;

use super::model::{Field, Model, Named, Notes, Shape, Type, TypeId};
use crate::graph::{Edge, Graph, Kind, Node, ROOT, digest};
use crate::path::join;

pub fn is_marked(model: &Model) -> bool {
    let fields = model.types.iter().flat_map(|ty| match ty {
        Type::Named(named) => fields(named),
        _ => &[],
    });
    let mut notes = model.notes.values().chain(fields.map(|field| &field.notes));
    notes.any(|notes| notes.is_deprecated || !notes.tags.is_empty())
}

fn fields(named: &Named) -> &[Field] {
    match &named.shape {
        Shape::Record(record) => &record.fields,
        Shape::Enum { .. } | Shape::Fixed { .. } => &[],
    }
}

pub fn graph(model: &Model) -> Graph {
    let named = || {
        model.types.iter().enumerate().filter_map(|(id, ty)| match ty {
            Type::Named(named) => Some((TypeId(id), named)),
            _ => None,
        })
    };
    let mut builder = Builder { model, graph: Graph::new(), nodes: HashMap::default() };
    for (id, named) in named() {
        builder.named(id, named);
    }
    for (id, named) in named() {
        fields(named).iter().for_each(|field| builder.field(id, named, field));
    }
    let mut root = Node::default();
    builder.hold(&mut root, "", model.root, true);
    builder.graph.nodes[ROOT] = Node { is_deprecated: false, ..root };
    builder.graph
}

fn node(notes: &Notes) -> Node {
    let logical = notes.logical.as_ref().map(|each| (&each.name, each.precision, each.scale));
    Node {
        digest: digest((&notes.properties, &notes.deprecated, logical)),
        doc: digest(&notes.doc),
        has_doc: notes.doc.as_ref().is_some_and(|doc| !doc.trim().is_empty()),
        tags: notes.tags.clone(),
        is_deprecated: notes.is_deprecated,
        ..Node::default()
    }
}

struct Builder<'a> {
    model: &'a Model,
    graph: Graph,
    /// Of the named types.
    nodes: HashMap<TypeId, usize>,
}

impl Builder<'_> {
    fn named(&mut self, id: TypeId, named: &Named) {
        let (notes, full_name) = (node(self.model.notes_on(id)), named.name.full());
        let shape = match &named.shape {
            Shape::Record(_) => 0,
            Shape::Enum { symbols, default } => digest((symbols, default)),
            Shape::Fixed { size } => digest(size),
        };
        let index = self.graph.add(Node {
            kind: Kind::Type,
            name: named.name.simple().to_owned(),
            full_name: full_name.to_owned(),
            key: digest(full_name),
            is_own: named.at.is_some(),
            at: named.at.map(|_| named.name_at),
            digest: digest((notes.digest, full_name, &named.aliases, shape)),
            is_record: matches!(named.shape, Shape::Record(_)),
            ..notes
        });
        self.graph.name_row("", named.name.simple(), index);
        self.nodes.insert(id, index);
    }

    fn field(&mut self, owner: TypeId, record: &Named, field: &Field) {
        let (notes, record) = (node(&field.notes), record.name.full());
        let key = digest((record, &field.name));
        let mut node = Node {
            kind: Kind::Field,
            name: field.name.clone(),
            full_name: format!("{record}.{}", field.name),
            key,
            is_own: field.at.is_some(),
            at: field.at.map(|_| field.name_at),
            digest: digest((notes.digest, key, &field.default, &field.aliases)),
            aliases: field.aliases.clone(),
            likeness: digest((self.model.describe(field.ty), notes.doc)),
            ..notes
        };
        self.hold(&mut node, "", field.ty, true);
        let index = self.graph.add(node);
        self.graph.name_row(record, &field.name, index);
        self.graph.link(self.nodes[&owner], &field.name, index);
    }

    /// Adds to `holder` what the type at `path` inside it says. `is_only` is false in a union that
    /// has other types besides `null`.
    fn hold(&self, holder: &mut Node, path: &str, id: TypeId, is_only: bool) {
        let ty = &self.model[id];
        if let Some(&to) = self.nodes.get(&id) {
            let held = &self.graph.nodes[to];
            holder.digest = digest((holder.digest, held.key));
            holder.is_deprecated |= is_only && held.is_deprecated;
            holder.has_doc |= is_only && held.has_doc;
            return holder.edges.push(Edge { step: path.to_owned(), to });
        }
        let notes = node(self.model.notes_on(id));
        let width = self.model.branches(&id).len();
        holder.digest = digest((holder.digest, ty.word(), width, notes.digest));
        holder.doc = digest((holder.doc, notes.doc));
        holder.has_doc |= notes.has_doc;
        holder.is_deprecated |= notes.is_deprecated;
        holder.tags.extend(notes.tags);
        match ty {
            Type::Array(items) => self.hold(holder, &join(path, "[]"), *items, is_only),
            Type::Map(values) => self.hold(holder, &join(path, "{}"), *values, is_only),
            Type::Union(branches) => {
                let is_choice =
                    branches.iter().filter(|id| self.nodes.contains_key(id)).count() > 1;
                let others = branches.iter().filter(|&&id| self.model[id].word() != "null").count();
                for &branch in branches {
                    let name = self.nodes.get(&branch).filter(|_| is_choice);
                    let path = join(path, name.map_or("", |&node| &self.graph.nodes[node].name));
                    self.hold(holder, &path, branch, is_only && others == 1);
                }
            }
            Type::Primitive(_) | Type::Named(_) => {}
        }
    }
}
