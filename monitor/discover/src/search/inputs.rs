//! Chooses, from a sample of one endpoint's records, the few inputs that an output follows from.

use super::differences::{Differences, FieldSet, Sample};
use crate::groups::Discord;
use crate::log::Log;
use crate::log::shape::Shape;
use crate::table::{FieldId, Row};

const SAMPLED_RECORDS: usize = 3_000;
const MOST_INPUTS: usize = 3;
/// How many first inputs are tried with further ones.
const BEAM: usize = 4;
const FEWEST_PAIRS: usize = 20;
/// Either record of a pair may be the exception, so this allows half as many of those.
const MOST_DISCORD: f64 = 0.12;

struct Input {
    field: FieldId,
    /// Pairs that agree in it.
    pairs: Differences,
    distinct: usize,
}

pub(super) struct Chooser<'a> {
    log: &'a Log,
    any: Differences,
    inputs: Vec<Input>,
}

/// Some inputs, with how well they do. The pairs are those of the first.
#[derive(Clone)]
struct Choice<'a> {
    inputs: Vec<&'a Input>,
    discord: Discord,
}

impl<'a> Chooser<'a> {
    pub fn new(log: &'a Log, rows: &[Row]) -> Self {
        let sample = Sample::new(&log.table, rows, SAMPLED_RECORDS);
        let can_be_input = |&field: &FieldId| {
            !log.is_response(field) && !matches!(log.traits[field].shape, Shape::Time | Shape::Empty)
        };
        let input = |field| {
            let pairs = sample.pairs(Some(field));
            Input { field, distinct: sample.len() - pairs.len(), pairs }
        };
        let inputs = log.table.own_fields().filter(can_be_input).map(input);
        let inputs = inputs.filter(|input| input.distinct > 1 && input.pairs.len() >= FEWEST_PAIRS).collect();
        Self { log, any: sample.pairs(None), inputs }
    }

    /// Of the sets that do, the one with the fewest combinations of values. It is empty if the output hardly varies.
    pub fn inputs_of(&self, output: FieldId) -> Option<Vec<FieldId>> {
        let unaided = self.any.discord(FieldSet::default(), output);
        if unaided.compared < FEWEST_PAIRS {
            return None;
        }
        let suffices = |choice: &Choice| {
            let expected = choice.discord.compared as f64 * unaided.rate();
            choice.discord.rate() <= MOST_DISCORD.min(0.25 * unaided.rate()) && expected >= 12.0
        };
        if unaided.rate() <= MOST_DISCORD {
            return Some(Vec::new());
        }
        let (mut sufficient, mut partial): (Vec<_>, Vec<_>) = self.extensions(&[], output).partition(suffices);
        partial.retain(|choice| choice.discord.rate() < 0.98 * unaided.rate());
        partial.sort_by(|a, b| a.promise().total_cmp(&b.promise()));
        for mut choice in partial.into_iter().take(BEAM) {
            while choice.inputs.len() < MOST_INPUTS {
                let (enough, rest): (Vec<_>, Vec<_>) = self.extensions(&choice.inputs, output).partition(suffices);
                let best = rest.into_iter().min_by(|a, b| a.promise().total_cmp(&b.promise()));
                let is_done = !enough.is_empty();
                sufficient.extend(enough);
                match best.filter(|best| !is_done && best.promise() < 0.95 * choice.promise()) {
                    Some(best) => choice = best,
                    None => break,
                }
            }
        }
        let best = sufficient.into_iter().min_by(|a, b| self.cost(a).total_cmp(&self.cost(b)))?;
        let mut fields: Vec<FieldId> = best.inputs.iter().map(|input| input.field).collect();
        fields.sort_by_key(|&field| (Some(field) != self.log.path, field));
        Some(fields)
    }

    fn extensions<'s>(&'s self, chosen: &[&'s Input], output: FieldId) -> impl Iterator<Item = Choice<'s>> {
        let is_new =
            move |input: &&Input| input.field != output && chosen.iter().all(|known| known.field != input.field);
        let extend = move |input| {
            let mut inputs = [chosen, &[input]].concat();
            // The finest input leaves the most pairs for the others to agree in.
            inputs.sort_by_key(|input: &&Input| input.pairs.len());
            let fields: Vec<FieldId> = inputs.iter().map(|input| input.field).collect();
            Choice { discord: inputs[0].pairs.discord(FieldSet::of(&fields), output), inputs }
        };
        self.inputs.iter().filter(is_new).map(extend).filter(|choice| choice.discord.compared >= FEWEST_PAIRS)
    }

    /// What is asked, and who asks, are likelier causes than another field that happens to go with the output.
    fn cost(&self, choice: &Choice) -> f64 {
        let is_cause = |field| self.log.is_request(field) || self.log.holders[field].is_some();
        let cost = |input: &&Input| input.distinct as f64 * if is_cause(input.field) { 1.0 } else { 3.0 };
        choice.inputs.iter().map(cost).product::<f64>() * (1.0 + 10.0 * choice.discord.rate())
    }
}

impl Choice<'_> {
    /// The rate of discord, with a margin that keeps a few lucky pairs from winning. Lower is better.
    fn promise(&self) -> f64 {
        self.discord.rate() + 0.5 / (self.discord.compared as f64).sqrt()
    }
}
