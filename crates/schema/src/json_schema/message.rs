//! Tests JSON against a schema with the `jsonschema` crate.

use foldhash::HashMap;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::paths::LocationSegment;
use jsonschema::{JsonType, PatternOptions, ValidationError};
use serde_json::Value;

use super::model::{Model, NodeId, Shape};
use super::parse::{BASE, Documents};
use crate::SchemaError;
use crate::error::shorten;
use crate::message::{Fault, MAX_FAULTS, describe};
use crate::path::join;

const MAX_WORK: u64 = 2_000_000;
const MAX_DEPTH: usize = 300;

pub fn test(model: &Model, messages: &[Value]) -> Result<Vec<Vec<Fault>>, SchemaError> {
    let mut work = Work { model, known: HashMap::default() };
    if work.sum(messages.iter().map(|message| (model.root, message)), 0).is_none() {
        return Err(SchemaError::whole(
            "This is too much work to test. Try a smaller message, or a schema with fewer \
             choices inside choices.",
        ));
    }
    let Documents { root, draft, imports } = &model.documents;
    let validator = jsonschema::options()
        .with_draft(*draft)
        .with_base_uri(BASE)
        .with_retriever(imports.clone())
        .with_pattern_options(
            PatternOptions::fancy_regex().backtrack_limit(20_000).size_limit(1 << 20),
        )
        .should_validate_formats(true)
        .build(root)
        .map_err(|error| {
            SchemaError::whole(format!(
                "The schema cannot test messages: {}.",
                shorten(&error.to_string())
            ))
        })?;
    let test = |message| {
        validator.iter_errors(message).flat_map(|error| faults(&error)).take(MAX_FAULTS).collect()
    };
    Ok(messages.iter().map(test).collect())
}

/// The validator tries every branch at every level and cannot be stopped, so a small schema can
/// keep it busy for ever. This counts beforehand how many checks it could make.
struct Work<'a> {
    model: &'a Model,
    known: HashMap<(NodeId, usize), u64>,
}

impl Work<'_> {
    fn sum<'v>(
        &mut self,
        mut checks: impl Iterator<Item = (NodeId, &'v Value)>,
        depth: usize,
    ) -> Option<u64> {
        checks.try_fold(1, |sum, (id, value)| {
            Some(sum + self.of(id, value, depth + 1)?).filter(|&sum| sum <= MAX_WORK)
        })
    }

    fn of(&mut self, id: NodeId, value: &Value, depth: usize) -> Option<u64> {
        let key = (id, std::ptr::from_ref(value).addr());
        if let Some(&known) = self.known.get(&key) {
            return Some(known);
        }
        if depth > MAX_DEPTH {
            return None;
        }
        let (mut here, mut inside) = (Vec::new(), Vec::new());
        match &self.model[id].shape {
            Shape::Nothing => {}
            // A list of types is one check to the validator.
            Shape::Choice { branches, .. }
                if branches.iter().all(|&each| self.model[each].digest.is_none()) =>
            {
                here.extend(branches.first())
            }
            Shape::All(parts) | Shape::Choice { branches: parts, .. } => here.extend(parts),
            Shape::Rules(_, rules) => {
                let mut for_each = Vec::new();
                for (keyword, each) in &rules.unanalysed {
                    let looks_inside = ["contains", "propertyNames"].contains(&keyword.as_str());
                    if looks_inside || keyword.starts_with("unevaluated") {
                        &mut for_each
                    } else {
                        &mut here
                    }
                    .extend(&each.parts);
                }
                here.extend(rules.not);
                for (name, inner) in value.as_object().into_iter().flatten() {
                    let matching =
                        rules.patterns.iter().filter(|each| each.matches(name) != Some(false));
                    let own = rules.by_name.get(name).copied().or(rules.others);
                    inside.extend(
                        matching
                            .map(|each| each.schema)
                            .chain(own)
                            .chain(for_each.clone())
                            .map(|id| (id, inner)),
                    );
                    if inside.len().max(rules.patterns.len() * value.as_object()?.len()) as u64
                        > MAX_WORK
                    {
                        return None;
                    }
                }
                for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
                    let own = rules.positions.get(index).copied().or(rules.items);
                    inside.extend(own.into_iter().chain(for_each.clone()).map(|id| (id, inner)));
                }
            }
        }
        let work = self.sum(here.into_iter().map(|id| (id, value)).chain(inside), depth)?;
        if work > 1 {
            self.known.insert(key, work);
        }
        Some(work)
    }
}

fn faults(error: &ValidationError<'_>) -> Vec<Fault> {
    let path = error.instance_path().iter().fold(String::new(), |path, step| match step {
        LocationSegment::Property(name) => join(&path, &name),
        LocationSegment::Index(index) => join(&path, &format!("[{index}]")),
    });
    let value = error.instance().as_ref();
    let expected = match error.kind() {
        Kind::Required { property } => {
            return vec![Fault::new(
                &join(&path, property.as_str().unwrap_or_default()),
                "this required property",
                "nothing",
            )];
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let fault = |name: &String| {
                Fault::new(&join(&path, name), "no such property", describe(&value[name]))
            };
            return unexpected.iter().take(MAX_FAULTS).map(fault).collect();
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            // The closest branch is one whose type fits, with the fewest faults.
            let is_of_the_type = |branch: &&Vec<ValidationError<'_>>| {
                !branch.iter().any(|each| {
                    matches!(each.kind(), Kind::Type { .. })
                        && each.instance_path() == error.instance_path()
                })
            };
            if let Some(closest) =
                context.iter().filter(is_of_the_type).min_by_key(|branch| branch.len())
            {
                return closest.iter().flat_map(faults).take(MAX_FAULTS).collect();
            }
            let types = context.iter().take(10).filter_map(|branch| faults(branch.first()?).pop());
            types.map(|fault| fault.expected).collect::<Vec<_>>().join(" or ")
        }
        Kind::Type { kind: TypeKind::Single(ty) } => ty.to_string(),
        Kind::Type { kind: TypeKind::Multiple(types) } => {
            types.iter().map(JsonType::as_str).collect::<Vec<_>>().join(" or ")
        }
        Kind::Enum { options } => format!("one of {options}"),
        Kind::Constant { expected_value } => expected_value.to_string(),
        Kind::Minimum { limit } => format!("at least {limit}"),
        Kind::Maximum { limit } => format!("at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("a length of at least {limit}"),
        Kind::MaxLength { limit } => format!("a length of at most {limit}"),
        Kind::MinItems { limit } | Kind::MinProperties { limit } => {
            format!("at least {limit} in it")
        }
        Kind::MaxItems { limit } | Kind::MaxProperties { limit } => {
            format!("at most {limit} in it")
        }
        Kind::Pattern { pattern } => format!("text that matches {pattern}"),
        Kind::Format { format } => format!("the format {format}"),
        Kind::OneOfMultipleValid { .. } => {
            "a value that fits only one branch of `oneOf`".to_owned()
        }
        Kind::FalseSchema => "nothing".to_owned(),
        other => format!("a value that passes `{}`", other.keyword()),
    };
    vec![Fault::new(&path, expected, describe(value))]
}
