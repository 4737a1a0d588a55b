//! A descriptor's options, as text.

use std::sync::LazyLock;

use prost_reflect::prost_types::FileDescriptorProto;
use prost_reflect::{DescriptorPool, DynamicMessage, Value};
use protox::file::File;

use super::common_types;
use super::descriptor::string;

pub const META: &str = "confluent/meta.proto";

/// `descriptor.proto` with Confluent's options, so that these are printed by name.
pub static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let mut pool = DescriptorPool::global();
    let meta = common_types::source(META).and_then(|text| File::from_source(META, &text).ok());
    // Without it they would be printed by number.
    let _ = pool.add_file_descriptor_protos(meta.map(FileDescriptorProto::from));
    pool
});

/// Each option as `name = value`, with the fields of a message under dotted names.
pub fn leaves(prefix: &str, message: &DynamicMessage, found: &mut Vec<String>) {
    let own = message.fields().map(|(field, value)| (field.name().to_owned(), field.kind(), value));
    let custom = (message.extensions())
        .map(|(field, value)| (format!("({})", field.full_name()), field.kind(), value));
    for (name, kind, value) in own.chain(custom) {
        if let Value::Map(entries) = value {
            let texts = entries.iter().filter_map(|(key, each)| key.as_str().zip(each.as_str()));
            for (key, value) in texts.collect::<std::collections::BTreeMap<_, _>>() {
                let [key, value] = [key, value].map(string);
                found.push(format!("{prefix}{name} = {{ key: {key} value: {value} }}"));
            }
            continue;
        }
        let is_list = value.as_list().is_some();
        for value in value.as_list().unwrap_or(std::slice::from_ref(value)) {
            let text = match value {
                // A dotted name cannot say where one message of a list ends.
                Value::Message(inner) if is_list => format!("{{ {inner} }}"),
                Value::Message(inner) => {
                    leaves(&format!("{prefix}{name}."), inner, found);
                    continue;
                }
                Value::String(text) => string(text),
                Value::EnumNumber(number) => {
                    (kind.as_enum().and_then(|all| all.get_value(*number)))
                        .map_or(number.to_string(), |symbol| symbol.name().to_owned())
                }
                other => other.to_string(),
            };
            found.push(format!("{prefix}{name} = {text}"));
        }
    }
    // The file that names it is not at hand. Its bytes still show a change.
    for unknown in message.unknown_fields() {
        let mut bytes = Vec::new();
        unknown.encode(&mut bytes);
        found.push(format!("{prefix}(option_{}) = {}", unknown.number(), string(bytes)));
    }
}
