//! A k-d tree of distinct points that knows the bounding box of every subtree.
//!
//! An entry is a point followed by one cell of payload. Lopsided subtrees are rebuilt, as in a scapegoat tree.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::cut::best_cut;
use crate::cell::{Cell, Interner};
use crate::plan::constraint::Constraint;
use crate::thresholds;

const LEAF_ENTRIES: usize = if thresholds::ARE_TINY { 2 } else { 24 };

/// What gives a tree's cells their meaning.
#[derive(Clone, Copy)]
pub(crate) struct Space<'a> {
    pub dimensions: usize,
    pub constraints: &'a [Constraint],
    pub values: &'a Interner,
}

/// Where a search looks.
pub(crate) trait Region {
    /// Whether it may overlap the box between these corners.
    fn reaches(&self, low: &[Cell], high: &[Cell]) -> bool;
}

pub(crate) enum Tree {
    Leaf(Vec<Cell>),
    Split(Box<Split>),
}

pub(crate) struct Split {
    dimension: u32,
    /// The entries when it was built.
    built_with: u32,
    sizes: [u32; 2],
    /// Points below this go to the first child.
    at: Cell,
    /// Per child, the low corner and then the high one.
    corners: SmallVec<[Cell; 12]>,
    children: [Tree; 2],
}

impl Default for Tree {
    fn default() -> Self {
        Self::Leaf(Vec::new())
    }
}

impl Space<'_> {
    fn stride(self) -> usize {
        self.dimensions + 1
    }

    /// Grows the box in `corners` to hold `point`.
    #[inline]
    fn widen(self, corners: &mut [Cell], point: &[Cell]) {
        let (low, high) = corners.split_at_mut(self.dimensions);
        for ((low, high), &cell) in low.iter_mut().zip(high).zip(point) {
            if !(low.double() + high.double() + cell.double()).is_nan() {
                *low = if cell.double() < low.double() { cell } else { *low };
                *high = if cell.double() > high.double() { cell } else { *high };
            } else if self.values.compare(cell, *low).is_lt() {
                *low = cell;
            } else if self.values.compare(cell, *high).is_gt() {
                *high = cell;
            }
        }
    }

    /// The box around one or more points.
    fn bound<'p>(self, mut points: impl Iterator<Item = &'p [Cell]>) -> SmallVec<[Cell; 12]> {
        let first = &points.next().expect("a subtree is never empty")[..self.dimensions];
        let mut corners: SmallVec<[Cell; 12]> = first.iter().chain(first).copied().collect();
        for point in points {
            self.widen(&mut corners, point);
        }
        corners
    }
}

impl Split {
    #[inline]
    fn child_for(&self, point: &[Cell], values: &Interner) -> usize {
        usize::from(values.compare(point[self.dimension as usize], self.at).is_ge())
    }

    #[inline]
    fn corners(&self, child: usize, dimensions: usize) -> (&[Cell], &[Cell]) {
        self.corners[2 * dimensions * child..][..2 * dimensions].split_at(dimensions)
    }

    fn corners_mut(&mut self, child: usize, dimensions: usize) -> &mut [Cell] {
        &mut self.corners[2 * dimensions * child..][..2 * dimensions]
    }

    fn is_lopsided(&self) -> bool {
        let size = self.sizes[0] + self.sizes[1];
        let larger = self.sizes[0].max(self.sizes[1]);
        // Ties can make even a fresh split lopsided, hence the growth since then.
        u64::from(larger) * 5 > u64::from(size) * 4 && size > 2 * self.built_with
    }
}

impl Tree {
    /// Adds `point`. If it is there already, `merge` gets its payload instead. Returns whether it was new.
    pub fn insert(&mut self, space: Space<'_>, point: &[Cell], payload: Cell, merge: impl FnOnce(&mut Cell)) -> bool {
        match self {
            Self::Leaf(cells) => {
                if let Some(entry) =
                    cells.chunks_exact_mut(space.stride()).find(|entry| entry.iter().zip(point).all(|(a, b)| a == b))
                {
                    merge(&mut entry[space.dimensions]);
                    return false;
                }
                if cells.len() == cells.capacity() {
                    cells.reserve_exact(cells.len().clamp(space.stride(), 6 * space.stride()));
                }
                cells.extend(point.iter().copied().chain([payload]));
                if cells.len() > LEAF_ENTRIES * space.stride() {
                    self.rebuild(space);
                }
            }
            Self::Split(split) => {
                let child = split.child_for(point, space.values);
                if !split.children[child].insert(space, point, payload, merge) {
                    return false;
                }
                space.widen(split.corners_mut(child, space.dimensions), point);
                split.sizes[child] += 1;
                if split.is_lopsided() {
                    self.rebuild(space);
                }
            }
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Leaf(cells) if cells.is_empty())
    }

    fn rebuild(&mut self, space: Space<'_>) {
        let mut cells = Vec::new();
        std::mem::take(self).collect_into(&mut cells);
        *self = Self::build(space, &mut cells.chunks_exact(space.stride()).collect::<Vec<_>>());
    }

    fn collect_into(self, out: &mut Vec<Cell>) {
        match self {
            Self::Leaf(cells) => out.extend(cells),
            Self::Split(split) => split.children.into_iter().for_each(|child| child.collect_into(out)),
        }
    }

    fn build(space: Space<'_>, entries: &mut [&[Cell]]) -> Self {
        if entries.len() <= LEAF_ENTRIES {
            return Self::Leaf(entries.concat());
        }
        let corners = space.bound(entries.iter().copied());
        let (low, high) = corners.split_at(space.dimensions);
        let dimension = best_cut(space.constraints, low, high, space.values).expect("the points are distinct");
        let compare = |a: Cell, b: Cell| space.values.compare(a, b);
        let mut at =
            entries.select_nth_unstable_by(entries.len() / 2, |a, b| compare(a[dimension], b[dimension])).1[dimension];
        if at == low[dimension] {
            let larger = entries.iter().map(|entry| entry[dimension]).filter(|&cell| cell != at);
            at = larger.min_by(|&a, &b| compare(a, b)).unwrap_or(high[dimension]);
        }
        let mut below = 0;
        for place in 0..entries.len() {
            if compare(entries[place][dimension], at).is_lt() {
                entries.swap(below, place);
                below += 1;
            }
        }
        let built_with = entries.len() as u32;
        let halves: [&mut [&[Cell]]; 2] = entries.split_at_mut(below).into();
        let children = halves.map(|half| Self::build(space, half));
        let corners = children.iter().flat_map(|child| child.bound(space)).collect();
        let sizes = [below as u32, built_with - below as u32];
        Self::Split(Box::new(Split { dimension: dimension as u32, built_with, sizes, at, corners, children }))
    }

    fn bound(&self, space: Space<'_>) -> SmallVec<[Cell; 12]> {
        match self {
            Self::Leaf(cells) => space.bound(cells.chunks_exact(space.stride())),
            Self::Split(split) => space.bound(split.corners.chunks_exact(space.dimensions)),
        }
    }

    /// Calls `visit` with each point, and its payload, that `region` cannot rule out.
    pub fn search<B>(
        &self,
        dimensions: usize,
        region: &impl Region,
        visit: &mut impl FnMut(&[Cell], Cell) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        match self {
            Self::Leaf(cells) => {
                let mut reached = cells.chunks_exact(dimensions + 1).filter(|entry| region.reaches(entry, entry));
                reached.try_for_each(|entry| visit(&entry[..dimensions], entry[dimensions]))
            }
            Self::Split(split) => (0..2).try_for_each(|child| {
                let (low, high) = split.corners(child, dimensions);
                if region.reaches(low, high) {
                    split.children[child].search(dimensions, region, visit)
                } else {
                    ControlFlow::Continue(())
                }
            }),
        }
    }

    /// Removes the entries that `take` accepts, among those that `region` cannot rule out. Returns how many.
    pub fn extract(
        &mut self,
        space: Space<'_>,
        region: &impl Region,
        take: &mut impl FnMut(&[Cell], Cell) -> bool,
    ) -> u32 {
        let dimensions = space.dimensions;
        let mut removed = 0;
        match self {
            Self::Leaf(cells) => {
                let mut start = 0;
                let mut is_taken =
                    |entry: &[Cell]| region.reaches(entry, entry) && take(&entry[..dimensions], entry[dimensions]);
                while let Some(kept) = cells[start..].chunks_exact(space.stride()).position(&mut is_taken) {
                    start += kept * space.stride();
                    cells.drain(start..start + space.stride());
                    removed += 1;
                }
            }
            Self::Split(split) => {
                for child in 0..2 {
                    let (low, high) = split.corners(child, dimensions);
                    let here =
                        if region.reaches(low, high) { split.children[child].extract(space, region, take) } else { 0 };
                    if here > 0 {
                        removed += here;
                        split.sizes[child] -= here;
                        if split.sizes[child] > 0 {
                            let corners = split.children[child].bound(space);
                            split.corners_mut(child, dimensions).copy_from_slice(&corners);
                        }
                    }
                }
                if removed > 0
                    && let Some(emptied) = split.sizes.iter().position(|&size| size == 0)
                {
                    *self = std::mem::take(&mut split.children[1 - emptied]);
                }
            }
        }
        removed
    }
}
