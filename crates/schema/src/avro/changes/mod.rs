//! What differs between two Avro schemas. It walks both at once, pairing what belongs together,
//! and visits a pair of named types once however often they are used.

mod fields;
mod logical;
mod types;

use foldhash::HashSet;

use super::model::{Model, Notes, TypeId};
use super::resolve::resolves;
use crate::change::{Difference, cannot_read, too_complex, unreadable};
use crate::limits::{BYTES_IN_A_STEP, MAX_STEPS, STEPS_IN_A_CHANGE};
use crate::path::join;
use crate::{ChangeKind, Direction, Harm};

/// The resolver has the last word on whether data can flow, and this says where and why not.
pub fn differences(new: &Model, old: &Model, work: &mut usize) -> Vec<Difference> {
    let mut walk = Walk {
        old,
        new,
        found: Vec::new(),
        seen: HashSet::default(),
        moves: HashSet::default(),
        next: Vec::new(),
        steps: 0,
    };
    let mut stack = vec![(String::new(), old.root, new.root)];
    while let Some((path, old, new)) = stack.pop().filter(|_| walk.steps <= MAX_STEPS) {
        walk.types(&path, old, new);
        stack.extend(walk.next.drain(..).rev());
    }
    *work += walk.steps;
    let mut found = walk.found;
    let mut rest = match walk.steps > MAX_STEPS {
        true => too_complex(),
        false => Difference::new("", ChangeKind::Other, None, None),
    };
    for (direction, reader, writer) in
        [(Direction::Backward, new, old), (Direction::Forward, old, new)]
    {
        if resolves(reader, writer, work) {
            found
                .iter_mut()
                .chain([&mut rest])
                .for_each(|difference| *difference.harm(direction) = None);
        } else if !found
            .iter_mut()
            .chain([&mut rest])
            .any(|difference| difference.harm(direction).is_some())
        {
            let why =
                format!("{}, for a reason that no single change explains.", cannot_read(direction));
            *rest.harm(direction) =
                Some(Harm::new(why, "Check the aliases, or make the change in smaller steps."));
        }
    }
    if rest.meaning.is_some() || rest.backward.is_some() || rest.forward.is_some() {
        found.push(rest);
    }
    found
}

/// The steps that it costs to look at names once.
fn weight(names: &[String]) -> usize {
    names.iter().map(|name| 1 + name.len() / BYTES_IN_A_STEP).sum()
}

struct Walk<'a> {
    old: &'a Model,
    new: &'a Model,
    found: Vec<Difference>,
    /// Pairs of named types.
    seen: HashSet<(TypeId, TypeId)>,
    /// Pairs of namespaces, since nested types move with their parent.
    moves: HashSet<(String, String)>,
    /// What the pair in hand contains: a path, an old type and a new one.
    next: Vec<(String, TypeId, TypeId)>,
    steps: usize,
}

impl Walk<'_> {
    fn report(
        &mut self,
        path: &str,
        kind: ChangeKind,
        before: Option<&str>,
        after: Option<&str>,
    ) -> &mut Difference {
        self.steps += STEPS_IN_A_CHANGE;
        self.found.push_mut(Difference::new(path, kind, before, after))
    }

    /// A change that harms nobody, if there is one.
    fn note(&mut self, path: &str, kind: ChangeKind, before: Option<&str>, after: Option<&str>) {
        if before != after {
            self.report(path, kind, before, after);
        }
    }

    fn notes(&mut self, path: &str, old: &Notes, new: &Notes) {
        self.steps += (old.size() + new.size()) / BYTES_IN_A_STEP;
        self.note(path, ChangeKind::DocChanged, old.doc.as_deref(), new.doc.as_deref());
        // Only its reason is left to report here.
        if old.is_deprecated == new.is_deprecated {
            let [before, after] =
                [old, new].map(|notes| Some(format!("deprecated: {}", notes.deprecated.as_ref()?)));
            self.note(path, ChangeKind::PropertiesChanged, before.as_deref(), after.as_deref());
        }
        if old.properties != new.properties {
            let why = "Tools that go by this property will give the same bytes another meaning.";
            let harm = (old.hints.is_some() && old.hints != new.hints)
                .then(|| Harm::new(why, logical::NEW_FIELD));
            self.report(
                path,
                ChangeKind::PropertiesChanged,
                old.properties.as_deref(),
                new.properties.as_deref(),
            )
            .meaning = harm;
        }
    }

    fn aliases(&mut self, path: &str, old: &[String], new: &[String]) {
        let list = |aliases: &[String]| (!aliases.is_empty()).then(|| aliases.join(", "));
        self.steps += weight(old) + weight(new);
        self.note(path, ChangeKind::AliasesChanged, list(old).as_deref(), list(new).as_deref());
    }
}
