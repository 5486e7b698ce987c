//! A trace reaches an accepting group, and brings the values that the group's rest compares.

use smallvec::SmallVec;

use super::groups::GroupKey;
use crate::cell::{Cell, Tuples};
use crate::plan::atoms::Mask;
use crate::plan::join::MAX_MARKS;
use crate::plan::rest::{Rest, Source};
use crate::store::{Store, Term, TraceIndex};

/// The earlier steps whose values a rest reads. They are the same for all members of a group.
pub(crate) type Marks = [u32; MAX_MARKS];

#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a> {
    pub group: GroupKey,
    pub rest: &'a Rest,
    pub trace: TraceIndex,
    pub sides: Mask,
    pub marks: Marks,
    pub store: &'a Store,
    /// That of the accepting step.
    pub row: &'a [Cell],
}

impl<'a> Arrival<'a> {
    #[inline(always)]
    pub fn side(&self) -> usize {
        self.sides.trailing_zeros() as usize
    }

    #[inline(always)]
    pub fn sources(&self) -> &'a [Source] {
        &self.rest.sources[self.side()]
    }

    /// Comparable with the others that were read with the same `tuples`.
    #[inline(always)]
    pub fn read(&self, source: &Source, tuples: &mut Tuples) -> Cell {
        let row = source.mark.map_or(self.row, |mark| self.store.row(self.trace, self.marks[mark]));
        read_terms(&source.terms, self.store, self.trace, row, tuples)
    }

    /// One for each source.
    pub fn values(&self, tuples: &mut Tuples) -> SmallVec<[Cell; 4]> {
        let value = |(source, &opaque): (&Source, &bool)| {
            let cell = self.read(source, tuples);
            if opaque { cell.opaque() } else { cell }
        };
        self.sources().iter().zip(&self.rest.opaque).map(value).collect()
    }
}

/// Several terms make one cell too.
#[inline(always)]
pub(super) fn read_terms(terms: &[Term], store: &Store, trace: TraceIndex, row: &[Cell], tuples: &mut Tuples) -> Cell {
    #[inline(never)]
    fn read_any(terms: &[Term], store: &Store, trace: TraceIndex, row: &[Cell], tuples: &mut Tuples) -> Cell {
        tuples.cell(terms.iter().map(|&term| store.read(trace, row, term)))
    }
    match *terms {
        [Term::Column(column)] => row[column],
        [] => Cell::NULL,
        _ => read_any(terms, store, trace, row, tuples),
    }
}

/// A trace, with the one or two sides of a pair that it stands for in the highest bits.
#[derive(Clone, Copy)]
pub(crate) struct Participant(pub u32);

impl Participant {
    pub const MOST_TRACES: u64 = 1 << 30;

    #[inline(always)]
    pub fn new(trace: TraceIndex, sides: Mask) -> Self {
        Self(sides << 30 | trace.0)
    }

    #[inline(always)]
    pub fn of(arrival: &Arrival<'_>) -> Self {
        Self::new(arrival.trace, arrival.sides)
    }

    #[inline(always)]
    pub fn trace(self) -> TraceIndex {
        TraceIndex(self.0 << 2 >> 2)
    }

    #[inline(always)]
    pub fn sides(self) -> Mask {
        self.0 >> 30
    }
}
