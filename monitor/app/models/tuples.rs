//! Numbers the distinct values of some columns of the steps, a batch of steps at a time.

use hypermon_specs::Value;
use hypermon_traces::warm::touch;
use hypermon_traces::{Directory, Print, Step};

pub(super) struct Tuples {
    columns: Vec<usize>,
    directory: Directory,
    count: u32,
    values: Vec<Value>,
    /// Per queued step: the print of its tuple, and most likely its number.
    queued: Vec<(Print, u32)>,
    queued_values: Vec<Value>,
}

impl Tuples {
    pub fn new(columns: Vec<usize>) -> Self {
        let (values, queued, queued_values) = Default::default();
        Self { columns, directory: Directory::default(), count: 0, values, queued, queued_values }
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> &[Value] {
        &self.values[number as usize * self.columns.len()..][..self.columns.len()]
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub fn queue(&mut self, step: &Step<'_>) {
        if !self.columns.is_empty() {
            self.queued.push((Print::of_all(self.columns.iter().map(|&column| step.print(column))), u32::MAX));
            self.queued_values.extend(self.columns.iter().map(|&column| step.values[column].clone()));
        }
    }

    /// Makes [`Tuples::number`] quick for the queued steps.
    pub fn warm(&mut self) {
        self.queued.iter_mut().for_each(|(print, guess)| *guess = self.directory.guess(*print));
        let likely = self.queued.iter().filter(|(_, guess)| *guess < self.count).map(|&(_, guess)| self.get(guess));
        touch(likely.map(|tuple| u64::from(tuple[0].is_null() ^ tuple[tuple.len() - 1].is_null())));
    }

    /// The number of the tuple at this place in the queue, and whether it is new.
    #[inline(always)]
    pub fn number(&mut self, place: usize) -> (u32, bool) {
        let Some(&(print, guess)) = self.queued.get(place) else {
            // Without columns there is just the empty tuple.
            return (0, std::mem::replace(&mut self.count, 1) == 0);
        };
        let tuple = &self.queued_values[place * self.columns.len()..][..self.columns.len()];
        if guess < self.count && self.get(guess) == tuple {
            return (guess, false);
        }
        if let Some(known) = self.directory.find(print, |number| self.get(number) == tuple) {
            return (known, false);
        }
        self.values.extend_from_slice(tuple);
        self.directory.add(print, self.count);
        self.count += 1;
        (self.count - 1, true)
    }

    pub fn clear_queue(&mut self) {
        self.queued.clear();
        self.queued_values.clear();
    }
}
