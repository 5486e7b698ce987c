//! Records gathered by a key, and samples of pairs that share one.

use hashbrown::HashMap;

use crate::table::{Code, Column, Row, ratio, spaced};

/// Records with their keys: equal keys stand together, and each key's records are in order.
#[derive(Default)]
pub(crate) struct Groups(Vec<(Code, Row)>);

pub(crate) type Group = [(Code, Row)];

impl Groups {
    /// Leaves out the records in which the column is null.
    pub fn by(column: &Column, rows: &[Row]) -> Self {
        let entries = rows.iter().map(|&row| (column.codes[row], row)).filter(|&(code, _)| code != Code::NULL);
        Self::sorted(entries, column.values.len())
    }

    /// Here null is a value like any other. With no columns, all the records are one group.
    pub fn by_all(columns: &[&Column], rows: &[Row]) -> Self {
        let mut keys = vec![Code::NULL; rows.len()];
        let mut distinct = 1;
        for column in columns {
            distinct = refine(&mut keys, rows.iter().map(|&row| column.codes[row]));
        }
        Self::sorted(keys.iter().copied().zip(rows.iter().copied()), distinct)
    }

    fn sorted(entries: impl Iterator<Item = (Code, Row)> + Clone, keys: usize) -> Self {
        let mut next = vec![0u32; keys];
        for (code, _) in entries.clone() {
            next[code] += 1;
        }
        let mut total = 0;
        for place in &mut next {
            total += std::mem::replace(place, total);
        }
        let mut sorted = vec![(Code::NULL, Row(0)); total as usize];
        for (code, row) in entries {
            sorted[next[code] as usize] = (code, row);
            next[code] += 1;
        }
        Self(sorted)
    }

    pub fn retain(&mut self, keep: impl Fn(Code) -> bool) {
        self.0.retain(|&(code, _)| keep(code));
    }

    /// The groups within each of `parts` sets of records.
    pub fn split(&self, parts: usize, part_of: impl Fn(Code, Row) -> Option<usize>) -> Vec<Self> {
        let mut split: Vec<Self> = (0..parts).map(|_| Self::default()).collect();
        for &(code, row) in &self.0 {
            if let Some(part) = part_of(code, row) {
                split[part].0.push((code, row));
            }
        }
        split
    }

    pub fn records(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Group> {
        self.0.chunk_by(|a, b| a.0 == b.0)
    }

    /// The groups of two records or more.
    pub fn repeated(&self) -> impl Iterator<Item = &Group> {
        self.iter().filter(|group| group.len() > 1)
    }

    pub fn sample_rows(&self, most: usize) -> Vec<Row> {
        spaced(&self.0, most).map(|&(_, row)| row).collect()
    }

    /// About `most` pairs of records with one key. Each key gets a like share, so that a few busy ones hide no others.
    pub fn sample_pairs(&self, most: usize) -> Pairs {
        let repeated: Vec<&Group> = self.repeated().collect();
        let each = most.div_ceil(repeated.len().max(1));
        let mut random = fastrand::Rng::with_seed(1);
        let mut pairs = Vec::new();
        for group in spaced(&repeated, most) {
            for _ in 0..each.min(group.len() - 1) {
                let first = random.usize(..group.len());
                let second = (first + random.usize(1..group.len())) % group.len();
                pairs.push((group[first].1, group[second].1));
            }
        }
        Pairs(pairs)
    }
}

/// Splits the classes in `keys` by one more value each, and gives the number of classes.
pub(crate) fn refine(keys: &mut [Code], codes: impl Iterator<Item = Code>) -> usize {
    let mut classes = HashMap::new();
    for (key, code) in keys.iter_mut().zip(codes) {
        let next = Code::new(classes.len());
        *key = *classes.entry((*key, code)).or_insert(next);
    }
    classes.len()
}

pub(crate) struct Pairs(pub Vec<(Row, Row)>);

/// How many pairs could be compared, and how many of those differ.
#[derive(Clone, Copy, Default)]
pub(crate) struct Discord {
    pub compared: usize,
    pub differing: usize,
}

impl Discord {
    pub fn add(&mut self, differs: bool) {
        self.compared += 1;
        self.differing += usize::from(differs);
    }

    pub fn rate(self) -> f64 {
        ratio(self.differing, self.compared)
    }
}

impl Pairs {
    /// Pairs with nothing in common but that they are among `rows`.
    pub fn random(rows: &[Row], most: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || rows[random.usize(..rows.len())];
        let pairs = (0..most.min(rows.len() * 4)).map(|_| (draw(), draw()));
        Self(pairs.filter(|(a, b)| a != b).collect())
    }

    /// Only pairs in which both records have the field are compared.
    pub fn discord(&self, column: &Column) -> Discord {
        let mut discord = Discord::default();
        for &(a, b) in &self.0 {
            let (a, b) = (column.codes[a], column.codes[b]);
            if a != Code::NULL && b != Code::NULL {
                discord.add(a != b);
            }
        }
        discord
    }

    /// The share of the pairs in which `key` differs.
    pub fn share_differing<K: PartialEq>(&self, key: impl Fn(Row) -> K) -> f64 {
        ratio(self.0.iter().filter(|&&(a, b)| key(a) != key(b)).count(), self.0.len())
    }
}
