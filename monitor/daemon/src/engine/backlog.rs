//! Holds what has been read of some files back while another may still have earlier records.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use hypermon_core::{Merge, Monitor, Queue};
use hypermon_traces::Prepared;

#[derive(Default)]
pub(super) struct Backlog {
    /// The sources that are behind or have records waiting, in the order in which they first came.
    sources: Vec<(Arc<str>, Queue)>,
    pub ahead: Ahead,
}

/// The files whose records wait. They are not read further until those are taken, which bounds the backlog.
#[derive(Clone, Default)]
pub(crate) struct Ahead(Arc<Mutex<HashSet<Arc<str>>>>);

impl Ahead {
    pub fn files(&self) -> HashSet<Arc<str>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set(&self, files: HashSet<Arc<str>>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = files;
    }
}

impl Backlog {
    /// Gives the monitor all that is due, now that these batches have come and just the files `behind` have more.
    pub fn take(&mut self, batches: Vec<Prepared>, behind: &[Arc<str>], monitor: &mut Monitor) {
        self.enqueue(batches, behind);
        self.merge(monitor);
    }

    fn enqueue(&mut self, batches: Vec<Prepared>, behind: &[Arc<str>]) {
        let mut places = HashMap::new();
        for (place, (name, queue)) in self.sources.iter_mut().enumerate() {
            places.insert(name.clone(), place);
            queue.has_more = false;
        }
        let mut names = HashSet::new();
        let mut previous = None;
        for batch in batches {
            let name = batch.source().clone();
            let is_another_file = previous.as_ref() != Some(&name);
            let is_first_of_its_name = names.insert(name.clone());
            // A name that comes again is that of a newer file, which must stand after those that were rotated between.
            if is_another_file && !is_first_of_its_name {
                places.remove(&name);
            }
            self.queue(&name, &mut places).batches.push_back(batch);
            previous = Some(name);
        }
        for name in behind {
            self.queue(name, &mut places).has_more = true;
        }
    }

    fn queue(&mut self, name: &Arc<str>, places: &mut HashMap<Arc<str>, usize>) -> &mut Queue {
        let place = *places.entry(name.clone()).or_insert(self.sources.len());
        if place == self.sources.len() {
            self.sources.push((name.clone(), Queue::default()));
        }
        &mut self.sources[place].1
    }

    fn merge(&mut self, monitor: &mut Monitor) {
        let is_needed = Merge::is_needed(monitor);
        let mut merge = Merge::default();
        let mut names = Vec::new();
        for (name, mut queue) in self.sources.drain(..) {
            // Without a clock line, no record has to wait for another.
            if !is_needed {
                queue.batches.drain(..).for_each(|batch| monitor.push(batch));
                continue;
            }
            let time = queue.batches.front().and_then(|batch| monitor.first_time(batch));
            merge.add(queue, time);
            names.push(name);
        }
        merge.run(monitor);
        self.sources = names.into_iter().zip(merge.into_queues()).collect();
        self.sources.retain(|(_, queue)| queue.has_more || !queue.batches.is_empty());
        let waiting = self.sources.iter().filter(|(_, queue)| !queue.batches.is_empty());
        self.ahead.set(waiting.map(|(name, _)| name.clone()).collect());
    }

    /// Whether no file is behind, and so no record waits.
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// An estimate of what the waiting records take.
    pub fn bytes(&self) -> usize {
        self.waiting().map(Prepared::bytes).sum()
    }

    fn waiting(&self) -> impl Iterator<Item = &Prepared> {
        self.sources.iter().flat_map(|(_, queue)| &queue.batches)
    }

    /// The arguments of the calls to [`Backlog::take`] that rebuild it. The first only fixes the order of the sources.
    pub fn save(&self) -> [(Vec<Prepared>, Vec<Arc<str>>); 2] {
        let all = self.sources.iter().map(|(name, _)| name.clone()).collect();
        let behind = self.sources.iter().filter(|(_, queue)| queue.has_more).map(|(name, _)| name.clone()).collect();
        [(Vec::new(), all), (self.waiting().map(Prepared::rest).collect(), behind)]
    }
}
