//! Fields that give the secret away, among the records of one endpoint.

use anyhow::{Result, ensure};
use hypermon_output::words::{counted, number};
use hypermon_statistics::{IndependenceTest, Limit, Observed, Sample, Settings, Summary};
use rayon::prelude::*;

use super::draft::{ABSENT, Claim, Draft, Rule, merged};
use super::leak_remark::leak_remark;
use crate::groups::{Groups, Pairs};
use crate::lists::{listed, quoted};
use crate::log::Log;
use crate::log::scope::{Scope, none_of};
use crate::log::shape::Shape;
use crate::table::{Code, Column, FieldId, Row};

/// The most that the chance of reporting any leak may be, if there is none. The tests share it equally.
const LEVEL: f64 = 0.01;
/// How many samples all the tests together may take. Past that, each first tries some stretches of its records.
const EFFORT: usize = 4_000_000;
const STRETCHES: usize = 16;
const SHORTEST_STRETCH: usize = 100;
/// The level at which those stretches make it worth reading all the records.
const SCREENING_LEVEL: f64 = 0.1;
const SAMPLED_PAIRS: usize = 1_000;

/// The records of one endpoint that have the secret.
struct Site<'a> {
    scope: &'a Scope,
    rows: Vec<Row>,
    random: Pairs,
    /// Pairs with the same path. `None` if the secret follows from that: `/users/{id}` may well tell who exists.
    same_path: Option<Pairs>,
}

/// One field on one endpoint.
struct Trial<'a> {
    log: &'a Log,
    site: &'a Site<'a>,
    secret: FieldId,
    observed: FieldId,
    given: Option<FieldId>,
    /// Whether some records lack the field, which may itself be the leak.
    is_sparse: bool,
}

pub(super) fn drafts(log: &Log, secret: FieldId, notes: &mut Vec<String>) -> Result<Vec<Draft>> {
    let name = quoted(&log.column(secret).name);
    ensure!(log.column(secret).distinct() > 1, "{name} has no two different values, so nothing could give it away");
    let others = log.table.own_fields().filter(|&field| field != secret && !log.is_request(field));
    let others = others.filter(|&field| !matches!(log.traits[field].shape, Shape::Time | Shape::Empty));
    let (personal, fields): (Vec<_>, Vec<_>) = others.partition(|&field| is_personal(log, secret, field));

    let endpoints = log.endpoints.partition.scopes.par_iter().zip(&log.endpoints.rows);
    let sites: Vec<Site> = endpoints.filter_map(|(scope, rows)| Site::new(log, secret, scope, rows)).collect();
    ensure!(!sites.is_empty(), "no route has enough records with different values of {name}, so no leak could show");
    let mut trials = Vec::new();
    for site in &sites {
        trials.extend(fields.iter().filter_map(|&observed| Trial::new(log, site, secret, observed)));
    }

    let level = LEVEL / trials.len().max(1) as f64;
    let most = most_samples(&trials);
    let summaries: Vec<Summary> = trials.par_iter().map(|trial| trial.run(level, most)).collect();
    let drafts = trials.iter().zip(&summaries).filter_map(|(trial, summary)| trial.draft(summary)).collect();

    notes.push(format!(
        "{} for leaks of {name} on {}; the chance of any false leak is at most {LEVEL}.",
        counted(trials.len() as u64, "test"),
        counted(sites.len() as u64, "route"),
    ));
    if !personal.is_empty() {
        let names: Vec<String> = personal.iter().map(|&field| log.column(field).name.clone()).collect();
        notes.push(format!("Not tested for leaks, since they describe who asks: {}.", listed(&names)));
    }
    let is_weak = |summary: &&Summary| summary.decided_at.is_none() && summary.ruled_out.is_none();
    if let weak @ 1.. = summaries.iter().filter(is_weak).count() {
        notes.push(format!("{} had too few records to rule out any leak.", counted(weak as u64, "test")));
    }
    if trials.iter().any(|trial| trial.site.rows.len() > most) {
        let most = number(most as u64);
        notes.push(format!("On busy routes, leaks were sought in about {most} records, so a faint one may not show."));
    }
    if summaries.iter().any(|summary| summary.limits.contains(&Limit::Classes)) {
        notes.push(format!("Only the first {} values of {name} on a route were told apart.", Limit::Classes.most()));
    }
    Ok(merged(drafts, |a, b| a.observed() == b.observed()))
}

/// Who asks may well go with the secret, and so may their language. Neither is sent back to anybody.
fn is_personal(log: &Log, secret: FieldId, field: FieldId) -> bool {
    let is_attribute = log.holders[field].is_some() && !log.ties.decides(secret, field);
    !log.is_response(field) && (log.is_about_asker(field) || is_attribute)
}

/// The most samples for each trial that keeps them all within the effort.
fn most_samples(trials: &[Trial]) -> usize {
    let mut sizes: Vec<usize> = trials.iter().map(|trial| trial.site.rows.len()).collect();
    sizes.sort_unstable();
    let mut effort = EFFORT;
    for (place, &size) in sizes.iter().enumerate() {
        let share = effort / (sizes.len() - place);
        if size > share {
            return share.max(STRETCHES * SHORTEST_STRETCH);
        }
        effort -= size;
    }
    usize::MAX
}

fn varies(column: &Column, rows: &[Row]) -> bool {
    rows.iter().any(|&row| column.codes[row] != column.codes[rows[0]])
}

/// How far apart the values of a pair typically are: for measurements the median, and otherwise the share that differ.
fn spread(log: &Log, field: FieldId, pairs: &Pairs) -> f64 {
    let column = log.column(field);
    let distance = |&(a, b): &(Row, Row)| Some((column.value(a).as_f64()? - column.value(b).as_f64()?).abs());
    let mut distances: Vec<f64> = pairs.0.iter().filter_map(distance).collect();
    if column.distinct() < 50 || distances.len() * 2 <= pairs.0.len() {
        return pairs.share_differing(|row| column.codes[row]);
    }
    distances.sort_by(f64::total_cmp);
    distances[distances.len() / 2]
}

impl<'a> Site<'a> {
    fn new(log: &Log, secret: FieldId, scope: &'a Scope, rows: &[Row]) -> Option<Self> {
        let secrets = log.column(secret);
        let rows: Vec<Row> = rows.iter().copied().filter(|&row| secrets.codes[row] != Code::NULL).collect();
        if !varies(secrets, &rows) {
            return None;
        }
        let random = Pairs::random(&rows, SAMPLED_PAIRS);
        let path = log.path.map(|path| log.column(path)).filter(|path| varies(path, &rows));
        let same_path = path.map(|path| Groups::by(path, &rows).sample_pairs(SAMPLED_PAIRS));
        let same_path = same_path.filter(|pairs| pairs.discord(secrets).rate() > 0.2 * random.discord(secrets).rate());
        Some(Self { scope, rows, random, same_path })
    }
}

impl<'a> Trial<'a> {
    fn new(log: &'a Log, site: &'a Site<'a>, secret: FieldId, observed: FieldId) -> Option<Self> {
        let column = log.column(observed);
        // Each product's page has its own size, and members may prefer other products than guests do.
        let follows_path = |pairs: &Pairs| spread(log, observed, pairs) < 0.8 * spread(log, observed, &site.random);
        varies(column, &site.rows).then(|| Self {
            log,
            site,
            secret,
            observed,
            given: log.path.filter(|_| site.same_path.as_ref().is_some_and(follows_path)),
            is_sparse: site.rows.iter().any(|&row| column.codes[row] == Code::NULL),
        })
    }

    /// Only a test on all the records finds a leak, so screening adds no false ones, and `check` finds the same.
    fn run(&self, level: f64, most: usize) -> Summary {
        let rows = &self.site.rows;
        if rows.len() > most {
            let parts = rows.chunks(rows.len().div_ceil(STRETCHES));
            let screening = self.test(SCREENING_LEVEL, parts.flat_map(|part| part.iter().take(most / STRETCHES)));
            if screening.decided_at().is_none() {
                return screening.summary();
            }
        }
        self.test(level, rows.iter()).summary()
    }

    fn test<'r>(&self, level: f64, rows: impl Iterator<Item = &'r Row>) -> IndependenceTest {
        let text = |field: FieldId, row: Row| self.log.column(field).value(row).as_text();
        let mut test = IndependenceTest::new(Settings { level, within: 0.0 });
        for &row in rows {
            let stratum = self.given.and_then(|given| text(given, row)).unwrap_or_default();
            let class = text(self.secret, row).unwrap_or_default();
            let spelling;
            let value = match self.log.column(self.observed).value(row).as_f64() {
                Some(number) => Observed::Number(number),
                None => {
                    spelling = text(self.observed, row);
                    Observed::Text(spelling.as_deref().unwrap_or(ABSENT))
                }
            };
            test.observe(Sample { stratum: &stratum, class: &class, value });
        }
        test.finish();
        test
    }

    fn draft(&self, summary: &Summary) -> Option<Draft> {
        let Self { log, site, secret, observed, given, is_sparse } = *self;
        let decided_at = summary.decided_at?;
        let mut scope = site.scope.clone();
        if log.column(secret).filled() < log.table.records() {
            scope.conditions.extend(none_of(log.column(secret), &[Code::NULL]));
        }
        let remarks = summary.leaks.first().map(|leak| leak_remark(log, &scope.name, [observed, secret], leak));
        let rule = Rule { scope, claim: Claim::Independent { observed, secret, given, is_sparse } };
        // The user asked for leaks, so they come before all else, and the plainest first.
        let score = 2.0 + 1.0 / decided_at as f64;
        Some(Draft { remarks: remarks.into_iter().collect(), ..Draft::new(rule, site.rows.len(), Vec::new(), score) })
    }
}
