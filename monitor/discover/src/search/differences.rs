//! Pairs of records, each as the set of fields in which the two differ. Whether some inputs decide an output can be
//! read off these without going back to the records.

use hashbrown::HashMap;

use crate::groups::Discord;
use crate::load::MOST_FIELDS;
use crate::table::{Code, FieldId, Row, Table};

/// Some of the input's own fields.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct FieldSet(u128);

const _: () = assert!(MOST_FIELDS <= u128::BITS as usize);

impl FieldSet {
    pub fn of(fields: &[FieldId]) -> Self {
        Self(fields.iter().fold(0, |bits, field| bits | 1 << field.index()))
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

struct Difference {
    differing: FieldSet,
    /// The fields that one of the two lacks.
    missing: FieldSet,
}

#[derive(Default)]
pub(super) struct Differences(Vec<Difference>);

impl Differences {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Of the pairs that agree in `inputs` and have `output`, those that differ in it.
    pub fn discord(&self, inputs: FieldSet, output: FieldId) -> Discord {
        let output = FieldSet::of(&[output]);
        let mut discord = Discord::default();
        for pair in &self.0 {
            let counts = !pair.differing.meets(inputs) & !pair.missing.meets(output);
            discord.compared += usize::from(counts);
            discord.differing += usize::from(counts & pair.differing.meets(output));
        }
        discord
    }
}

/// Some records in random order, so that a pair of neighbours may lie far apart in time.
pub(super) struct Sample {
    records: Vec<(Vec<Code>, FieldSet)>,
}

impl Sample {
    pub fn new(table: &Table, rows: &[Row], most: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut rows = random.choose_multiple(rows.iter().copied(), most);
        random.shuffle(&mut rows);
        let record = |row: Row| {
            let codes: Vec<Code> = table.own_fields().map(|field| table.columns[field].codes[row]).collect();
            let missing: Vec<FieldId> = table.own_fields().filter(|&field| codes[field] == Code::NULL).collect();
            (codes, FieldSet::of(&missing))
        };
        Self { records: rows.into_iter().map(record).collect() }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Pairs each record with the one before it that agrees in `field`, or without one, with its neighbour.
    /// So there are as many pairs as records, less the field's distinct values.
    pub fn pairs(&self, field: Option<FieldId>) -> Differences {
        let mut latest = HashMap::new();
        let mut pairs = Vec::new();
        for record @ (codes, missing) in &self.records {
            let Some((others, others_missing)) = latest.insert(field.map(|field| codes[field]), record) else {
                continue;
            };
            let differing = codes.iter().zip(others).rev().fold(0, |bits, (a, b)| bits << 1 | u128::from(a != b));
            pairs.push(Difference { differing: FieldSet(differing), missing: FieldSet(missing.0 | others_missing.0) });
        }
        Differences(pairs)
    }
}
