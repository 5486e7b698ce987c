//! Explains a violated property by a field that it does not read.
//!
//! Nearly every violating pair differs in its request id too. So a field counts only if records that agree in it, and
//! in the property's inputs, go on to agree in the output.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use hashbrown::HashSet;
use hypermon_adapters::Source;
use hypermon_outcome::{Finding, Kind, WitnessTrace};
use hypermon_output::words::counted;
use hypermon_specs::{Spec, printable};

use crate::groups::{Groups, Pairs};
use crate::load::{self, Extent};
use crate::log::hints::Hint;
use crate::log::shape::{Shape, Traits};
use crate::table::{Column, FieldId, Row, Table};

/// So that an explanation adds little to the time of a check.
const MOST_RECORDS: usize = 50_000;
const MOST_PAIRS: usize = 1_000;
const FEWEST_PAIRS: usize = 5;
const SAMPLED_PAIRS: usize = 2_000;
/// Of the violating pairs, at least this share differ in the field.
const MOST_OF_THEM: f64 = 0.6;

type Position = (Arc<str>, u64);

/// For each property of two traces, the records at which its first findings were decided.
#[derive(Default)]
pub struct ViolatingPairs(BTreeMap<Arc<str>, Vec<[Position; 2]>>);

impl ViolatingPairs {
    pub fn note(&mut self, finding: &Finding) {
        let (Kind::Forall, [first, second]) = (finding.kind, &finding.witness[..]) else { return };
        let pairs = self.0.entry(finding.property.clone()).or_default();
        if pairs.len() < MOST_PAIRS {
            pairs.extend(position(first).zip(position(second)).map(<[Position; 2]>::from));
        }
    }

    /// One sentence for each property that a field explains. It reads the sources again, and so passes over pipes.
    pub fn explain(mut self, spec: &Spec, sources: &[Source]) -> Result<Vec<String>> {
        self.0.retain(|_, pairs| pairs.len() >= FEWEST_PAIRS);
        let files: Vec<Source> = sources.iter().filter(|source| source.size().is_some()).cloned().collect();
        if self.0.is_empty() || files.is_empty() {
            return Ok(Vec::new());
        }
        let extent = Extent { input: spec.input.clone(), most_records: MOST_RECORDS, secret: None };
        let table = load::read(&files, extent, &mut Vec::new(), &|_| {})?;
        let traits: Vec<Traits> = table.columns.iter().map(Traits::of).collect();
        let mut sentences = Vec::new();
        for (property, positions) in &self.0 {
            let row = |(file, line): &Position| table.row_at(file, *line);
            let pairs = Pairs(positions.iter().filter_map(|[a, b]| row(a).zip(row(b))).collect());
            let Some(field) = missing_input(spec, property, &table, &traits, &pairs) else { continue };
            sentences.push(format!(
                "{property}: {:.0}% of {} differ in `{}`. If the answer may depend on it, add it to the inputs; if not, it \
                 may be what leaks",
                (100.0 * differing(&pairs, &table.columns[field])).floor(),
                counted(pairs.0.len() as u64, "violating pair"),
                printable(&table.columns[field].name),
            ));
        }
        Ok(sentences)
    }
}

fn position(trace: &WitnessTrace) -> Option<Position> {
    let step = trace.steps.last()?;
    step.file.clone().zip(step.line)
}

fn differing(pairs: &Pairs, column: &Column) -> f64 {
    pairs.share_differing(|row| column.codes[row])
}

fn missing_input(spec: &Spec, property: &str, table: &Table, traits: &[Traits], pairs: &Pairs) -> Option<FieldId> {
    let (scope, slots) = spec.slots_read_by(property).filter(|_| pairs.0.len() >= FEWEST_PAIRS)?;
    let slots = spec.scopes[scope].sources_of(slots);
    let slot_of = |field: FieldId| spec.fields.iter().position(|known| known.path == table.columns[field].name);
    let share = |field: FieldId| differing(pairs, &table.columns[field]);
    let read: Vec<FieldId> =
        table.fields().filter(|&field| slot_of(field).is_some_and(|slot| slots.contains(&slot))).collect();
    let output =
        read.iter().copied().max_by(|&a, &b| share(a).total_cmp(&share(b))).filter(|&most| share(most) > 0.5)?;
    // That two owners differ in their tokens too explains nothing.
    if matches!(traits[output].hint, Some(Hint::Person | Hint::Organisation | Hint::Credential)) {
        return None;
    }
    // What the spec's lines read counts too, so that the records which `where` drops are set apart.
    let inputs = table.fields().filter(|&field| slot_of(field).is_some() && share(field) < 0.1);
    let inputs: Vec<&Column> = inputs.map(|field| &table.columns[field]).collect();
    let rows = rows_like(table, &inputs, pairs);
    let output_column = &table.columns[output];
    let unaided = differing(&Groups::by_all(&inputs, &rows).sample_pairs(SAMPLED_PAIRS), output_column);

    let accounts = |&field: &FieldId| {
        let traits = &traits[field];
        let is_answer = traits.is_measure() || matches!(traits.hint, Some(Hint::Response | Hint::Outcome));
        if read.contains(&field) || is_answer || traits.shape == Shape::Time || share(field) < MOST_OF_THEM {
            return false;
        }
        let column = &table.columns[field];
        let agreeing = Groups::by_all(&[&inputs[..], &[column]].concat(), &rows).sample_pairs(SAMPLED_PAIRS);
        let names_output = output_column.distinct() > 20
            && differing(&Groups::by(column, &rows).sample_pairs(SAMPLED_PAIRS), output_column) < 0.1;
        agreeing.0.len() as f64 * unaided >= 10.0
            && differing(&agreeing, output_column) <= 0.4 * unaided
            && !names_output
    };
    // A user decides their language, and so accounts for as much. The coarser field says more.
    let cost =
        |field: FieldId| (table.columns[field].distinct() as f64 + 1.0).ln() * (1.0 + 5.0 * (1.0 - share(field)));
    table.fields().filter(accounts).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
}

/// The records that have the same inputs as one of the pairs.
fn rows_like(table: &Table, inputs: &[&Column], pairs: &Pairs) -> Vec<Row> {
    let violating: HashSet<Row> = pairs.0.iter().map(|&(row, _)| row).collect();
    let groups = Groups::by_all(inputs, &table.rows().collect::<Vec<_>>());
    let alike = groups.iter().filter(|group| group.iter().any(|(_, row)| violating.contains(row)));
    alike.flatten().map(|&(_, row)| row).collect()
}
