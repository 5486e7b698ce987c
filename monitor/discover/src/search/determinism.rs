//! Responses that nearly always follow from the request.

use rayon::prelude::*;

use super::draft::{Claim, Draft, Exception, Rule, merged};
use super::excuses::{Excuses, categories, variety};
use super::inputs::Chooser;
use super::tally::Tally;
use crate::groups::{Groups, Pairs};
use crate::log::Log;
use crate::log::hints::Hint;
use crate::log::outcome::Fate;
use crate::log::scope::{Scope, none_of};
use crate::log::shape::Shape;
use crate::table::{Code, FieldId, Row, ratio, spaced};

const FEWEST_REPEATS: usize = 20;
const MOST_EXCEPTIONS: f64 = 0.07;

/// One output on one endpoint.
struct Trial<'a> {
    log: &'a Log,
    scope: &'a Scope,
    rows: &'a [Row],
    inputs: Vec<FieldId>,
    output: FieldId,
}

pub(super) fn drafts(log: &Log) -> Vec<Draft> {
    let endpoints = log.endpoints.partition.scopes.par_iter().zip(&log.endpoints.rows);
    let drafts = endpoints.flat_map_iter(|(scope, rows)| on_endpoint(log, scope, rows)).collect();
    let telling = |inputs: &[FieldId]| -> Vec<FieldId> {
        inputs.iter().copied().filter(|&input| Some(input) != log.path).collect()
    };
    merged(drafts, |a, b| match (a, b) {
        (Claim::Follows { inputs, output }, Claim::Follows { inputs: others, output: other }) => {
            output == other && telling(inputs) == telling(others)
        }
        _ => false,
    })
}

/// Whether the field may be part of the answer: it is not what is asked, nor who asks, nor an attribute of theirs.
pub(super) fn can_be_output(log: &Log, field: FieldId) -> bool {
    let traits = &log.traits[field];
    let is_setting = matches!(traits.hint, Some(Hint::Equipment | Hint::Referrer));
    !matches!(traits.shape, Shape::Time | Shape::Empty)
        && !log.is_request(field)
        && (log.is_response(field) || !(is_setting || log.is_about_asker(field) || log.holders[field].is_some()))
}

fn on_endpoint(log: &Log, scope: &Scope, rows: &[Row]) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for worst in [Fate::Served, Fate::Refused] {
        let rows: Vec<Row> = rows.iter().copied().filter(|&row| log.fates[row] <= worst).collect();
        // Only the outcome itself is compared among refusals too.
        let is_due = |&field: &FieldId| log.is_outcome(field) == (worst == Fate::Refused);
        let outputs =
            log.table.own_fields().filter(|&field| can_be_output(log, field) && log.column(field).distinct() > 1);
        let outputs: Vec<FieldId> = outputs.filter(is_due).collect();
        if rows.len() <= FEWEST_REPEATS || outputs.is_empty() {
            continue;
        }
        let chooser = Chooser::new(log, &rows);
        for output in outputs {
            if let Some(inputs) = chooser.inputs_of(output) {
                drafts.extend(Trial { log, scope, rows: &rows, inputs, output }.run());
            }
        }
    }
    drafts
}

impl Trial<'_> {
    fn run(&self) -> Vec<Draft> {
        let Self { log, rows, output, .. } = *self;
        let column = log.column(output);
        let sample: Vec<Row> = spaced(rows, 1_000).copied().collect();
        let variety = variety(log, output, &sample);
        // That a field has its usual value here too is no rule about this endpoint.
        let is_usual = |row: Row| column.counts[column.codes[row]] as usize * 2 > column.filled();
        let is_trivial =
            self.inputs.is_empty() && sample.iter().filter(|&&row| is_usual(row)).count() * 2 > sample.len();
        if is_trivial && !log.is_outcome(output) {
            return Vec::new();
        }

        let keys: Vec<_> = self.keys().into_iter().map(|field| log.column(field)).collect();
        let groups = Groups::by_all(&keys, rows);
        let mut tally = Tally::of(&groups, column, |_| true);
        if tally.rate() > 4.0 * MOST_EXCEPTIONS || (is_trivial && tally.contests.is_empty()) {
            return Vec::new();
        }
        let mut unexcused = self.draft(&tally);
        let mut excuses = Excuses::default();
        let mut categories = categories(log, &self.keys());
        categories.retain(|&field| field != output && !log.is_response(field));
        // Among many records, even one with a value of its own is no accident.
        let fewest = if tally.records >= 200 { 1 } else { 2 };
        while excuses.0.len() < 3 && excuses.extend(log, &groups, &tally.exceptions(), &categories, fewest) {
            tally = Tally::of(&groups, column, |row| !excuses.cover(log, row));
        }
        let most = if self.inputs.is_empty() { MOST_EXCEPTIONS } else { MOST_EXCEPTIONS.min(0.25 * variety) };
        if tally.repeats() < FEWEST_REPEATS || tally.rate() > most {
            return Vec::new();
        }
        let mut drafts = vec![self.draft(&tally)];
        excuses.narrow(log, &mut drafts[0]);
        if !excuses.0.is_empty() {
            excuses.account_for(log, &mut unexcused);
            unexcused.score *= 0.45;
            drafts.push(unexcused);
        }
        // Refusals and redirects that come now and then are what any endpoint has.
        drafts.retain(|draft| !is_trivial || draft.exceptions.iter().any(|exception| self.slips_through(exception)));
        drafts
    }

    /// A 304 has another size than a 200, so outcomes that vary count as inputs too.
    fn keys(&self) -> Vec<FieldId> {
        let Self { log, rows, output, .. } = *self;
        let varies = |&field: &FieldId| {
            let codes = &log.column(field).codes;
            log.is_outcome(field) && !log.is_outcome(output) && rows.iter().any(|&row| codes[row] != codes[rows[0]])
        };
        self.inputs.iter().copied().chain(log.outcomes.iter().map(|outcome| outcome.field).filter(varies)).collect()
    }

    /// Whether it was served where its like are refused.
    fn slips_through(&self, exception: &Exception) -> bool {
        let fates = &self.log.fates;
        fates[exception.row] == Fate::Served && exception.usual.is_some_and(|usual| fates[usual] == Fate::Refused)
    }

    fn draft(&self, tally: &Tally) -> Draft {
        let Self { log, output, .. } = *self;
        let exceptions = tally.exceptions();
        let mut scope = self.scope.clone();
        scope.conditions.extend(log.better_than(if log.is_outcome(output) { Fate::Failed } else { Fate::Refused }));
        if log.column(output).filled() < log.table.records() {
            scope.conditions.extend(none_of(log.column(output), &[Code::NULL]));
        }
        let slipped = exceptions.iter().filter(|exception| self.slips_through(exception)).count();
        let mut remarks = Vec::new();
        let mut weight = if !log.is_outcome(output) {
            self.weight(tally)
        } else if ratio(slipped, exceptions.len()) > 0.25 {
            remarks.push("Some requests were served where their like are refused.".into());
            0.95
        } else {
            0.35
        };
        if tally.is_mostly_handovers() {
            remarks.push("Most of these are changes that last.".into());
            weight *= 0.5;
        }
        let rule = Rule { scope, claim: Claim::Follows { inputs: self.keys(), output } };
        Draft { remarks, ..Draft::new(rule, tally.records, exceptions, weight * tally.firmness()) }
    }

    fn weight(&self, tally: &Tally) -> f64 {
        let Self { log, output, .. } = *self;
        let column = log.column(output);
        // An answer has other values here than on other endpoints, while what is asked for may have the same.
        let here = Pairs::random(self.rows, 500).discord(column).rate();
        let anywhere = log.ties.random.discord(column).rate();
        let is_local = 1.0 - here > 1.5 * (1.0 - anywhere) || column.filled() < 2 * self.rows.len();
        let role = match (log.is_response(output), is_local) {
            (true, _) => 0.85,
            (false, true) => 0.75,
            (false, false) => 0.5,
        };
        let is_borrowed = tally.contests.is_empty() || tally.is_mostly_borrowed();
        role * if is_borrowed { 1.0 } else { 0.65 } * if log.has_requests() { 1.0 } else { 0.8 }
    }
}
