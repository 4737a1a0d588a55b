use super::model::{Model, Named, Primitive, Shape, Type};
use crate::edit::Action;
use crate::error::quote;
use crate::{Advice, Edit};

pub fn advice(model: &Model) -> Vec<Advice> {
    let own = model.types.iter().filter_map(|ty| match ty {
        Type::Named(named) if named.at.is_some() => Some(named),
        _ => None,
    });
    own.flat_map(|named| on_type(model, named)).take(crate::advice::MOST).collect()
}

fn on_type(model: &Model, named: &Named) -> Vec<Advice> {
    match &named.shape {
        Shape::Record(record) => {
            let is_null = |&id| model[id].primitive() == Some(Primitive::Null);
            let nullable = record.fields.iter().filter(|field| {
                field.default.is_none() && model.branches(&field.ty).iter().any(is_null)
            });
            let advice = nullable.map(|field| Advice {
                text: format!(
                    "{} can be null and has no default, so it is still required, and cannot be \
                     removed safely.",
                    quote(&field.name)
                ),
                edit: model.default_to_null(field),
            });
            advice.collect()
        }
        Shape::Enum { symbols, default: None } => {
            let is_catch_all = |symbol: &&String| {
                let symbol = symbol.to_uppercase();
                ["UNKNOWN", "UNSPECIFIED", "OTHER"]
                    .contains(&symbol.rsplit('_').next().unwrap_or_default())
            };
            let edit = (symbols.iter().find(is_catch_all)).and_then(|symbol| {
                Edit::new(named.at, Action::Set("default", format!("\"{symbol}\"")))
            });
            let text = format!(
                "The enum {} has no `default`, so adding a value later breaks its readers. Give \
                 it \
                 one, such as `UNKNOWN`.",
                quote(named.name.simple())
            );
            vec![Advice { text, edit }]
        }
        _ => Vec::new(),
    }
}
