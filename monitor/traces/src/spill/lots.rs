//! Makes a shortlist of traces that are never in memory together. Each load's sightings go to one pile for each lot.

use std::ops::Range;

use anyhow::Result;

use super::piles::{Item, Piles};
use super::values::{self, Taken, put_word, take_word};
use crate::TraceId;
use crate::cell::{Cell, Interner};
use crate::crew::Crew;
use crate::engine::shortlist::{Shortlister, Survey};
use crate::join::arrival::Participant;
use crate::join::sieve::Point;
use crate::join::sightings::{LOTS, Lot, Sighting};
use crate::store::{Store, TraceSet};

/// What a sighting takes while its lot is searched, with its share of the tables and the candidates.
const SIGHTING_BYTES: usize = 72;

pub(super) struct Lots<'a> {
    shortlister: Shortlister<'a>,
    piles: Range<usize>,
    /// Where on the disk they begin.
    start: u64,
    /// By id.
    listed: TraceSet,
}

impl<'a> Lots<'a> {
    pub fn new(shortlister: Shortlister<'a>, piles: &mut Piles) -> Self {
        Self { shortlister, start: piles.end(), piles: piles.add_piles(LOTS), listed: TraceSet::default() }
    }

    /// `ids` are the true ones of the store's traces.
    pub fn survey(&mut self, store: &Store, ids: &[TraceId], crew: &Crew, piles: &mut Piles) -> Result<()> {
        let Survey { sightings, unscouted } = self.shortlister.survey(store, Some(ids), crew);
        unscouted.into_iter().for_each(|trace| _ = self.listed.insert(trace));
        let mut body = Vec::new();
        for (number, pile) in self.piles.clone().enumerate() {
            let lot = Lot::gather(&sightings, number);
            body.clear();
            write(&lot, &store.values, &mut body);
            piles.list[pile].steps += (lot.values.len() + lot.points.len()) as u64;
            piles.append(pile, &Item::Sightings { values: lot.values.len(), points: lot.points.len() }, &body);
        }
        piles.take_failure()
    }

    /// The ids of the traces on the shortlist: see [`Shortlister::shortlist`].
    pub fn shortlist(mut self, known: &TraceSet, room: usize, piles: &mut Piles) -> Result<TraceSet> {
        for pile in self.piles.clone() {
            let mut lot = Lot::default();
            let mut interner = Interner::default();
            let mut fits = piles.list[pile].steps as usize * SIGHTING_BYTES <= room;
            for stretch in 0..piles.stretches(pile) {
                piles.read((pile, stretch), |item, body, _| read(item, body, &mut interner, &mut lot))?;
                fits &= interner.bytes() <= room / 2;
                if !fits {
                    let values = lot.values.drain(..).map(|sighting| sighting.participant);
                    for participant in values.chain(lot.points.drain(..).map(|point| point.participant)) {
                        self.listed.insert(participant.trace());
                    }
                    interner = Interner::default();
                }
            }
            self.shortlister.candidates(lot, known).into_iter().for_each(|trace| _ = self.listed.insert(trace));
        }
        piles.truncate(self.piles.start, self.start);
        Ok(self.listed)
    }
}

fn write(lot: &Lot, interner: &Interner, out: &mut Vec<u8>) {
    let member = |group: u32, participant: Participant| u64::from(group) << 32 | u64::from(participant.0);
    for &Sighting { group, participant, likeness } in &lot.values {
        put_word(member(group, participant), out);
        match likeness.is_interned() && likeness != Sighting::UNLIKE_ALL {
            true => values::put_long(&interner.value(likeness), out),
            false => put_word(likeness.0, out),
        }
    }
    for point in &lot.points {
        put_word(member(point.group(), point.participant), out);
        point.place().into_iter().for_each(|coordinate| put_word(coordinate.to_bits(), out));
    }
}

fn read(item: Item, mut body: &[u8], interner: &mut Interner, lot: &mut Lot) -> Result<()> {
    let Item::Sightings { values, points } = item else { return Ok(()) };
    let member = |word: u64| ((word >> 32) as u32, Participant(word as u32));
    for _ in 0..values {
        let (group, participant) = member(take_word(&mut body)?);
        let likeness: Cell = match values::take(&mut body)? {
            Taken::Exact(cell) => cell,
            Taken::Long(value) => interner.cell(&value),
        };
        lot.values.push(Sighting { group, participant, likeness });
    }
    for _ in 0..points {
        let (group, participant) = member(take_word(&mut body)?);
        let place = [take_word(&mut body)?, take_word(&mut body)?].map(f64::from_bits);
        lot.points.push(Point::new(group, participant, place));
    }
    Ok(())
}
