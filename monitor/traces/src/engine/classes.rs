//! Groups traces that a component cannot tell apart, so that the fallback judges each behaviour once.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use smallvec::SmallVec;

use crate::cell::Cell;
use crate::ltl::Automaton;
use crate::plan::atoms::{Mask, members};
use crate::plan::goal::Condition;
use crate::plan::{Component, Plan};
use crate::store::{Store, Term, TraceIndex};

/// *Twins*: traces that agree in every column that the component reads, in whether they have ended, and in their sides.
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
    pub fn new(plan: &Plan, component: &Component, automata: &[Automaton], extra_column: Option<usize>) -> Self {
        let mut columns = Vec::from_iter(extra_column);
        let mut reads_identity = false;
        for part in component.joint.iter().flat_map(Condition::parts) {
            columns.extend(plan.time.filter(|_| !automata[part].timers().is_empty()));
            for &atom in &automata[part].atoms {
                for operand in plan.atoms.list[atom].test.leaves() {
                    match operand.term {
                        Term::Column(column) | Term::Last(column) => columns.push(column),
                        Term::Identity => reads_identity = true,
                        Term::Length | Term::Constant(_) => {}
                    }
                }
            }
        }
        columns.sort_unstable();
        columns.dedup();
        Self { columns, reads_identity, hashes: Vec::new(), hasher: DefaultHashBuilder::default() }
    }

    /// The classes of `traces`, each given with its sides, in order of their first members.
    pub fn classify(&mut self, store: &Store, traces: impl Iterator<Item = (TraceIndex, Mask)>) -> Vec<Class> {
        self.hashes.resize(store.traces.len(), (0, 0));
        let mut classes: Vec<Class> = Vec::new();
        // Each class by its hash.
        let mut table: HashTable<(u64, usize)> = HashTable::new();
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
        for row in store.rows_from(trace, *covered as usize) {
            let mut hasher = self.hasher.build_hasher();
            (*hash, store.row_step(row)).hash(&mut hasher);
            for &column in &self.columns {
                row[column].hash(&mut hasher);
            }
            *hash = hasher.finish();
            *covered += 1;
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

/// Per side, the places of some classes. Only tuples within a bucket need be judged.
pub(crate) type Bucket = Vec<Vec<usize>>;

/// Sorts classes by the key that all sides must share at their first step.
pub(crate) fn buckets(component: &Component, classes: &[Class], store: &Store) -> Vec<Bucket> {
    let mut buckets = Vec::new();
    let mut numbers = HashMap::new();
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
