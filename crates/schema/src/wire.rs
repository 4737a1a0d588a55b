//! Schemas as serializers send and fetch them, which is seldom as their authors wrote them.

use crate::{Format, Model, Reading, SchemaError, Source, avro, intake, protobuf, text};

/// A key that is equal for schemas that mean the same to a serializer, such as a `.proto` file and
/// its descriptor. Data, names, defaults and tags count, and so do docs outside Protobuf's comments.
pub fn meaning(source: &Source) -> Result<String, SchemaError> {
    let fingerprint = match source.parse(Reading::Stored)?.0 {
        Model::Avro(_) => text::fingerprint(&avro::meaning(&source.text, &source.imports)?),
        Model::Json(_) => source.fingerprint(),
        Model::Protobuf(model) => protobuf::meaning(&model),
    };
    Ok(format!("{}:{fingerprint}", source.format))
}

/// A descriptor as a `.proto` file with the same [`meaning`], and any other text as it is.
pub fn source_text(format: Format, text: &str) -> Result<String, SchemaError> {
    intake::check_size(text)?;
    match (format == Format::Protobuf).then(|| protobuf::as_source(text)).flatten() {
        Some(printed) => printed.and_then(|printed| intake::check_size(&printed).map(|()| printed)),
        None => Ok(text.to_owned()),
    }
}

/// The `FileDescriptorProto` of a file called `name`, in base64, as `format=serialized` answers.
pub fn serialized(source: &Source, name: &str) -> Result<String, SchemaError> {
    match source.parse(Reading::Stored)?.0 {
        Model::Protobuf(model) => protobuf::serialized(&model, &source.text, name),
        Model::Avro(_) | Model::Json(_) => {
            Err(SchemaError::whole("Only Protobuf has a serialized form. Ask for the text."))
        }
    }
}
