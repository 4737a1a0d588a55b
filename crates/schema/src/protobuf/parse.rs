//! From text to descriptors, with `protox`. An import is looked for in memory and nowhere else.

use miette::Diagnostic;
use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::{Compiler, Error};

use super::model::{Model, ROOT};
use super::{common_types, text};
use crate::error::shorten;
use crate::{Import, SchemaError};

/// An option's value is read by recursion.
const MAX_DEPTH: usize = 40;

struct Files(Vec<Import>);

impl FileResolver for Files {
    fn open_file(&self, name: &str) -> Result<File, Error> {
        let given = self.0.iter().find(|file| file.name == name).map(|file| file.text.clone());
        match given.or_else(|| common_types::source(name)) {
            Some(text) => File::from_source(name, &text),
            None => GoogleFileResolver::new().open_file(name),
        }
    }
}

pub fn parse(source: &str, imports: &[Import]) -> Result<Model, SchemaError> {
    let own = Import { name: ROOT.to_owned(), text: source.to_owned() };
    let files: Vec<Import> = std::iter::once(own).chain(imports.iter().cloned()).collect();
    if files.iter().any(|file| text::depth(&file.text) > MAX_DEPTH) {
        return Err(SchemaError::whole(
            "The schema is nested too deeply. The limit is 31 messages inside one another. \
             Flatten it.",
        ));
    }
    let mut compiler = Compiler::with_file_resolver(Files(files));
    if let Err(error) = compiler.include_source_info(true).open_file(ROOT) {
        return Err(match imports.iter().find(|import| error.file() == Some(&import.name)) {
            Some(import) => import.blame(explain(&import.text, &error)),
            None => explain(source, &error),
        });
    }
    let model =
        compiler.descriptor_pool().get_file_by_name(ROOT).map(|file| Model::new(file, source));
    model
        .filter(|model| model.file.messages().len() + model.file.enums().len() > 0)
        .ok_or_else(|| SchemaError::whole("The schema defines nothing. Give it a `message`."))
}

fn explain(source: &str, error: &Error) -> SchemaError {
    let sentence = |words: String| {
        let words = shorten(&words.replace('\'', "`"));
        let rest = words.ceil_char_boundary(1);
        format!("{}{}.", words[..rest].to_uppercase(), &words[rest..])
    };
    let offset = error.labels().and_then(Iterator::last).map(|label| label.offset());
    let odd = offset
        .and_then(|offset| source.get(offset..)?.chars().next())
        .filter(|c| !c.is_ascii_graphic() && !c.is_ascii_whitespace());
    let advice = match odd {
        Some(odd) => Some(format!("Remove the character U+{:04X}.", u32::from(odd))),
        None if offset
            .and_then(|offset| source.get(offset..))
            .is_some_and(|rest| rest.starts_with("edition")) =>
        {
            return SchemaError::at(
                source,
                offset.unwrap_or(0),
                "Protobuf editions are not supported. Use `syntax = \"proto3\";`.",
            );
        }
        None if error.is_file_not_found() => {
            Some("Add a reference with that name. No file is ever read.".to_owned())
        }
        None => error.help().map(|help| sentence(help.to_string())),
    };
    let message = [Some(sentence(error.to_string())), advice]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    match offset {
        Some(offset) => SchemaError::at(source, offset, message),
        None => SchemaError::whole(message),
    }
}
