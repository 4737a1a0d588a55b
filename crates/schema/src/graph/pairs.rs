//! Two versions side by side: each type and field with the one that it continues.

use foldhash::{HashMap, HashSet};

use super::{Edge, Graph, Node, ROOT, digest, spread};
use crate::limits::{BYTES_IN_A_STEP, MAX_STEPS};
use crate::path::{join, spelling};

/// A reused type is listed at each use until this many steps went into that, and then only once.
const MAX_REPEATS: usize = 10_000;

/// In the old graph and in the new one.
type Indexes = [Option<usize>; 2];

pub struct Pair<'a> {
    pub old: Option<&'a Node>,
    pub new: Option<&'a Node>,
    pub indexes: Indexes,
    /// Whether a field around it has another name now.
    pub is_moved: bool,
    /// Of its first use.
    pub path: String,
    /// The pair around that use.
    pub parent: Option<usize>,
    edges: Vec<(&'a str, usize)>,
}

pub struct Pairs<'a> {
    pub all: Vec<Pair<'a>>,
    /// In the order of the schema.
    pub order: Vec<usize>,
    /// False if the work passed its limit, since every type can be made to meet every other.
    pub is_complete: bool,
    starts: Vec<usize>,
}

struct Walk<'a> {
    graphs: [&'a [Node]; 2],
    pairs: Pairs<'a>,
    known: HashMap<(Indexes, bool), usize>,
    opened: HashSet<usize>,
    /// The nodes of each graph that are in some pair.
    met: [HashSet<usize>; 2],
    steps_left: usize,
}

impl<'a> Pairs<'a> {
    pub fn of(new: &'a Graph, old: Option<&'a Graph>) -> Self {
        let graphs = [old.map_or(&[][..], |old| &old.nodes), &new.nodes];
        let size: usize = graphs.into_iter().flatten().map(weight).sum();
        let mut walk = Walk {
            graphs,
            pairs: Self { all: vec![], order: vec![], is_complete: true, starts: vec![] },
            known: HashMap::default(),
            opened: HashSet::default(),
            met: Default::default(),
            steps_left: MAX_STEPS + 4 * size,
        };
        walk.start("", [old.map(|_| ROOT), Some(ROOT)]);
        let spare = || old.iter().flat_map(|old| &old.spare);
        let mut before: HashMap<&str, usize> = spare().map(|edge| (&*edge.step, edge.to)).collect();
        for Edge { step, to } in &new.spare {
            let old = before.remove(step.as_str());
            if old.is_some() || !walk.met[1].contains(to) {
                walk.start(step, [old, Some(*to)]);
            }
        }
        for Edge { step, to } in spare().filter(|edge| before.contains_key(&*edge.step)) {
            if !walk.met[0].contains(to) {
                walk.start(step, [Some(*to), None]);
            }
        }
        walk.pairs
    }

    /// For each pair, whether it or one inside it has its flag set.
    pub fn leading_to(&self, flags: Vec<bool>) -> Vec<bool> {
        let mut around = vec![Vec::new(); self.all.len()];
        for (index, pair) in self.all.iter().enumerate() {
            pair.edges.iter().for_each(|&(_, inner)| around[inner].push(index));
        }
        spread(flags, &around)
    }

    /// Every pair that passes `test`, by its place in `all`, under each of its paths or at least
    /// under one.
    pub fn uses(&self, test: impl Fn(usize) -> bool) -> Vec<(String, usize)> {
        let passes: Vec<bool> = (0..self.all.len()).map(test).collect();
        let leads = self.leading_to(passes.clone());
        let (mut is_seen, mut is_open) = (vec![false; leads.len()], vec![false; leads.len()]);
        let (mut found, mut repeats) = (Vec::new(), 0);
        let starts = self.starts.iter().rev();
        // An entry without a path closes its pair.
        let mut stack: Vec<_> = starts.map(|&at| (Some(self.all[at].path.clone()), at)).collect();
        while let Some((path, index)) = stack.pop() {
            let Some(path) = path else {
                is_open[index] = false;
                continue;
            };
            if is_open[index] || (is_seen[index] && repeats > MAX_REPEATS) {
                continue;
            }
            let edges = &self.all[index].edges;
            repeats += if is_seen[index] { 1 + edges.len() } else { 0 };
            (is_seen[index], is_open[index]) = (true, true);
            stack.push((None, index));
            let inner = edges.iter().rev().filter(|(_, inner)| leads[*inner]);
            stack.extend(inner.map(|&(step, inner)| (Some(join(&path, step)), inner)));
            found.extend(passes[index].then_some((path, index)));
        }
        found
    }
}

/// The steps that it costs to pair what a node holds.
fn weight(node: &Node) -> usize {
    let steps = node.edges.iter().map(|edge| &edge.step);
    let texts = steps.chain(node.values.iter().map(|(name, _)| name)).chain(&node.aliases);
    1 + texts.map(|text| 1 + text.len() / BYTES_IN_A_STEP).sum::<usize>()
}

impl<'a> Walk<'a> {
    fn pair(&mut self, indexes: Indexes, is_moved: bool) -> usize {
        *self.known.entry((indexes, is_moved)).or_insert_with(|| {
            let [old, new] = [0, 1].map(|side| {
                self.met[side].extend(indexes[side]);
                indexes[side].map(|index| &self.graphs[side][index])
            });
            let (path, edges) = (String::new(), Vec::new());
            self.pairs.all.push(Pair { old, new, indexes, is_moved, path, parent: None, edges });
            self.pairs.all.len() - 1
        })
    }

    fn start(&mut self, path: &str, indexes: Indexes) {
        let first = self.pair(indexes, false);
        self.pairs.starts.extend((!self.opened.contains(&first)).then_some(first));
        let mut stack = vec![(path, None::<usize>, first)];
        while let Some((step, parent, index)) = stack.pop().filter(|_| self.pairs.is_complete) {
            if !self.opened.insert(index) {
                continue;
            }
            let path = join(parent.map_or("", |parent| &self.pairs.all[parent].path), step);
            let edges = self.inside(index);
            stack.extend(edges.iter().rev().map(|&(step, inner)| (step, Some(index), inner)));
            let pair = &mut self.pairs.all[index];
            (pair.path, pair.parent, pair.edges) = (path, parent, edges);
            self.pairs.order.push(index);
        }
    }

    fn inside(&mut self, index: usize) -> Vec<(&'a str, usize)> {
        let Pair { old, new, is_moved, .. } = self.pairs.all[index];
        let [before, after] = [(0, old), (1, new)].map(|(side, node)| {
            let edges = node.into_iter().flat_map(|node| &node.edges);
            edges.map(|edge| (edge, &self.graphs[side][edge.to])).collect::<Vec<_>>()
        });
        if let (Some(old), Some(new)) = (old, new) {
            let aliases = before.iter().chain(&after).flat_map(|(_, node)| &node.aliases);
            let aliases = aliases.map(|alias| 1 + alias.len() / BYTES_IN_A_STEP);
            let steps = weight(old) + weight(new) + aliases.sum::<usize>();
            self.pairs.is_complete &= steps < self.steps_left;
            self.steps_left = self.steps_left.saturating_sub(steps);
        }
        let (partners, is_taken) = partners(&before, &after);
        let mut edges = Vec::new();
        for ((edge, _), _) in before.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken) {
            edges.push((edge.step.as_str(), self.pair([Some(edge.to), None], false)));
        }
        for ((edge, node), partner) in after.iter().zip(partners) {
            let old = partner.map(|position| before[position]);
            let is_moved =
                old.is_some_and(|(_, old)| is_moved || (node.is_field() && old.name != node.name));
            let indexes = [old.map(|(edge, _)| edge.to), Some(edge.to)];
            edges.push((edge.step.as_str(), self.pair(indexes, is_moved)));
        }
        edges
    }
}

type Held<'a> = (&'a Edge, &'a Node);

const CLUES: usize = 4;

/// What suggests that two are the same, the strongest first.
fn clues(strength: usize, (edge, node): Held<'_>) -> Vec<u64> {
    let is_field = node.is_field();
    let text = |text: &String| digest((is_field, text));
    match (strength, is_field) {
        (0, true) => vec![text(&node.name)],
        (1, true) => node.aliases.iter().chain([&node.name]).map(text).collect(),
        (2, true) => vec![text(&spelling(&node.name))],
        (_, true) => vec![node.likeness],
        (0, false) => vec![digest((&edge.step, &node.name, node.digest))],
        (1, false) if node.name.is_empty() => Vec::new(),
        (1, false) => vec![text(&node.name)],
        (2, false) => vec![digest((&edge.step, node.is_record))],
        (_, false) => vec![text(&edge.step)],
    }
}

/// For each of `new` the position of its partner in `old`, and for each of `old` if it has one.
fn partners(old: &[Held<'_>], new: &[Held<'_>]) -> (Vec<Option<usize>>, Vec<bool>) {
    let (mut partners, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    for strength in 0..CLUES {
        let gone = is_taken.iter().filter(|&&is_taken| !is_taken).count();
        let come = partners.iter().filter(|partner| partner.is_none()).count();
        if gone == 0 || come == 0 {
            break;
        }
        // Being alike says little where several fields come or go.
        let counts = |node: &Node| strength + 1 < CLUES || !node.is_field() || gone + come == 2;
        let mut free: HashMap<u64, Vec<usize>> = HashMap::default();
        for position in (0..old.len()).rev().filter(|&at| !is_taken[at] && counts(old[at].1)) {
            for clue in clues(strength, old[position]) {
                free.entry(clue).or_default().push(position);
            }
        }
        for (held, partner) in new.iter().zip(&mut partners).filter(|(_, each)| each.is_none()) {
            *partner = clues(strength, *held).iter().find_map(|clue| {
                let positions = free.get_mut(clue)?;
                std::iter::from_fn(|| positions.pop()).find(|&position| !is_taken[position])
            });
            partner.iter().for_each(|&position| is_taken[position] = true);
        }
    }
    (partners, is_taken)
}
