//! A descriptor names each type in full, and an author only as far as is needed.

use foldhash::HashSet;
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
};

use crate::limits::Expansion;

/// A type's name that started with one of these would be read as something else.
const KEYWORDS: &str = "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 \
    sfixed32 sfixed64 bool string bytes map group message enum oneof option optional required \
    repeated reserved extend extensions export local";

/// Names stay in full from where the work passes its limit.
pub fn shorten_names(file: &mut FileDescriptorProto) {
    let package = match file.package() {
        "" => String::new(),
        name => format!(".{name}"),
    };
    let mut names = Names { known: HashSet::default(), work: Expansion::default(), package };
    let _ = names.file(file);
}

struct Names {
    /// All that could hide a type, each in full with its leading dot.
    known: HashSet<String>,
    package: String,
    work: Expansion,
}

type Done<T = ()> = Result<T, String>;

/// `name`, and each scope around it. The outermost is empty.
fn outward(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0))
}

impl Names {
    fn file(&mut self, file: &mut FileDescriptorProto) -> Done {
        let package = self.package.clone();
        self.note(&package)?;
        self.note_scope(&package, &file.message_type, &file.enum_type, &file.extension)?;
        for service in &file.service {
            self.note(&format!("{package}.{}", service.name()))?;
        }
        file.message_type.iter_mut().try_for_each(|each| self.shorten_in(&package, each))?;
        file.extension.iter_mut().try_for_each(|field| self.shorten(&package, field))
    }

    fn note(&mut self, name: &str) -> Done {
        for name in outward(name) {
            self.work.add(name.len())?;
            if !self.known.insert(name.to_owned()) {
                break;
            }
        }
        Ok(())
    }

    fn note_scope<'a>(
        &mut self,
        scope: &str,
        messages: &[DescriptorProto],
        enums: &[EnumDescriptorProto],
        fields: impl IntoIterator<Item = &'a FieldDescriptorProto>,
    ) -> Done {
        for field in fields {
            self.note(&format!("{scope}.{}", field.name()))?;
            self.note(field.type_name())?;
        }
        for symbols in enums {
            let mut names = symbols.value.iter().map(|value| value.name()).chain([symbols.name()]);
            names.try_for_each(|name| self.note(&format!("{scope}.{name}")))?;
        }
        for message in messages {
            let scope = format!("{scope}.{}", message.name());
            self.note(&scope)?;
            for oneof in &message.oneof_decl {
                self.note(&format!("{scope}.{}", oneof.name()))?;
            }
            let fields: Vec<_> = message.field.iter().chain(&message.extension).collect();
            self.note_scope(&scope, &message.nested_type, &message.enum_type, fields)?;
        }
        Ok(())
    }

    fn shorten_in(&mut self, scope: &str, message: &mut DescriptorProto) -> Done {
        let scope = format!("{scope}.{}", message.name());
        for field in message.field.iter_mut().chain(&mut message.extension) {
            self.shorten(&scope, field)?;
        }
        message.nested_type.iter_mut().try_for_each(|nested| self.shorten_in(&scope, nested))
    }

    fn shorten(&mut self, scope: &str, field: &mut FieldDescriptorProto) -> Done {
        let full = field.type_name();
        for (depth, start) in outward(scope).enumerate() {
            self.work.add(start.len())?;
            // People name a type of another package with all of that package.
            let is_usual = start.len() >= self.package.len() || start.is_empty();
            let short = full.strip_prefix(start).and_then(|rest| rest.strip_prefix('.'));
            let Some(short) = short.filter(|_| is_usual) else { continue };
            let first = short.split('.').next().unwrap_or(short);
            self.work.add(depth * (scope.len() + first.len()))?;
            let is_hidden = KEYWORDS.split(' ').any(|word| word == first)
                || (outward(scope).take(depth))
                    .any(|inner| self.known.contains(&format!("{inner}.{first}")));
            if !is_hidden {
                field.type_name = Some(short.to_owned());
                break;
            }
        }
        Ok(())
    }
}
