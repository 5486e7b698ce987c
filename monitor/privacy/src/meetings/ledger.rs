//! The meetings so far. Contacts may come in any order, and more than once.

use hashbrown::HashMap;
use hypermon_outcome::Meeting;
use hypermon_specs::Value;

use super::block::Fix;

struct Stretch {
    first: Fix,
    end: f64,
}

#[derive(Default)]
pub(super) struct Ledger {
    people: Vec<Vec<Value>>,
    numbers: HashMap<Vec<Value>, usize>,
    /// For each pair, lower number first, its meetings in order.
    pairs: HashMap<[usize; 2], Vec<Stretch>>,
    pub count: usize,
}

impl Ledger {
    pub fn person(&mut self, who: &[Value]) -> usize {
        *self.numbers.entry_ref(who).or_insert_with(|| {
            self.people.push(who.to_vec());
            self.people.len() - 1
        })
    }

    pub fn pairs(&self) -> usize {
        self.pairs.len()
    }

    /// Joins the contact with each of the pair's meetings that is at most `gap` seconds from it.
    pub fn note(&mut self, mut pair: [usize; 2], first: &Fix, end: f64, gap: f64) {
        pair.sort_unstable();
        let stretches = self.pairs.entry(pair).or_default();
        let from = stretches.partition_point(|earlier| first.time - earlier.end > gap);
        let to = stretches.partition_point(|later| later.first.time - end <= gap);
        let mut joined = Stretch { first: first.clone(), end };
        for known in stretches.drain(from..to) {
            joined.end = joined.end.max(known.end);
            joined.first = std::cmp::min_by(joined.first, known.first, Fix::order);
        }
        stretches.insert(from, joined);
        self.count = self.count + 1 - (to - from);
    }

    /// By their starts, and then by who met.
    pub fn list(&self) -> Vec<Meeting> {
        let order = |one: &[Value], other: &[Value]| {
            let mut orders = one.iter().zip(other).map(|(one, other)| one.total_order(other));
            orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        };
        let mut list = Vec::with_capacity(self.count);
        for (pair, stretches) in &self.pairs {
            let mut who = pair.map(|person| self.people[person].clone());
            who.sort_by(|one, other| order(one, other));
            for Stretch { first, end } in stretches {
                let Fix { time, place, file, line } = first.clone();
                list.push(Meeting { who: who.clone(), start: time, end: *end, place: Some(place), file, line });
            }
        }
        list.sort_by(|one, other| {
            let by_person = |side: usize| order(&one.who[side], &other.who[side]);
            one.start.total_cmp(&other.start).then_with(|| by_person(0)).then_with(|| by_person(1))
        });
        list
    }

    pub fn bytes(&self) -> usize {
        let people = self.people.len() * 2 * size_of::<Value>() + self.numbers.allocation_size();
        people + self.pairs.allocation_size() + self.count * size_of::<Stretch>()
    }
}
