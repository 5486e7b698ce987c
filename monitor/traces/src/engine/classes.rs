//! Groups traces that a component cannot tell apart, so that the fallback judges each behaviour once.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use smallvec::SmallVec;

use crate::cell::Cell;
use crate::plan::atoms::{Mask, members};
use crate::plan::goal::Condition;
use crate::plan::{Component, Plan};
use crate::store::{Store, Term, TraceIndex};

/// Traces with the same projected prefix, the same ending and the same sides.
pub(crate) struct Class {
    pub traces: SmallVec<[TraceIndex; 4]>,
    pub sides: Mask,
}

pub(crate) struct Classifier {
    columns: Vec<usize>,
    /// Whether `p == q` occurs, which tells a trace from its twins.
    pub reads_identity: bool,
    /// Per trace, the hash of its rows and how many that covers.
    hashes: Vec<(u64, u32)>,
    hasher: DefaultHashBuilder,
}

impl Classifier {
    pub fn new(
        plan: &Plan,
        component: &Component,
        automata: &[crate::ltl::Automaton],
        extra_column: Option<usize>,
    ) -> Self {
        let atoms = component.joint.iter().flat_map(Condition::parts).flat_map(|part| &automata[part].atoms);
        let terms: Vec<Term> =
            atoms.flat_map(|&atom| plan.atoms.list[atom].test.leaves()).map(|operand| operand.term).collect();
        let column =
            |term: &Term| if let Term::Column(column) | Term::Last(column) = term { Some(*column) } else { None };
        let mut columns: Vec<usize> = terms.iter().filter_map(column).chain(extra_column).collect();
        columns.sort_unstable();
        columns.dedup();
        Self {
            columns,
            reads_identity: terms.contains(&Term::Identity),
            hashes: Vec::new(),
            hasher: DefaultHashBuilder::default(),
        }
    }

    /// The classes of `traces`, each given with its sides, in order of their first members.
    pub fn classify(&mut self, store: &Store, traces: impl Iterator<Item = (TraceIndex, Mask)>) -> Vec<Class> {
        self.hashes.resize(store.traces.len(), (0, 0));
        let (mut classes, mut table): (Vec<Class>, HashTable<(u64, usize)>) = Default::default();
        for (trace, sides) in traces.filter(|&(_, sides)| sides != 0) {
            let hash = self.hash(store, trace);
            let is_twin = |&(known, class): &(u64, usize)| {
                known == hash && classes[class].sides == sides && self.are_twins(store, classes[class].traces[0], trace)
            };
            let (_, class) = *table.entry(hash, is_twin, |entry| entry.0).or_insert((hash, classes.len())).get();
            if class == classes.len() {
                classes.push(Class { traces: SmallVec::new(), sides });
            }
            classes[class].traces.push(trace);
        }
        classes
    }

    fn hash(&mut self, store: &Store, trace: TraceIndex) -> u64 {
        let (hash, covered) = &mut self.hashes[trace];
        for row in store.rows(trace).skip(*covered as usize) {
            let mut hasher = self.hasher.build_hasher();
            (*hash, store.row_step(row)).hash(&mut hasher);
            self.columns.iter().for_each(|&column| row[column].hash(&mut hasher));
            (*hash, *covered) = (hasher.finish(), *covered + 1);
        }
        *hash
    }

    fn are_twins(&self, store: &Store, a: TraceIndex, b: TraceIndex) -> bool {
        let outline = |trace| (store.trace(trace).steps, store.trace(trace).rows.len(), store.has_ended(trace));
        let alike = |(a, b): (&[Cell], &[Cell])| {
            store.row_step(a) == store.row_step(b) && self.columns.iter().all(|&column| a[column] == b[column])
        };
        outline(a) == outline(b) && store.rows(a).zip(store.rows(b)).all(alike)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.hashes[..])
    }
}

/// Per value of the key that all sides share at their first step, and per side, the classes that have it.
pub(crate) fn buckets(component: &Component, classes: &[Class], store: &Store) -> Vec<Vec<Vec<usize>>> {
    let (mut buckets, mut numbers) = (Vec::new(), HashMap::new());
    for (number, class) in classes.iter().enumerate() {
        for side in members(class.sides) {
            let read = |&term| store.read(class.traces[0], store.row(class.traces[0], 0), term);
            let terms = component.first_keys[side].iter().filter(|&&term| term != Term::Identity);
            let bucket = *numbers.entry(terms.map(read).collect::<SmallVec<[Cell; 2]>>()).or_insert_with(|| {
                buckets.push(vec![Vec::new(); component.admission.len()]);
                buckets.len() - 1
            });
            buckets[bucket][side].push(number);
        }
    }
    buckets
}
