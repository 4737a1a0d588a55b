//! A schema's text together with the texts that it refers to.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::quote;
use crate::{Format, Reading, Schema, SchemaError, text};

/// How many schemas one may refer to, directly or through others.
pub const MAX_IMPORTS: usize = 50;

/// A schema that another refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Import {
    /// An Avro type's full name, the target of a `$ref`, or the path in an `import`.
    pub name: String,
    pub text: String,
}

impl Import {
    /// A position in it would be taken for one in the schema that refers to it.
    pub(crate) fn blame(&self, error: SchemaError) -> SchemaError {
        SchemaError::whole(format!("The reference {} is invalid. {error}", quote(&self.name)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub format: Format,
    pub text: String,
    /// Also those that it refers to through others, each after what it needs.
    pub imports: Vec<Import>,
}

impl Source {
    pub fn parse(&self, reading: Reading) -> Result<Schema, SchemaError> {
        if self.imports.len() > MAX_IMPORTS {
            return Err(SchemaError::whole(format!(
                "A schema can refer to {MAX_IMPORTS} others at most. Merge some of them."
            )));
        }
        Schema::parse_with(self.format, &self.text, &self.imports, reading)
    }

    pub fn fingerprint(&self) -> String {
        Self::fingerprint_of(&self.text, &self.imports)
    }

    /// Equal for the same content: references count by what they hold, not by their numbers.
    pub fn fingerprint_of(text: &str, imports: &[Import]) -> String {
        let mut parts: Vec<String> = (imports.iter())
            .map(|import| format!("{:?}{}", import.name, text::fingerprint(&import.text)))
            .collect();
        parts.sort_unstable();
        match text::fingerprint(text) {
            own if parts.is_empty() => own,
            own => hex::encode(Sha256::digest(own + &parts.concat())),
        }
    }
}
