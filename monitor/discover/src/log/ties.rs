//! How the fields depend on each other, estimated from pairs of records that agree in one of them.

use hypermon_specs::Value;
use rayon::prelude::*;

use super::shape::{Shape, Traits};
use crate::groups::{Groups, Pairs};
use crate::table::{Column, FieldId, Row, Table};

const PAIRS: usize = 1_500;

pub(crate) struct Ties {
    /// For each field, pairs of records that have the same value in it.
    pub pairs: Vec<Pairs>,
    pub random: Pairs,
    /// For each field, those whose values nearly always follow from its own.
    followers: Vec<Vec<FieldId>>,
}

impl Ties {
    pub fn of(table: &Table, traits: &[Traits], rows: &[Row]) -> Self {
        let sample = |(column, traits): (&Column, &Traits)| {
            if !traits.can_name() && traits.shape != Shape::Flag {
                return Pairs(Vec::new());
            }
            let mut groups = Groups::by(column, rows);
            groups.retain(|code| !traits.placeholders.contains(&code));
            groups.sample_pairs(PAIRS)
        };
        let pairs: Vec<Pairs> = table.columns.par_iter().zip(traits).map(sample).collect();
        let chances: Vec<f64> = table.columns.par_iter().map(chance_of_differing).collect();
        let followers = |(place, pairs): (usize, &Pairs)| {
            let follows = |&field: &FieldId| {
                let discord = pairs.discord(&table.columns[field]);
                let expected = discord.compared as f64 * chances[field];
                field.index() != place && expected >= 10.0 && discord.rate() <= 0.15 * chances[field]
            };
            table.own_fields().filter(follows).collect()
        };
        let followers = pairs.par_iter().enumerate().map(followers).collect();
        Self { pairs, random: Pairs::random(rows, PAIRS), followers }
    }

    pub fn decides(&self, field: FieldId, follower: FieldId) -> bool {
        self.followers[field].contains(&follower)
    }

    /// Whether it decides the other without being the same thing by another name.
    pub fn is_finer(&self, field: FieldId, other: FieldId) -> bool {
        self.decides(field, other) && !self.decides(other, field)
    }

    /// In how many other fields records look alike when they agree in this one. An operation's records have the same
    /// fields filled, with numbers of a like size and ids of a like spelling.
    pub fn influence(&self, table: &Table, field: FieldId) -> f64 {
        let mut influence = 0.0;
        for other in table.own_fields().filter(|&other| other != field) {
            let column = &table.columns[other];
            let look = |row: Row| look(column.value(row), column.distinct() > 50);
            let chance = self.random.share_differing(look);
            if chance > 0.05 {
                influence += (0.9 - self.pairs[field].share_differing(look) / chance).max(0.0);
            }
        }
        influence
    }
}

/// That two records which have the field differ in it.
fn chance_of_differing(column: &Column) -> f64 {
    let filled = column.filled().max(1) as f64;
    1.0 - column.entries().map(|(_, _, count)| (count as f64 / filled).powi(2)).sum::<f64>()
}

fn look(value: &Value, is_one_of_many: bool) -> Option<i32> {
    match value {
        Value::Null => None,
        Value::Text(text) if is_one_of_many => Some(text.bytes().next().map_or(0, i32::from)),
        _ if is_one_of_many => Some(value.as_f64().map_or(0, |number| number.abs().log2().floor() as i32)),
        _ => Some(0),
    }
}
