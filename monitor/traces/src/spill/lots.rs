//! Makes a shortlist of traces that are never in memory together. Each load's sightings go to one pile for each lot.

use std::ops::{Range, RangeInclusive};

use anyhow::Result;

use super::item::Item;
use super::piles::Piles;
use super::values::{self, Taken, put_word, take_word};
use crate::TraceId;
use crate::cell::{Cell, Interner};
use crate::crew::Crew;
use crate::engine::shortlist::{Shortlister, Survey};
use crate::join::arrival::Participant;
use crate::join::sieve::Point;
use crate::join::sightings::{LOTS, Lot, Sighting};
use crate::store::{Store, TraceIndex, TraceSet};

/// What a sighting takes while its lot is searched, with its share of the tables and the candidates.
const SIGHTING_BYTES: usize = 72;
/// It is fixed, so that the shortlist does not depend on the number of threads.
const LOTS_AT_ONCE: usize = 8;

pub(super) struct Lots<'a> {
    shortlister: Shortlister<'a>,
    piles: Range<usize>,
    /// Where on the disk they begin.
    start: u64,
    /// By id.
    listed: TraceSet,
}

/// One load's sightings, as they go to the piles.
pub(super) struct Surveyed {
    lots: Vec<(Item, Vec<u8>)>,
    unscouted: Vec<TraceIndex>,
}

enum Gathered {
    All(Lot),
    /// There are groups up to this one, and groups after it.
    TooMany {
        middle: u32,
    },
}

impl<'a> Lots<'a> {
    pub fn new(shortlister: Shortlister<'a>, piles: &mut Piles) -> Self {
        Self { shortlister, start: piles.end(), piles: piles.add_piles(LOTS), listed: TraceSet::default() }
    }

    /// `ids` are the true ones of the store's traces.
    pub fn survey(&self, store: &Store, ids: &[TraceId], crew: &Crew) -> Surveyed {
        let Survey { sightings, unscouted } = self.shortlister.survey(store, Some(ids), crew);
        let mut lots = Vec::new();
        for number in 0..LOTS {
            let lot = Lot::gather(&sightings, number);
            let mut body = Vec::new();
            write(&lot, &store.values, &mut body);
            lots.push((Item::Sightings { values: lot.values.len() as u32, points: lot.points.len() as u64 }, body));
        }
        Surveyed { lots, unscouted }
    }

    pub fn add(&mut self, surveyed: Surveyed, piles: &mut Piles) -> Result<()> {
        surveyed.unscouted.into_iter().for_each(|trace| _ = self.listed.insert(trace));
        for (pile, (item, body)) in self.piles.clone().zip(surveyed.lots).filter(|(_, (_, body))| !body.is_empty()) {
            if let Item::Sightings { values, points } = item {
                piles.list[pile].steps += u64::from(values) + points;
            }
            piles.append(pile, item, |out| out.extend_from_slice(&body));
        }
        piles.take_failure()
    }

    /// The ids of the traces on the shortlist: see [`Shortlister::shortlist`].
    pub fn shortlist(mut self, known: &TraceSet, room: usize, crew: &Crew, piles: &mut Piles) -> Result<TraceSet> {
        let is_small = |&pile: &usize| piles.list[pile].steps as usize * SIGHTING_BYTES <= room / LOTS_AT_ONCE;
        let (small, large): (Vec<_>, Vec<_>) = self.piles.clone().partition(is_small);
        for together in small.chunks(LOTS_AT_ONCE).chain(large.chunks(1)) {
            for listed in crew.map(together.to_vec(), |pile| self.search(pile, known, room / together.len(), piles)) {
                self.listed.add_all(&listed?);
            }
        }
        piles.truncate(self.piles.start, self.start);
        Ok(self.listed)
    }

    /// One lot's share of the shortlist.
    fn search(&self, pile: usize, known: &TraceSet, room: usize, piles: &Piles) -> Result<TraceSet> {
        let mut listed = TraceSet::default();
        let mut unread = vec![0..=u32::MAX];
        while let Some(groups) = unread.pop() {
            match gather(pile, &groups, room, piles, &mut listed)? {
                Gathered::All(lot) => {
                    self.shortlister.candidates(lot, known).into_iter().for_each(|trace| _ = listed.insert(trace));
                }
                Gathered::TooMany { middle } => unread.extend([*groups.start()..=middle, middle + 1..=*groups.end()]),
            }
        }
        Ok(listed)
    }
}

/// Reads the sightings of some of a lot's groups. A group that does not fit alone is `listed` whole.
fn gather(
    pile: usize,
    groups: &RangeInclusive<u32>,
    room: usize,
    piles: &Piles,
    listed: &mut TraceSet,
) -> Result<Gathered> {
    let mut lot = Lot::default();
    let mut interner = Interner::default();
    let mut crowded = Vec::new();
    for stretch in 0..piles.stretches(pile) {
        let mut is_held = |group: u32, participant: Participant| {
            if crowded.contains(&group) {
                listed.insert(participant.trace());
                return false;
            }
            groups.contains(&group)
        };
        piles.read((pile, stretch), |item, body, _| read(item, body, &mut interner, &mut lot, &mut is_held))?;
        if (lot.values.len() + lot.points.len()) * SIGHTING_BYTES + interner.bytes() <= room {
            continue;
        }
        let held = || lot.members().map(|(group, _)| group);
        let Some((least, most)) = held().min().zip(held().max()) else { continue };
        if least < most {
            return Ok(Gathered::TooMany { middle: least.midpoint(most) });
        }
        lot.members().for_each(|(_, participant)| _ = listed.insert(participant.trace()));
        crowded.push(least);
        (lot, interner) = Default::default();
    }
    Ok(Gathered::All(lot))
}

fn write(lot: &Lot, interner: &Interner, out: &mut Vec<u8>) {
    let member = |group: u32, participant: Participant| u64::from(group) << 32 | u64::from(participant.0);
    for &Sighting { group, participant, likeness } in &lot.values {
        put_word(member(group, participant), out);
        match likeness.is_interned() && likeness != Sighting::UNLIKE_ALL {
            true => values::put_long(interner.interned(likeness), out),
            false => put_word(likeness.0, out),
        }
    }
    for point in &lot.points {
        put_word(member(point.group(), point.participant), out);
        point.place().into_iter().for_each(|coordinate| put_word(coordinate.to_bits(), out));
    }
}

fn read(
    item: Item,
    mut body: &[u8],
    interner: &mut Interner,
    lot: &mut Lot,
    mut is_held: impl FnMut(u32, Participant) -> bool,
) -> Result<()> {
    let Item::Sightings { values, points } = item else { return Ok(()) };
    let member = |word: u64| ((word >> 32) as u32, Participant(word as u32));
    for _ in 0..values {
        let (group, participant) = member(take_word(&mut body)?);
        let likeness: Cell = match values::take(&mut body)? {
            _ if !is_held(group, participant) => continue,
            Taken::Exact(cell) => cell,
            Taken::Long(value) => interner.cell(&value),
        };
        lot.values.push(Sighting { group, participant, likeness });
    }
    for _ in 0..points {
        let (group, participant) = member(take_word(&mut body)?);
        let place = [take_word(&mut body)?, take_word(&mut body)?].map(f64::from_bits);
        if is_held(group, participant) {
            lot.points.push(Point::new(group, participant, place));
        }
    }
    Ok(())
}
