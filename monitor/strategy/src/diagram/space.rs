//! The store of one model's diagrams, which makes the basic sets and keeps to the limits.

use std::cell::Cell;
use std::rc::Rc;

use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::{BooleanFunction, Manager, ManagerRef, Subst};

use super::layout::{FieldId, Layout, Point};
use super::set::{Renaming, Set, made};
use crate::limits::Meter;
use crate::{GaveUp, Limits};

/// A node, with its share of the table that keeps nodes unique while that grows.
const NODE_BYTES: usize = 32;
const CACHE_ENTRY_BYTES: usize = 32;
/// With fewer nodes, a collection would cost more in forgotten results than it frees.
const FEWEST_COLLECTED: usize = 1 << 21;
/// The steps of work that a new node counts as, and a round of a loop that makes none.
const NODE_WORK: usize = 2;
const ROUND_WORK: usize = 200;

/// Hears now and then how many nodes have been made.
pub(crate) type Watcher = Rc<dyn Fn(u64)>;

pub(crate) struct Space {
    manager: BCDDManagerRef,
    pub(super) layout: Layout,
    pub(super) literals: Vec<Set>,
    everything: Set,
    pub meter: Meter,
    capacity: usize,
    /// The nodes in the store when last counted, and the number at which to collect garbage.
    nodes: Cell<usize>,
    collect_at: Cell<usize>,
    made: Cell<u64>,
    watcher: Watcher,
}

impl Space {
    pub fn new(layout: Layout, limits: &Limits, watcher: Watcher) -> Result<Self, GaveUp> {
        let bits = layout.bit_count() as u32;
        // Clearing a large cache would take longer than checking a small model.
        let cache = (1usize << (8 + bits / 8).min(21)).min(limits.memory / 8 / CACHE_ENTRY_BYTES).max(1);
        let room = limits.memory.saturating_sub(cache * CACHE_ENTRY_BYTES) / NODE_BYTES;
        let mut capacity = room.clamp(1, 1 << 30);
        // OxiDD reserves room for all nodes at once, and aborts if a small machine refuses that.
        while capacity > 1 && Vec::<u128>::new().try_reserve_exact(capacity).is_err() {
            capacity /= 2;
        }
        let manager = oxidd::bcdd::new_manager(capacity, cache, 1);
        let (literals, everything) = manager.with_manager_exclusive(|manager| {
            let literals = manager.add_vars(bits).map(|bit| made(BCDDFunction::var(manager, bit)));
            (literals.collect::<Result<_, _>>(), Set(BCDDFunction::t(manager)))
        });
        Ok(Self {
            literals: literals?,
            manager,
            layout,
            everything,
            meter: Meter::new(limits, 0, 0),
            capacity,
            nodes: Cell::new(0),
            collect_at: Cell::new(FEWEST_COLLECTED.min(capacity / 2)),
            made: Cell::new(0),
            watcher,
        })
    }

    /// Counts the work done since the last call, and frees unused nodes. Every loop that can grow calls it.
    pub fn tick(&self) -> Result<(), GaveUp> {
        let count = || self.manager.with_manager_shared(|manager| manager.num_inner_nodes());
        let mut nodes = count();
        let new = nodes.saturating_sub(self.nodes.get());
        if nodes > self.collect_at.get() {
            self.manager.with_manager_shared(|manager| manager.gc());
            nodes = count();
            self.collect_at.set((3 * nodes).max(FEWEST_COLLECTED).min((nodes + self.capacity) / 2));
        }
        self.nodes.set(nodes);
        self.made.set(self.made.get() + new as u64);
        (self.watcher)(self.made.get());
        self.meter.spend(ROUND_WORK + NODE_WORK * new)
    }

    /// Asks whether `bytes` fit beside the diagrams.
    pub fn afford(&self, bytes: usize) -> Result<(), GaveUp> {
        self.meter.afford(bytes.saturating_add(NODE_BYTES * self.nodes.get()))
    }

    pub fn all(&self) -> Set {
        self.everything.clone()
    }

    pub fn none(&self) -> Set {
        self.everything.not()
    }

    pub fn size(&self, field: FieldId) -> usize {
        self.layout.sizes[field]
    }

    /// The point in which every field is 0.
    pub fn origin(&self) -> Point {
        vec![0; self.layout.sizes.len()]
    }

    /// Where a field has this code.
    pub fn is(&self, field: FieldId, code: u32) -> Result<Set, GaveUp> {
        self.cube(&self.layout.levels[field], |_| code)
    }

    /// Where these fields are as in `point`.
    pub fn like(&self, point: &Point, fields: &[FieldId]) -> Result<Set, GaveUp> {
        self.cube(&self.levels(fields), |field| point[field])
    }

    /// The bits of these fields, as [`Set::exists`] takes them.
    pub fn bits(&self, fields: &[FieldId]) -> Result<Set, GaveUp> {
        self.cube(&self.levels(fields), |_| u32::MAX)
    }

    pub(super) fn levels(&self, fields: &[FieldId]) -> Vec<u32> {
        let mut levels: Vec<u32> = fields.iter().flat_map(|&field| &self.layout.levels[field]).copied().collect();
        levels.sort_unstable();
        levels.dedup();
        levels
    }

    fn cube(&self, levels: &[u32], code: impl Fn(FieldId) -> u32) -> Result<Set, GaveUp> {
        let mut cube = self.all();
        for &level in levels.iter().rev() {
            let ((field, weight), literal) = (self.layout.bits[level as usize], &self.literals[level as usize]);
            cube = if code(field) & weight != 0 { cube.and(literal)? } else { cube.minus(literal)? };
        }
        Ok(cube)
    }

    /// Where a field's bits spell a code below its size.
    pub fn in_range(&self, field: FieldId) -> Result<Set, GaveUp> {
        let Some(largest) = self.size(field).checked_sub(1) else { return Ok(self.none()) };
        let mut at_most = self.all();
        for &level in self.layout.levels[field].iter().rev() {
            let is_clear = self.literals[level as usize].not();
            let is_allowed = largest as u32 & self.layout.bits[level as usize].1 != 0;
            at_most = if is_allowed { is_clear.or(&at_most)? } else { is_clear.and(&at_most)? };
        }
        Ok(at_most)
    }

    /// Where a step leaves these fields of a state as they are.
    pub fn unchanged(&self, fields: &[FieldId]) -> Result<Set, GaveUp> {
        let mut same = self.all();
        for &level in self.levels(fields).iter().rev() {
            same = self.literals[level as usize].iff(&self.literals[level as usize + 1])?.and(&same)?;
        }
        Ok(same)
    }

    /// Puts each of `to` in the place of the same-sized field in `from`.
    pub fn renaming(&self, from: &[FieldId], to: &[FieldId]) -> Renaming {
        let (from, to) = (self.levels(from), self.levels(to));
        let replacements = to.iter().map(|&level| self.literals[level as usize].0.clone()).collect();
        Renaming((!from.is_empty()).then(|| Subst::new(from, replacements)))
    }

    /// Keeps one value of `fields` for each value of the other fields.
    pub fn one_choice(&self, choices: &Set, fields: &[FieldId]) -> Result<Set, GaveUp> {
        let (bits, mut kept) = (self.bits(fields)?, choices.clone());
        for level in self.levels(fields) {
            let literal = &self.literals[level as usize];
            let may_be_clear = kept.and_exists(&literal.not(), &bits)?;
            kept = kept.minus(&literal.and(&may_be_clear)?)?;
            self.tick()?;
        }
        Ok(kept)
    }
}
