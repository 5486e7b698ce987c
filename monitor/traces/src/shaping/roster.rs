//! The keys that have a run. Each has a place, which it keeps until its run ends.

use hypermon_specs::Value;
use smallvec::SmallVec;

use crate::TraceId;
use crate::cell::Print;
use crate::directory::Directory;
use crate::long_list::LongList;

pub(super) type Key = SmallVec<[Value; 1]>;

#[derive(Default)]
pub(super) struct Roster {
    directory: Directory,
    /// One for each place.
    heads: Vec<Head>,
    /// One for each place. That of a vacant place is empty.
    keys: LongList<Key>,
    vacant: Vec<u32>,
}

/// All that most records need to know of their run.
#[derive(Clone, Copy)]
struct Head {
    /// That of its key.
    print: Print,
    /// Only a plain program keeps its traces here. Otherwise it is [`TraceId::NEVER`].
    trace: TraceId,
}

const VACANT: Head = Head { print: Print::NULL, trace: TraceId::NEVER };

/// A key as it stands in a frame.
#[derive(Clone, Copy)]
pub(super) struct KeyInFrame<'a> {
    pub columns: &'a [usize],
    pub values: &'a [Value],
    pub prints: &'a [Print],
}

impl KeyInFrame<'_> {
    #[inline(always)]
    pub fn print(self) -> Print {
        key_print(self.columns, self.prints)
    }

    #[inline(always)]
    pub fn has_null(self) -> bool {
        self.columns.iter().any(|&column| self.prints[column] == Print::NULL)
    }

    #[inline(always)]
    pub fn to_key(self) -> Key {
        match *self.columns {
            [column] => Key::from_buf([self.values[column].clone()]),
            _ => self.columns.iter().map(|&column| self.values[column].clone()).collect(),
        }
    }

    fn equals(self, key: &[Value]) -> bool {
        self.columns.iter().map(|&column| &self.values[column]).eq(key)
    }
}

pub(super) fn print_of(key: &[Value]) -> Print {
    Print::of_all(key.iter().map(Print::of))
}

#[inline(always)]
fn key_print(columns: &[usize], prints: &[Print]) -> Print {
    Print::of_all(columns.iter().map(|&column| prints[column]))
}

impl Roster {
    /// Not in the directory, whose entries would touch every page of that room.
    pub fn make_room(&mut self, keys: usize) {
        self.heads.reserve(keys.saturating_sub(self.heads.len()));
    }

    /// For the prints of each frame, where its key most likely is.
    #[inline]
    pub fn guess<'a>(&self, columns: &[usize], frames: impl Iterator<Item = &'a [Print]>) -> Vec<u32> {
        match *columns {
            [column] => self.directory.guess(frames.map(|prints| prints[column])),
            _ => self.directory.guess(frames.map(|prints| key_print(columns, prints))),
        }
    }

    /// Whether the key is at this place, which may be any number.
    #[inline(always)]
    pub fn has_at(&self, place: u32, key: KeyInFrame<'_>) -> bool {
        let print = key.print();
        self.heads.get(place as usize).is_some_and(|head| head.print == print && print != VACANT.print)
            && (print.is_exact() || key.equals(self.key(place)))
    }

    pub fn find(&self, key: KeyInFrame<'_>) -> Option<u32> {
        self.directory.find(key.print(), |place| self.has_at(place, key))
    }

    pub fn find_key(&self, key: &[Value]) -> Option<u32> {
        self.directory.find(print_of(key), |place| self.key(place) == key)
    }

    /// The key must not be there yet. It gets a vacant place, or else the next one.
    #[inline(always)]
    pub fn add(&mut self, key: Key, print: Print) -> u32 {
        let head = Head { print, ..VACANT };
        let place = self.vacant.pop().unwrap_or(self.heads.len() as u32);
        if place as usize == self.heads.len() {
            self.heads.push(head);
            self.keys.push(key);
        } else {
            self.heads[place as usize] = head;
            self.keys[place as usize] = key;
        }
        self.directory.add(print, place);
        place
    }

    pub fn remove(&mut self, place: u32) {
        let head = std::mem::replace(&mut self.heads[place as usize], VACANT);
        self.directory.remove(head.print, place);
        self.vacant.push(place);
        self.keys[place as usize] = Key::new();
    }

    #[inline(always)]
    pub fn key(&self, place: u32) -> &[Value] {
        &self.keys[place as usize]
    }

    #[inline(always)]
    pub fn trace(&self, place: u32) -> Option<TraceId> {
        Some(self.heads[place as usize].trace).filter(|&trace| trace != VACANT.trace)
    }

    pub fn set_trace(&mut self, place: u32, trace: TraceId) {
        self.heads[place as usize].trace = trace;
    }

    /// The places that are not vacant, in order.
    pub fn places(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.heads).filter(|(_, head)| head.print != VACANT.print).map(|(place, _)| place)
    }

    pub fn len(&self) -> usize {
        self.heads.len() - self.vacant.len()
    }

    pub fn is_sparse(&self) -> bool {
        self.vacant.len() * 3 > self.heads.len()
    }

    /// The same keys in the same order, with no vacant place.
    pub fn closed_up(self) -> Self {
        let mut roster = Self::default();
        for (head, key) in self.heads.into_iter().zip(self.keys.into_items()) {
            if head.print != VACANT.print {
                let place = roster.add(key, head.print);
                roster.heads[place as usize] = head;
            }
        }
        roster
    }

    pub fn bytes(&self) -> usize {
        self.directory.bytes() + self.heads.capacity() * size_of::<Head>() + self.keys.bytes()
    }
}
