//! Turns fixes into a list of who met whom, from when to when, and where.
//!
//! Take all the fixes of two people that are near a fix of the other, in order of time. A *meeting* is a run of them
//! with no long gap. Within a stretch of time that is no longer than such a gap, only the first and the last of them
//! matter. So fixes are gathered in blocks, and people who stay together cost a few comparisons for each block.

mod block;
mod ledger;
#[cfg(test)]
mod tests;

use hashbrown::{HashMap, HashSet};
use hypermon_outcome::Meeting;
use hypermon_specs::Value;

pub use block::Fix;
use block::{Block, Nearness};
use ledger::Ledger;

/// In seconds. A meeting outlasts a gap this long, or as long as the policy's `within` if that is more.
const BRIDGED_GAP: f64 = 15.0 * 60.0;
/// Past this many the list stops, since a crowd has a meeting for every two people in it.
const MOST_MEETINGS: usize = 100_000;
/// The edge of a cell, in multiples of the distance that counts as near.
const CELL_EDGE: f64 = 4.0;

/// Time comes first, so that cells sort by it.
type Cell = [i64; 4];

pub struct MeetingLog {
    nearness: Nearness,
    ledger: Ledger,
    is_complete: bool,
    blocks: Vec<Block>,
    /// The places of the blocks in each cell, and of each person's there.
    cells: HashMap<Cell, Vec<usize>>,
    own_blocks: HashMap<(Cell, usize), usize>,
    /// The blocks that have grown since they were last compared.
    grown: HashSet<usize>,
    fixes: usize,
}

impl MeetingLog {
    /// Two fixes are near if they are less than `metres`, and at most `seconds`, apart.
    pub fn new(metres: f64, seconds: f64) -> Self {
        Self {
            nearness: Nearness { metres, seconds },
            ledger: Ledger::default(),
            is_complete: true,
            blocks: Vec::new(),
            cells: HashMap::new(),
            own_blocks: HashMap::new(),
            grown: HashSet::new(),
            fixes: 0,
        }
    }

    /// Goes on from an earlier [`MeetingLog::list`], with no fix. Those that it came of may be added again.
    pub fn restart(&mut self, list: Vec<Meeting>, is_complete: bool) {
        *self = Self { is_complete, ..Self::new(self.nearness.metres, self.nearness.seconds) };
        for Meeting { who, start, end, place, file, line } in list {
            let pair = who.map(|who| self.ledger.person(&who));
            let first = Fix { time: start, place: place.unwrap_or_default(), file, line };
            self.ledger.note(pair, &first, end, self.gap());
        }
    }

    fn gap(&self) -> f64 {
        self.nearness.seconds.max(BRIDGED_GAP)
    }

    fn cell(&self, time: f64, point: [f64; 3]) -> Cell {
        let edge = CELL_EDGE * self.nearness.reach().max(1.0);
        let [x, y, z] = point.map(|metres| (metres / edge).floor() as i64);
        [(time / self.gap()).floor() as i64, x, y, z]
    }

    /// The list takes no notice of it until [`MeetingLog::update`].
    pub fn add(&mut self, who: &[Value], fix: Fix) {
        if !self.is_complete {
            return;
        }
        let person = self.ledger.person(who);
        let point = fix.in_space();
        let cell = self.cell(fix.time, point);
        let place = *self.own_blocks.entry((cell, person)).or_insert_with(|| {
            self.cells.entry(cell).or_default().push(self.blocks.len());
            self.blocks.push(Block::new(person, point));
            self.blocks.len() - 1
        });
        self.blocks[place].add(fix, point);
        self.grown.insert(place);
        self.fixes += 1;
    }

    /// Says whether the list may have changed.
    pub fn update(&mut self) -> bool {
        let mut pending = std::mem::take(&mut self.grown);
        let mut in_order: Vec<usize> = pending.iter().copied().collect();
        in_order.iter().for_each(|&place| self.blocks[place].sort());
        in_order.sort_by(|&a, &b| self.blocks[a].times()[0].total_cmp(&self.blocks[b].times()[0]).then(a.cmp(&b)));
        for &place in &in_order {
            pending.remove(&place);
            self.compare(place, &pending);
            if self.ledger.count > MOST_MEETINGS {
                self.restart(self.list(), false);
                break;
            }
        }
        !in_order.is_empty()
    }

    /// Notes a block's contacts with all others but the `pending` ones, whose turn is yet to come.
    fn compare(&mut self, place: usize, pending: &HashSet<usize>) {
        let own = &self.blocks[place];
        let gap = self.gap();
        for cell in self.cells_around(own) {
            for other_place in self.cells.get(&cell).into_iter().flatten() {
                let other = &self.blocks[*other_place];
                if other.person != own.person
                    && !pending.contains(other_place)
                    && let Some((first, end)) = own.contact(other, self.nearness)
                {
                    self.ledger.note([own.person, other.person], first, end, gap);
                }
            }
        }
    }

    fn cells_around(&self, block: &Block) -> Vec<Cell> {
        let reach = self.nearness.reach();
        // The extra second covers rounding.
        let seconds = self.nearness.seconds + 1.0;
        let [start, end] = block.times();
        let low = self.cell(start - seconds, block.bounds.low.map(|metres| metres - reach));
        let high = self.cell(end + seconds, block.bounds.high.map(|metres| metres + reach));
        let mut cells = Vec::new();
        for time in low[0]..=high[0] {
            for x in low[1]..=high[1] {
                for y in low[2]..=high[2] {
                    cells.extend((low[3]..=high[3]).map(|z| [time, x, y, z]));
                }
            }
        }
        cells
    }

    /// By their starts.
    pub fn list(&self) -> Vec<Meeting> {
        self.ledger.list()
    }

    pub fn pairs(&self) -> usize {
        self.ledger.pairs()
    }

    /// If not, it has stopped at its limit.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// An estimate.
    pub fn bytes(&self) -> usize {
        let tables = self.cells.allocation_size() + self.own_blocks.allocation_size();
        self.ledger.bytes() + tables + self.blocks.len() * size_of::<Block>() + self.fixes * size_of::<Fix>()
    }
}
