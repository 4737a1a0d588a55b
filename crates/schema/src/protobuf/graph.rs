use foldhash::HashMap;
use prost_reflect::prost_types::FieldDescriptorProto;
use prost_reflect::{EnumDescriptor, FileDescriptor, Kind as Value, MessageDescriptor};

use super::adapt::tag;
use super::model::{Model, is_own, local_name};
use super::options::{self, Meta};
use crate::graph::{Edge, Graph, Kind, Node, ROOT, digest};
use crate::path::join;

pub fn graph(model: &Model) -> Graph {
    let pool = model.file.parent_pool();
    // A reference may be named like a built-in file, and then say more than that does.
    let is_listed = |file: FileDescriptor| !model.is_built_in(&file);
    let messages: Vec<_> = (pool.all_messages())
        .filter(|message| is_listed(message.parent_file()) && !message.is_map_entry())
        .collect();
    let enums: Vec<_> = pool.all_enums().filter(|each| is_listed(each.parent_file())).collect();
    let mut builder = Builder { model, graph: Graph::new(), types: HashMap::default() };
    for message in &messages {
        let node =
            builder.node(Kind::Type, message.full_name(), &message.parent_file(), message.path());
        builder.named(Node { is_record: true, ..node });
    }
    enums.iter().for_each(|symbols| builder.enumeration(symbols));
    messages.iter().for_each(|message| builder.fields(message));

    let Builder { mut graph, types, .. } = builder;
    let first = model.file.messages().next().and_then(|first| types.get(first.full_name()));
    first.into_iter().for_each(|&first| graph.link(ROOT, "", first));
    // A file without a message of its own stands for those that it imports.
    for to in ROOT + 1..=types.len() {
        if graph.nodes[to].is_own || first.is_none() {
            let step = local_name(&graph.nodes[to].full_name, &model.file).to_owned();
            graph.name_row("", &step, to);
            graph.spare.push(Edge { step, to });
        }
    }
    graph
}

struct Builder<'a> {
    model: &'a Model,
    graph: Graph,
    /// By their full names.
    types: HashMap<String, usize>,
}

impl Builder<'_> {
    fn node(&self, kind: Kind, full_name: &str, file: &FileDescriptor, path: &[i32]) -> Node {
        let (all, comment) = (self.model.options(file, path), self.model.comment(file, path));
        let with = |meta| all.iter().filter(move |(name, _)| Meta::of(name) == meta);
        let docs: Vec<&str> = with(Some(Meta::Doc)).map(|(_, doc)| &**doc).chain(comment).collect();
        Node {
            kind,
            name: full_name.rsplit('.').next().unwrap_or_default().to_owned(),
            full_name: full_name.to_owned(),
            key: digest((kind, full_name)),
            is_own: is_own(file),
            at: self.model.name_offset(file, path),
            digest: digest((full_name, with(None).collect::<Vec<_>>())),
            doc: digest(&docs),
            has_doc: docs.iter().any(|doc| !doc.is_empty()),
            tags: with(Some(Meta::Tags)).flat_map(|(_, tags)| options::strings(tags)).collect(),
            is_deprecated: options::is_deprecated(all),
            ..Node::default()
        }
    }

    fn named(&mut self, node: Node) {
        self.types.insert(node.full_name.clone(), self.graph.add(node));
    }

    fn enumeration(&mut self, symbols: &EnumDescriptor) {
        let file = symbols.parent_file();
        let mut node = self.node(Kind::Type, symbols.full_name(), &file, symbols.path());
        for (index, value) in (0..).zip(&symbols.enum_descriptor_proto().value) {
            let path = [symbols.path(), &[tag::MEMBER, index]].concat();
            let own = self.node(Kind::Unnamed, value.name(), &file, &path);
            node.digest = digest((node.digest, own.digest, value.number()));
            node.tags.extend(own.tags);
            node.values.push((own.name, own.is_deprecated));
        }
        self.named(node);
    }

    fn fields(&mut self, message: &MessageDescriptor) {
        let file = message.parent_file();
        for field in message.fields() {
            let mut node = self.node(Kind::Field, field.full_name(), &file, field.path());
            let oneof = field.containing_oneof().map(|oneof| oneof.name().to_owned());
            node.digest =
                digest((node.digest, oneof, field.json_name(), self.model.default_of(&field)));
            self.field(
                message,
                node,
                field.field_descriptor_proto(),
                field.kind(),
                field.is_list(),
            );
        }
        for field in message.extensions() {
            let node =
                self.node(Kind::Field, field.full_name(), &field.parent_file(), field.path());
            self.field(
                message,
                node,
                field.field_descriptor_proto(),
                field.kind(),
                field.is_list(),
            );
        }
    }

    fn field(
        &mut self,
        owner: &MessageDescriptor,
        mut node: Node,
        field: &FieldDescriptorProto,
        kind: Value,
        is_list: bool,
    ) {
        let (step, key, value) = match kind {
            Value::Message(entry) if entry.is_map_entry() => {
                let key = entry.map_entry_key_field().field_descriptor_proto().r#type;
                ("{}", key, entry.map_entry_value_field().kind())
            }
            other => (if is_list { "[]" } else { "" }, None, other),
        };
        let ty = match &value {
            Value::Message(message) => message.full_name().to_owned(),
            Value::Enum(symbols) => symbols.full_name().to_owned(),
            scalar => format!("{scalar:?}"),
        };
        let label = (field.label(), field.proto3_optional(), field.r#type());
        node.digest = digest((node.digest, field.number(), label, key, &ty));
        node.aliases = vec![field.number().to_string()];
        node.likeness = digest(field.number());
        let is_scalar = value.as_message().is_none() && value.as_enum().is_none();
        if let Some(&to) = self.types.get(&ty).filter(|_| !is_scalar) {
            node.is_deprecated |= self.graph.nodes[to].is_deprecated;
            node.edges.push(Edge { step: step.to_owned(), to });
        }
        let index = self.graph.add(node);
        self.graph.name_row(owner.full_name(), field.name(), index);
        self.graph.link(self.types[owner.full_name()], join("", field.name()), index);
    }
}
