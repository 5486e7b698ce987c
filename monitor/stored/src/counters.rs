//! What the audit knows of the input. Counters add up, so it makes no difference how the input was cut or spread.

use std::collections::BTreeMap;
use std::sync::Arc;

use hypermon_specs::{ConcernKind, Spelled};
use serde::{Deserialize, Serialize};

const MOST_EXAMPLES: usize = 3;
const LONGEST_REASON: usize = 1_000;
/// Past this many inputs, those with nothing to tell are forgotten.
const MOST_INPUTS: usize = 100_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counters {
    /// The records that parsed.
    pub records: u64,
    /// A field is listed once a record has been read for it, so one that a reload adds is not missed in older records.
    pub fields: BTreeMap<Arc<str>, Presence>,
    pub inputs: BTreeMap<Arc<str>, InputCounts>,
    /// Those that bear on every scope.
    pub doubts: Doubts,
    /// By the identity of the scope that they bear on.
    pub scope_doubts: BTreeMap<Arc<str>, Doubts>,
    /// One for each field, shape and style.
    pub spellings: Vec<Spelled>,
}

/// The most that any record had of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Presence {
    Absent,
    Null,
    Filled,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InputCounts {
    pub records: u64,
    pub fields: BTreeMap<Arc<str>, Presence>,
    pub first_unparsed: Option<Example>,
    /// The sum of its batches' digests.
    pub digest: u64,
}

/// What one batch adds to the counters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BatchCounts {
    pub input: Arc<str>,
    pub records: u64,
    pub fields: Vec<(Arc<str>, Presence)>,
    pub doubts: Doubts,
    pub spellings: Vec<Spelled>,
    pub digest: u64,
}

/// The records that were skipped, or taken with a doubt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Doubts {
    /// In order of kind and field.
    doubted: Vec<Doubted>,
    /// By topic.
    suspicions: BTreeMap<Arc<str>, Suspicion>,
}

/// A doubt that stands only until one record shows that there is nothing to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Suspicion {
    /// Of the records that raise it, the first with the least reason, so that their order makes no difference to that.
    Raised(Example),
    Cleared,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doubted {
    pub kind: ConcernKind,
    /// With a field, it bears only on the properties that depend on that field.
    pub field: Option<Arc<str>>,
    pub count: u64,
    /// The first few.
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    pub file: Arc<str>,
    pub line: u64,
    pub reason: String,
}

impl Counters {
    pub fn count(&mut self, batch: &BatchCounts) {
        self.records += batch.records;
        self.doubts.add(&batch.doubts);
        self.add_spellings(&batch.spellings);
        let first_unparsed = batch.doubts.first(ConcernKind::Unparsed);
        if batch.records == 0 && first_unparsed.is_none() {
            return;
        }
        let is_new = !self.inputs.contains_key(&batch.input);
        if is_new && self.inputs.len() % MOST_INPUTS == MOST_INPUTS - 1 {
            self.inputs
                .retain(|_, input| input.records == 0 || input.fields.values().any(|&had| had == Presence::Absent));
        }
        let input = self.inputs.entry(batch.input.clone()).or_default();
        input.records += batch.records;
        input.digest = input.digest.wrapping_add(batch.digest);
        if input.first_unparsed.is_none() {
            input.first_unparsed = first_unparsed.cloned();
        }
        for (field, presence) in batch.fields.iter().filter(|_| batch.records > 0) {
            raise(&mut self.fields, field, *presence);
            raise(&mut input.fields, field, *presence);
        }
    }

    pub fn of_scope(&mut self, identity: &Arc<str>) -> &mut Doubts {
        self.scope_doubts.entry(identity.clone()).or_default()
    }

    pub fn add(&mut self, other: &Self) {
        self.records += other.records;
        self.doubts.add(&other.doubts);
        self.add_spellings(&other.spellings);
        for (field, presence) in &other.fields {
            raise(&mut self.fields, field, *presence);
        }
        for (identity, doubts) in &other.scope_doubts {
            self.of_scope(identity).add(doubts);
        }
        for (name, theirs) in &other.inputs {
            let ours = self.inputs.entry(name.clone()).or_default();
            ours.records += theirs.records;
            ours.digest = ours.digest.wrapping_add(theirs.digest);
            ours.first_unparsed = ours.first_unparsed.take().or_else(|| theirs.first_unparsed.clone());
            for (field, presence) in &theirs.fields {
                raise(&mut ours.fields, field, *presence);
            }
        }
    }

    fn add_spellings(&mut self, spellings: &[Spelled]) {
        for new in spellings {
            let is_alike =
                |known: &&mut Spelled| (known.shape, known.style, &known.field) == (new.shape, new.style, &new.field);
            match self.spellings.iter_mut().find(is_alike) {
                Some(known) => known.numbers.add(&new.numbers),
                None => self.spellings.push(new.clone()),
            }
        }
    }

    /// How many records were doubted for this reason. One that several scopes doubted counts for each.
    pub fn doubted(&self, kind: ConcernKind) -> u64 {
        self.scope_doubts.values().chain([&self.doubts]).map(|doubts| doubts.count(kind)).sum()
    }
}

fn raise(fields: &mut BTreeMap<Arc<str>, Presence>, field: &Arc<str>, presence: Presence) {
    match fields.get_mut(field) {
        Some(known) => *known = presence.max(*known),
        None => _ = fields.insert(field.clone(), presence),
    }
}

impl Doubts {
    /// Counts a record, for every property that reads it.
    pub fn note(&mut self, kind: ConcernKind, file: &Arc<str>, line: u64, reason: &str) {
        self.note_field(kind, None, file, line, reason);
    }

    #[cold]
    pub fn note_field(
        &mut self,
        kind: ConcernKind,
        field: Option<&Arc<str>>,
        file: &Arc<str>,
        line: u64,
        reason: &str,
    ) {
        let doubted = self.entry(kind, field);
        doubted.count += 1;
        if doubted.examples.len() < MOST_EXAMPLES {
            let reason = reason.chars().take(LONGEST_REASON).collect();
            doubted.examples.push(Example { file: file.clone(), line, reason });
        }
    }

    pub fn add(&mut self, other: &Self) {
        for doubted in &other.doubted {
            self.add_one(doubted);
        }
        for (topic, suspicion) in &other.suspicions {
            self.suspect(topic, suspicion.clone());
        }
    }

    pub fn suspect(&mut self, topic: &Arc<str>, new: Suspicion) {
        match (self.suspicions.get(topic), &new) {
            (Some(Suspicion::Cleared), _) => {}
            (Some(Suspicion::Raised(old)), Suspicion::Raised(new)) if old.reason <= new.reason => {}
            _ => _ = self.suspicions.insert(topic.clone(), new),
        }
    }

    /// The record that raised a suspicion which none has cleared.
    pub fn suspected(&self, topic: &str) -> Option<&Example> {
        match self.suspicions.get(topic)? {
            Suspicion::Raised(example) => Some(example),
            Suspicion::Cleared => None,
        }
    }

    pub fn add_one(&mut self, theirs: &Doubted) {
        let ours = self.entry(theirs.kind, theirs.field.as_ref());
        ours.count += theirs.count;
        let room = MOST_EXAMPLES.saturating_sub(ours.examples.len());
        ours.examples.extend(theirs.examples.iter().take(room).cloned());
    }

    pub fn list(&self) -> &[Doubted] {
        &self.doubted
    }

    pub fn count(&self, kind: ConcernKind) -> u64 {
        self.doubted.iter().filter(|doubted| doubted.kind == kind).map(|doubted| doubted.count).sum()
    }

    fn first(&self, kind: ConcernKind) -> Option<&Example> {
        self.doubted.iter().find(|doubted| doubted.kind == kind)?.examples.first()
    }

    fn entry(&mut self, kind: ConcernKind, field: Option<&Arc<str>>) -> &mut Doubted {
        let place = match self.doubted.iter().position(|known| known.kind == kind && known.field.as_ref() == field) {
            Some(place) => place,
            None => {
                let place = self.doubted.partition_point(|known| (known.kind, known.field.as_ref()) < (kind, field));
                self.doubted.insert(place, Doubted { kind, field: field.cloned(), count: 0, examples: Vec::new() });
                place
            }
        };
        &mut self.doubted[place]
    }
}
