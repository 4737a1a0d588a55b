//! The kinds of topic in the benchmark. They differ in format, size and consumers.

use serde_json::{Value, json};

const WORDS: [&str; 12] = [
    "amount", "buyer", "carrier", "discount", "email", "forecast", "grade", "hub", "invoice",
    "journey", "kind", "locale",
];

pub struct Kind {
    pub name: &'static str,
    pub format: &'static str,
    pub description: &'static str,
    /// How many teams have a contract, in each environment.
    pub consumers: usize,
    /// Each version adds one.
    fields: usize,
}

pub const KINDS: [Kind; 5] = [
    Kind {
        name: "orders",
        format: "avro",
        description: "One event for each sale.",
        consumers: 1,
        fields: 11,
    },
    Kind {
        name: "parcels",
        format: "protobuf",
        description: "Where a parcel was last scanned.",
        consumers: 2,
        fields: 20,
    },
    Kind {
        name: "clicks",
        format: "json",
        description: "What visitors open in the web shop.",
        consumers: 1,
        fields: 8,
    },
    Kind {
        name: "invoices",
        format: "avro",
        description: "Issued invoices, with their lines and taxes.",
        consumers: 3,
        fields: 40,
    },
    Kind {
        name: "stock",
        format: "avro",
        description: "Counts from the warehouses, every hour.",
        consumers: 1,
        fields: 16,
    },
];

fn field_name(number: usize) -> String {
    format!("{}_{number}", WORDS[number % WORDS.len()])
}

pub fn avro(fields: usize) -> String {
    let field = |n: usize| {
        let ty = match n % 10 {
            3 => json!({ "type": "array", "items": "long" }),
            6 => json!({ "type": "enum", "name": format!("State{n}"), "symbols": ["NEW", "DONE"] }),
            9 => {
                json!({ "type": "record", "name": format!("Part{n}"), "fields": [{ "name": "id", "type": "long" }] })
            }
            _ => json!("string"),
        };
        json!({ "name": field_name(n), "type": ["null", ty], "default": null, "doc": "A field." })
    };
    json!({ "type": "record", "name": "Event", "fields": Vec::from_iter((0..fields).map(field)) })
        .to_string()
}

pub fn protobuf(message: &str, fields: usize) -> String {
    let field = |n: usize| {
        format!(
            "  // A field.\n  {} {} = {};\n",
            ["string", "int64", "bool"][n % 3],
            field_name(n),
            n + 1
        )
    };
    format!(
        "syntax = \"proto3\";\npackage shop;\nmessage {message} {{\n{}}}\n",
        String::from_iter((0..fields).map(field))
    )
}

fn json_schema(fields: usize) -> String {
    let property = |n| (field_name(n), json!({ "type": "string", "description": "A field." }));
    let properties = Value::from_iter((0..fields).map(property));
    json!({ "type": "object", "properties": properties, "additionalProperties": false }).to_string()
}

impl Kind {
    pub fn schema(&self, version: usize) -> String {
        match self.format {
            "protobuf" => protobuf("Event", self.fields + version),
            "json" => json_schema(self.fields + version),
            _ => avro(self.fields + version),
        }
    }

    /// A closed JSON object is broken by each new property, so its consumers tick fields.
    pub fn contract(&self, version: usize) -> Value {
        match self.format {
            "json" => json!({ "fields": [field_name(0), field_name(1)] }),
            _ => json!(self.schema(version)),
        }
    }
}
