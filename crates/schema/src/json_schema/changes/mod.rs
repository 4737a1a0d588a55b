//! What differs between two JSON Schemas. It walks both at once, and visits a pair of nodes once
//! however often it is used.

mod arrays;
mod choices;
mod notes;
mod objects;
mod values;

use std::mem::{replace, take};

use foldhash::{HashMap, HashSet};

use super::model::{Model, NodeId, Shape};
use crate::change::{Difference, too_complex};
use crate::path::join;
use crate::{ChangeKind, Direction, Harm};

const MAX_STEPS: usize = 400_000;

/// How many trial comparisons may lie inside one another.
const MAX_TRIALS: usize = 30;

const NEW_PROPERTY: &str = "Keep this as it is, and put the new form in a new property.";

pub fn differences(new: &Model, old: &Model) -> Vec<Difference> {
    let mut walk =
        Walk { old, new, run: Run::default(), flows: HashMap::default(), trials: 0, steps: 0 };
    walk.from("", old.root, new.root);
    walk.spare_definitions();
    let mut found = walk.run.found;
    // The types of one list share their keywords, and would each report them.
    let mut listed = HashSet::default();
    found.retain(|each| {
        let harms = [&each.backward, &each.forward, &each.meaning].map(Option::is_some);
        listed.insert((
            each.path.clone(),
            each.kind,
            each.before.clone(),
            each.after.clone(),
            harms,
        ))
    });
    found.extend((walk.steps > MAX_STEPS).then(too_complex));
    found
}

/// A node of the old schema, and one of the new.
type Pair = (NodeId, NodeId);

#[derive(Default)]
struct Run {
    found: Vec<Difference>,
    seen: HashSet<Pair>,
    next: Vec<(String, NodeId, NodeId)>,
}

struct Walk<'a> {
    old: &'a Model,
    new: &'a Model,
    run: Run,
    flows: HashMap<Pair, Flow>,
    trials: usize,
    steps: usize,
}

/// The sum of all differences between two nodes.
#[derive(Clone, Copy, Default)]
struct Flow {
    breaks_backward: bool,
    breaks_forward: bool,
    /// These two also count what registries overlook.
    fails_backward: bool,
    fails_forward: bool,
    is_risky: bool,
    is_disputed: bool,
}

impl Flow {
    fn breaks(self, direction: Direction) -> bool {
        direction.pick(self.breaks_backward, self.breaks_forward)
    }

    fn is_harmless(self) -> bool {
        !(self.breaks_backward || self.breaks_forward || self.is_risky)
    }

    /// Puts the sum on one difference that stands for all.
    fn onto(self, difference: &mut Difference, cause: &str, fix: &str) {
        for direction in Direction::BOTH.into_iter().filter(|&way| self.breaks(way)) {
            difference.hurts(direction, cause, fix);
        }
        if self.is_risky {
            difference.risks(format!("Values may be refused or misread, since {cause}."), fix);
        }
        difference.disputed(self.is_disputed);
    }
}

impl Walk<'_> {
    fn from(&mut self, path: &str, old: NodeId, new: NodeId) {
        let mut stack = vec![(path.to_owned(), old, new)];
        while let Some((path, old, new)) = stack.pop().filter(|_| self.steps <= MAX_STEPS) {
            self.nodes(&path, old, new);
            stack.extend(self.run.next.drain(..).rev());
        }
    }

    /// Compares two nodes on the side. One that is being compared already is taken to be alike.
    fn flow(&mut self, old: NodeId, new: NodeId) -> Flow {
        self.steps += if self.trials == MAX_TRIALS { MAX_STEPS } else { 1 };
        if let Some(&known) = self.flows.get(&(old, new)) {
            return known;
        }
        self.flows.insert((old, new), Flow::default());
        let outer = take(&mut self.run);
        self.trials += 1;
        self.from("", old, new);
        self.trials -= 1;
        let found = replace(&mut self.run, outer).found;
        let flow = Flow {
            breaks_backward: found.iter().any(|each| each.backward.is_some()),
            breaks_forward: found.iter().any(|each| each.forward.is_some()),
            fails_backward: found.iter().any(|each| each.fails(Direction::Backward)),
            fails_forward: found.iter().any(|each| each.fails(Direction::Forward)),
            is_risky: found.iter().any(|each| each.meaning.is_some()),
            is_disputed: found.iter().any(|each| each.registries_differ),
        };
        self.flows.insert((old, new), flow);
        flow
    }

    fn report(
        &mut self,
        path: &str,
        kind: ChangeKind,
        before: Option<&str>,
        after: Option<&str>,
    ) -> &mut Difference {
        self.steps += 1;
        self.run.found.push_mut(Difference::new(path, kind, before, after))
    }

    fn retyped(&mut self, path: &str, (old, new): Pair) -> &mut Difference {
        let (before, after) = (self.old.describe(old), self.new.describe(new));
        self.report(path, ChangeKind::TypeChanged, Some(&before), Some(&after))
    }

    fn nodes(&mut self, path: &str, old: NodeId, new: NodeId) {
        self.steps += 1;
        let (old_model, new_model) = (self.old, self.new);
        let pair = (old_model.resolve(old), new_model.resolve(new));
        let is_first_visit = self.run.seen.insert(pair);
        self.notes(path, (old, new), is_first_visit);
        if !is_first_visit {
            return;
        }
        let (old_shape, new_shape) = (old_model.shape(old), new_model.shape(new));
        // Anything is wider than every other schema, and nothing is narrower.
        let width = |model: &Model, id| match model.shape(id) {
            Shape::Nothing => 0,
            _ if model.allows_anything(id) => 2,
            _ => 1,
        };
        match (width(old_model, old), width(new_model, new)) {
            (1, 1) => {}
            (before, after) if before == after => return,
            (before, after) => {
                let direction =
                    if after < before { Direction::Backward } else { Direction::Forward };
                return refuses_more(self.retyped(path, (old, new)).disputed(true), direction);
            }
        }
        let holds_a_choice = |model: &Model, shape: &Shape| {
            matches!(shape, Shape::All(parts)
                if parts.iter().any(|&part| matches!(model.shape(part), Shape::Choice { .. })))
        };
        match (old_shape, new_shape) {
            (Shape::Rules(old_type, old_rules), Shape::Rules(new_type, new_rules)) => {
                self.rules(path, (old, new), (*old_type, old_rules), (*new_type, new_rules));
            }
            (Shape::Choice { .. }, other) if !holds_a_choice(new_model, other) => {
                self.branches(path, (old, new))
            }
            (other, Shape::Choice { .. }) if !holds_a_choice(old_model, other) => {
                self.branches(path, (old, new))
            }
            _ => self.parts(path, (old, new)),
        }
    }

    /// Registries look only at what the root reaches, so nothing here is breaking.
    fn spare_definitions(&mut self) {
        const WHY: &str = "Registries do not check a definition that only other schemas use.";
        let (new, first): (HashMap<_, _>, _) =
            (self.new.spare.iter().cloned().collect(), self.run.found.len());
        for (name, old) in &self.old.spare {
            match new.get(name) {
                Some(&new) => self.from(&join("$defs", name), *old, new),
                None if self.new.defines(name) => {}
                None => {
                    self.report(&join("$defs", name), ChangeKind::TypeRemoved, None, None)
                        .risks(WHY, "Keep it while another schema refers to it.");
                }
            }
        }
        for (name, _) in self.new.spare.iter().filter(|(name, _)| !self.old.defines(name)) {
            self.report(&join("$defs", name), ChangeKind::TypeAdded, None, None);
        }
        for each in &mut self.run.found[first..] {
            if let Some(Harm { why, fix, .. }) = each.backward.take().or(each.forward.clone()) {
                each.risks(format!("{why} {WHY}"), fix).forward = None;
            }
        }
    }
}

/// The reader in `direction` refuses values that the writer allows.
fn refuses_more(difference: &mut Difference, direction: Direction) {
    let cause = direction.pick(
        "that data may hold values that are refused now",
        "they refuse values that are allowed now",
    );
    difference.hurts(
        direction,
        cause,
        direction.pick("Keep allowing all that was allowed.", "Keep the rule as it is."),
    );
}
