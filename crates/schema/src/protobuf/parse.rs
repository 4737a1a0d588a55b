//! From text to descriptors: `protox` parses each file, and `prost-reflect` links them. An import
//! is looked for in memory and nowhere else.

use std::collections::BTreeSet;
use std::fmt::Display;

use foldhash::{HashMap, HashSet};
use miette::Diagnostic;
use prost_reflect::prost_types::FileDescriptorProto;
use prost_reflect::{DescriptorPool, Kind};
use protox::file::{File, FileResolver, GoogleFileResolver};

use super::adapt::{Adapter, Totals, tag};
use super::model::{Model, Notes, ROOT, is_own};
use super::places::Places;
use super::prepare::prepare;
use super::{common_types, descriptor, text};
use crate::error::{quote, shorten};
use crate::{Import, Reading, SchemaError};

type Parsed<T = ()> = Result<T, SchemaError>;

pub fn parse(source: &str, imports: &[Import], reading: Reading) -> Parsed<Model> {
    if text::tokens(source).all(text::Token::is_comment) {
        return Err(SchemaError::whole("The schema defines nothing. Give it a `message`."));
    }
    let mut linker = Linker { imports, ..Linker::default() };
    linker.source(ROOT, source, reading).map_err(|error| linker.blamed.take().unwrap_or(error))?;
    let file = linker.pool.get_file_by_name(ROOT);
    let model = file.map(|file| Model::new(file, linker.notes));
    model.ok_or_else(|| SchemaError::whole("The schema could not be compiled."))
}

#[derive(Default)]
struct Linker<'a> {
    imports: &'a [Import],
    pool: DescriptorPool,
    notes: HashMap<String, Notes>,
    /// For each linked file, those that it passes on with `import public`, directly or not.
    public: HashMap<String, BTreeSet<String>>,
    /// The files that wait for their imports.
    waiting: Vec<String>,
    totals: Totals,
    /// The first error in a reference, which the files that import it only pass on.
    blamed: Option<SchemaError>,
}

impl Linker<'_> {
    fn source(&mut self, name: &str, source: &str, reading: Reading) -> Parsed {
        if let Some(printed) = descriptor::as_text(source) {
            // A compiler has checked it, and a place in our print of it would mean nothing.
            self.source(name, &printed?, Reading::Stored)
                .map_err(|error| SchemaError::whole(error.message))?;
            let notes = self.notes.entry(name.to_owned()).or_default();
            notes.closing_braces.clear();
            notes.name_offsets.clear();
            return Ok(());
        }
        let prepared = prepare(source, reading, &mut self.totals.statements)?;
        let mut file: FileDescriptorProto = File::from_source(name, &prepared.text)
            .map_err(|error| {
                let offset = error.labels().and_then(Iterator::last).map(|label| label.offset());
                explain(source, offset.map(|offset| prepared.original_offset(offset)), &error)
            })?
            .into();
        let edition = prepared.edition.as_ref().map(|year| format!("edition {year}"));
        // The linker would search all places for each mistake that it finds.
        let places = Places::new(source, prepared, file.source_code_info.take());
        self.link(file, edition, &places, reading)
    }

    fn link(
        &mut self,
        mut file: FileDescriptorProto,
        edition: Option<String>,
        places: &Places<'_>,
        reading: Reading,
    ) -> Parsed {
        let name = file.name().to_owned();
        let syntax = edition.or(file.syntax.clone()).unwrap_or_else(|| "proto2".to_owned());
        let mut adapter = Adapter::new(syntax, reading, &mut self.totals);
        adapter.file(&mut file).map_err(|message| places.error(&adapter.path, message))?;
        let Adapter { mut notes, custom, foreign_types, .. } = adapter;
        let missing = self.resolve_imports(&mut file, places)?;
        // A stored version can do without a file that it takes no type from.
        if let (Some(missing), Reading::New) = (&missing, reading) {
            return Err(missing.clone());
        }
        if reading == Reading::Stored {
            self.import_common_types(&mut file, &foreign_types)?;
        }
        self.pool.add_file_descriptor_proto(file).map_err(|error| {
            let offset = error.path().and_then(|path| places.offset(path));
            missing.unwrap_or_else(|| explain(places.source, offset, &error))
        })?;
        if reading == Reading::New {
            self.check_options(&custom, places)?;
            self.check_defaults(&notes, places)?;
        }
        if name == ROOT {
            places.describe(&mut notes);
            notes.passed_on = self.public.get(ROOT).cloned().unwrap_or_default();
        }
        self.notes.insert(name, notes);
        Ok(())
    }

    /// The linker takes exponential time to follow `import public`, so it is given all that a file
    /// can see. Returns the refusal of the first import that is missing.
    fn resolve_imports(
        &mut self,
        file: &mut FileDescriptorProto,
        places: &Places<'_>,
    ) -> Parsed<Option<SchemaError>> {
        let (mut missing, mut listed) = (None, HashSet::default());
        let is_public: HashSet<i32> = file.public_dependency.drain(..).collect();
        let (mut seen, mut passed_on) = (BTreeSet::new(), BTreeSet::new());
        self.waiting.push(file.name().to_owned());
        for (index, name) in (0..).zip(&file.dependency) {
            let refuse = |why| places.error(&[tag::IMPORT, index], why);
            if self.waiting.contains(name) {
                return Err(refuse(format!("{} imports itself. Break the cycle.", quote(name))));
            }
            if let Some(further) = self.import(name)? {
                let reached = || further.iter().chain([name]).cloned();
                if listed.insert(name) {
                    seen.extend(reached());
                    passed_on.extend(reached().filter(|_| is_public.contains(&index)));
                }
            } else if missing.is_none() {
                missing = Some(refuse(format!(
                    "Import {} not found. Add a reference with that name. No file is ever read.",
                    quote(name)
                )));
            }
        }
        self.waiting.pop();
        self.public.insert(file.name().to_owned(), passed_on);
        (file.dependency, file.weak_dependency) = (seen.into_iter().collect(), Vec::new());
        Ok(missing)
    }

    /// Registries hold files that use a type such as `google.protobuf.Timestamp` without its import.
    fn import_common_types(
        &mut self,
        file: &mut FileDescriptorProto,
        used: &BTreeSet<String>,
    ) -> Parsed {
        for ty in used {
            let Some(usual) = common_types::file_of(ty) else { continue };
            // A reference may define it under another file's name.
            let linked = (self.pool.get_message_by_name(ty).map(|known| known.parent_file()))
                .or_else(|| Some(self.pool.get_enum_by_name(ty)?.parent_file()));
            let name = linked.map_or(usual, |known| known.name().to_owned());
            let is_at_hand = name != file.name() && !self.waiting.contains(&name);
            if is_at_hand && !file.dependency.contains(&name) {
                self.waiting.push(file.name().to_owned());
                file.dependency.extend(self.import(&name)?.map(|_| name));
                self.waiting.pop();
            }
        }
        Ok(())
    }

    /// Links a file once, and gives those that it passes on. `None` if there is no such file.
    fn import(&mut self, name: &str) -> Parsed<Option<&BTreeSet<String>>> {
        if self.public.contains_key(name) {
            return Ok(self.public.get(name));
        }
        if let Some(import) = self.imports.iter().find(|import| import.name == name) {
            self.source(name, &import.text, Reading::Stored)
                .map_err(|error| self.blamed.get_or_insert_with(|| import.blame(error)).clone())?;
            return Ok(self.public.get(name));
        }
        if let Some(source) = common_types::source(name) {
            self.source(name, &source, Reading::Stored)?;
        } else if let Ok(file) = GoogleFileResolver::new().open_file(name) {
            self.link(file.into(), None, &Places::default(), Reading::Stored)?;
        }
        self.notes.get_mut(name).into_iter().for_each(|notes| notes.is_built_in = true);
        Ok(self.public.get(name))
    }

    /// Connect and Debezium use Confluent's options without importing them.
    fn check_options(&self, custom: &[(Vec<i32>, String)], places: &Places<'_>) -> Parsed {
        let known: HashSet<String> =
            self.pool.all_extensions().map(|each| each.name().to_owned()).collect();
        let is_known = |name: &str| {
            name.trim_start_matches('.').starts_with("confluent.")
                || name.rsplit('.').next().is_some_and(|simple| known.contains(simple))
        };
        let Some((path, name)) = custom.iter().find(|(_, name)| !is_known(name)) else {
            return Ok(());
        };
        let why =
            format!("The option {} is not defined. Import the file that has it.", quote(name));
        Err(places.error(path, why))
    }

    fn check_defaults(&self, notes: &Notes, places: &Places<'_>) -> Parsed {
        for message in self.pool.all_messages().filter(|each| is_own(&each.parent_file())) {
            for field in message.fields() {
                let Some(default) = notes.defaults.get(field.path()) else { continue };
                let fits = match field.kind() {
                    Kind::Enum(symbols) => symbols.get_value_by_name(default).is_some(),
                    kind => kind.as_message().is_none(),
                };
                if !fits {
                    let why = format!(
                        "The default {} does not fit the field. Change it.",
                        quote(default)
                    );
                    return Err(places.error(field.path(), why));
                }
            }
        }
        Ok(())
    }
}

fn explain(source: &str, offset: Option<usize>, error: &impl Diagnostic) -> SchemaError {
    let sentence = |words: &dyn Display| {
        let words = shorten(&words.to_string().replace('\'', "`"));
        let rest = words.ceil_char_boundary(1);
        format!("{}{}.", words[..rest].to_uppercase(), &words[rest..])
    };
    let odd = offset
        .and_then(|offset| source.get(offset..)?.chars().next())
        .filter(|c| !c.is_ascii_graphic() && !c.is_ascii_whitespace());
    let advice = match odd {
        Some(odd) => Some(format!("Remove the character U+{:04X}.", u32::from(odd))),
        None => error.help().map(|help| sentence(&help)),
    };
    let message =
        [Some(sentence(error)), advice].into_iter().flatten().collect::<Vec<_>>().join(" ");
    match offset {
        Some(offset) => SchemaError::at(source, offset, message),
        None => SchemaError::whole(message),
    }
}
