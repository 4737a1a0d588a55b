//! Options, services and extensions, which registries pass over.

use std::collections::{BTreeMap, BTreeSet};

use prost_reflect::FileDescriptor;

use super::Walk;
use crate::ChangeKind;
use crate::change::not_analysed;
use crate::protobuf::model::{Model, is_own, local_name};
use crate::protobuf::options::{Meta, is_deprecated};

const HARMLESS: [&str; 4] =
    ["deprecated", "packed", "allow_alias", "features.repeated_field_encoding"];

/// A descriptor's file, and its path there.
type Place<'a> = (&'a FileDescriptor, &'a [i32]);

fn services_and_extensions(model: &Model) -> BTreeMap<String, String> {
    let name = |full_name: &str| local_name(full_name, &model.file).to_owned();
    let services = model.file.services().map(|service| {
        let methods = service.methods().map(|method| {
            format!(
                "{}({}) {}",
                method.name(),
                name(method.input().full_name()),
                name(method.output().full_name())
            )
        });
        (format!("service {}", service.name()), methods.collect::<Vec<_>>().join(", "))
    });
    let own = model.file.parent_pool().all_extensions().filter(|each| is_own(&each.parent_file()));
    let extensions = own.map(|each| {
        let words = format!(
            "{:?} {:?} = {}",
            each.cardinality(),
            each.field_descriptor_proto().r#type(),
            each.number()
        );
        (
            format!("extension {}", name(each.full_name())),
            words + each.field_descriptor_proto().type_name(),
        )
    });
    services.chain(extensions).collect()
}

impl Walk<'_> {
    pub(super) fn options(&mut self, path: &str, old: Place<'_>, new: Place<'_>) {
        let is_of_the_file = new.1.is_empty();
        let (old, new) = (self.old.options(old.0, old.1), self.new.options(new.0, new.1));
        // Tags and deprecations are compared for all formats at once.
        let is_compared = |name: &str| {
            !is_of_the_file
                && (Meta::of(name) == Some(Meta::Tags)
                    || (name == "deprecated" && is_deprecated(old) != is_deprecated(new)))
        };
        self.passed_over(path, old, new, is_compared);
    }

    pub(super) fn services_and_extensions(&mut self) {
        self.passed_over(
            "",
            &services_and_extensions(self.old),
            &services_and_extensions(self.new),
            |_| false,
        );
    }

    fn passed_over(
        &mut self,
        path: &str,
        old: &BTreeMap<String, String>,
        new: &BTreeMap<String, String>,
        is_compared: impl Fn(&str) -> bool,
    ) {
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let [before, after] = [old, new].map(|all| Some(format!("{name}: {}", all.get(name)?)));
            let (before, after) = (before.as_deref(), after.as_deref());
            self.steps += 1;
            self.read([before, after]);
            if is_compared(name) {
                continue;
            }
            if name.starts_with("(confluent.") && name.ends_with("_meta).doc") {
                let [before, after] = [old, new].map(|all| all.get(name).map(String::as_str));
                self.note(path, ChangeKind::DocChanged, before, after);
            } else if HARMLESS.contains(&name.as_str()) {
                self.note(path, ChangeKind::PropertiesChanged, before, after);
            } else if before != after {
                self.report(path, ChangeKind::NotAnalysed, before, after).meaning =
                    Some(not_analysed(name));
            }
        }
    }
}
