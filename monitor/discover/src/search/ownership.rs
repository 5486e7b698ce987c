//! Values that nearly always go with one owner.

use super::draft::{Claim, Draft, Rule, merged};
use super::excuses::{Excuses, categories, counts, variety};
use super::places::{Place, Places};
use super::tally::{Contest, Tally};
use crate::groups::Pairs;
use crate::lists::listed_values;
use crate::log::Log;
use crate::log::hints::Hint;
use crate::log::outcome::Fate;
use crate::log::scope::none_of;
use crate::log::shape::Shape;
use crate::table::{Code, FieldId, Row, ratio};

const SAMPLED: usize = 600;
const FEWEST_REPEATS: usize = 15;
/// As a share of what guessing the commonest owner gets wrong: the most exceptions that a rule may have, and the most
/// that are worth looking for an excuse for.
const MOST_EXCEPTIONS: f64 = 0.12;
const MOST_BEFORE_EXCUSES: f64 = 0.4;
/// With more exceptions than this in the whole log, some part of it may obey the rule much better.
const CLEAN: f64 = 0.004;
const MOST_SHARED_VALUES: usize = 5_000;

/// A place, with samples by which most owners are ruled out quickly.
struct Site<'a> {
    place: &'a Place,
    pairs: Pairs,
    rows: Vec<Row>,
}

/// One value and one owner, in one place.
struct Trial<'a> {
    log: &'a Log,
    site: &'a Site<'a>,
    value: FieldId,
    owner: FieldId,
}

struct Finding {
    drafts: Vec<Draft>,
    rate: f64,
    repeats: usize,
}

pub(super) fn can_be_owned(log: &Log, field: FieldId) -> bool {
    let is_category = log.is_outcome(field) || log.endpoint_fields.contains(&field);
    log.traits[field].can_name() && log.column(field).distinct() >= 5 && !is_category
}

fn can_own(log: &Log, owner: FieldId, value: FieldId) -> bool {
    // An id in the path can own what is outside it: a user belongs to the tenant in `/tenants/{id}`.
    let is_coarser_id = log.column(owner).piece.is_some()
        && !log.is_request(value)
        && log.is_about_asker(value)
        && log.column(owner).distinct() <= log.column(value).distinct();
    let is_excluded =
        log.is_response(owner) || log.operations.contains(&owner) || log.is_request(owner) && !is_coarser_id;
    owner != value && log.traits[owner].can_name() && log.column(owner).distinct() >= 2 && !is_excluded
}

pub(super) fn drafts(log: &Log, value: FieldId, places: &Places) -> Vec<Draft> {
    let whole = Site::new(&places.whole);
    let divisions: Vec<Vec<Site>> =
        places.divisions.iter().map(|parts| parts.iter().map(Site::new).collect()).collect();
    let mut drafts = Vec::new();
    let mut held_by = Vec::new();
    for owner in log.table.fields().filter(|&owner| can_own(log, owner, value)) {
        let overall = Trial { log, site: &whole, value, owner }.run();
        let overall_rate = overall.as_ref().map_or(1.0, |finding| finding.rate);
        if overall_rate == 0.0 {
            held_by.push(owner);
        }
        drafts.extend(overall.into_iter().flat_map(|finding| finding.drafts));
        for sites in divisions.iter().filter(|_| overall_rate > CLEAN) {
            let findings = sites.iter().filter_map(|site| Trial { log, site, value, owner }.run());
            let is_better = |finding: &Finding| {
                let expected = overall_rate * finding.repeats as f64;
                expected >= 10.0 + 4.0 * finding.rate * finding.repeats as f64
            };
            drafts.extend(merged(findings.filter(is_better).flat_map(|finding| finding.drafts).collect(), Claim::eq));
        }
    }
    // If a session never changes its user, then a change of language in it is only the user's own.
    for draft in &mut drafts {
        if let Claim::Owned { owner, .. } = *draft.claim()
            && held_by.iter().any(|&finer| log.ties.is_finer(finer, owner))
            && log.traits[owner].hint != Some(Hint::Organisation)
        {
            draft.score *= 0.6;
        }
    }
    drafts
}

impl<'a> Site<'a> {
    fn new(place: &'a Place) -> Self {
        Self { place, pairs: place.groups.sample_pairs(SAMPLED), rows: place.groups.sample_rows(SAMPLED) }
    }
}

impl Trial<'_> {
    fn run(&self) -> Option<Finding> {
        let Self { log, site, value, owner } = *self;
        let column = log.column(owner);
        let named = |row: Row| !log.traits[owner].placeholders.contains(&column.codes[row]);
        let pairs = Pairs(site.pairs.0.iter().copied().filter(|&(a, b)| named(a) && named(b)).collect());
        let discord = pairs.discord(column);
        if discord.compared < 5 || discord.rate() > 0.55 {
            return None;
        }
        let variety = variety(log, owner, &site.rows);
        if variety < 0.2 || discord.rate() > 0.55 * variety || self.is_answer() {
            return None;
        }

        let groups = &site.place.groups;
        let count = |excuses: &Excuses| {
            let mut tally = Tally::of(groups, column, |row| named(row) && !excuses.cover(log, row));
            let public = tally.set_aside(is_public);
            tally.demote_intruders();
            (tally, public)
        };
        let mut excuses = Excuses::default();
        let (mut tally, mut shared) = count(&excuses);
        if tally.rate() > MOST_BEFORE_EXCUSES * variety || shared.len() > tally.keys / 4 {
            return None;
        }
        let mut unexcused = self.draft(&tally, &shared);
        let categories = categories(log, &[value, owner]);
        for (fields, fewest) in [(&categories[..], 3), (&categories[..], 3), (&[owner][..], 5)] {
            if excuses.extend(log, groups, &tally.exceptions(), fields, fewest) {
                (tally, shared) = count(&excuses);
            }
        }
        // One value that two owners use again and again is an incident. Many such are a feature.
        if tally.contests.iter().filter(|contest| is_joint(contest)).count() >= (tally.keys / 50).max(15) {
            shared.extend(tally.set_aside(is_joint));
        }
        let is_rule = tally.repeats() >= FEWEST_REPEATS && tally.keys >= 4 && tally.rate() <= MOST_EXCEPTIONS * variety;
        if !is_rule || shared.len() > (tally.keys / 3).min(MOST_SHARED_VALUES) {
            return None;
        }

        let mut drafts = vec![self.draft(&tally, &shared)];
        excuses.narrow(log, &mut drafts[0]);
        if !excuses.0.is_empty() {
            excuses.account_for(log, &mut unexcused);
            // Somebody who reads everyone's may be the auditor, or the intruder. What makes much of the
            // traffic is neither, but a proxy or a batch job.
            let is_rare = ratio(unexcused.exceptions.len(), unexcused.support) <= MOST_EXCEPTIONS;
            let is_somebody = is_rare && excuses.0.iter().all(|excuse| excuse.field == owner);
            unexcused.score = self.weight() * tally.firmness() * if is_somebody { 0.9 } else { 0.45 };
            drafts.push(unexcused);
        }
        Some(Finding { drafts, rate: tally.rate(), repeats: tally.repeats() })
    }

    fn draft(&self, tally: &Tally, shared: &[Code]) -> Draft {
        let Self { log, site, value, owner } = *self;
        let mut scope = site.place.scope.clone();
        scope.conditions.extend(log.better_than(Fate::Refused));
        for (field, left_out) in [(value, shared), (owner, &[])] {
            let codes = [&[Code::NULL], log.traits[field].placeholders.as_slice(), left_out].concat();
            scope.conditions.extend(none_of(log.column(field), &codes));
        }
        let is_handover = tally.is_mostly_handovers();
        // A session that somebody else carries on is taken over, while an address or a plan just changes.
        let is_theft = log.traits[value].hint == Some(Hint::Credential) || log.column(value).piece.is_some();
        let lasting = match (is_handover, is_theft && Some(owner) == log.person) {
            (false, _) => 1.0,
            (true, true) => 0.8,
            (true, false) => 0.5,
        };
        let rule = Rule { scope, claim: Claim::Owned { value, owner } };
        let mut draft = Draft::new(rule, tally.records, tally.exceptions(), self.weight() * tally.firmness() * lasting);
        if is_handover {
            draft.remarks.push("Most of these are changes that last.".into());
        }
        if !shared.is_empty() {
            draft
                .remarks
                .push(format!("It leaves out what several share: {}.", listed_values(log.column(value), shared)));
        }
        draft
    }

    /// Whether the would-be owner is only what a request gets, such as a page's size: it has a value of its own for
    /// each, and those hardly turn up elsewhere.
    fn is_answer(&self) -> bool {
        let Self { log, site, value, owner } = *self;
        if !log.is_request(value) || Some(owner) == log.person || log.traits[owner].hint.is_some() {
            return false;
        }
        let column = log.column(owner);
        let owners = counts(site.rows.iter().map(|&row| column.codes[row]));
        let values = counts(site.rows.iter().map(|&row| log.column(value).codes[row]));
        let everywhere: usize = owners.keys().map(|&code| column.counts[code] as usize).sum();
        ratio(values.len(), owners.len()) < 1.15 && ratio(everywhere, site.place.groups.records()) < 1.3
    }

    /// How much it would matter that this value goes astray among these owners.
    fn weight(&self) -> f64 {
        let Self { log, value, owner, .. } = *self;
        let size = (log.column(owner).distinct() as f64).ln();
        let as_owner = match (log.traits[owner].hint, log.traits[owner].shape) {
            (_, Shape::Address) => 0.56,
            _ if Some(owner) == log.person => 1.0,
            (Some(Hint::Person | Hint::Organisation), _) => 0.95,
            (Some(Hint::Equipment | Hint::Referrer), _) | (_, Shape::Prose) => 0.4,
            _ => 0.35 + 0.55 * (size / 30f64.ln()).min(1.0),
        };
        let as_value = match (log.traits[value].hint, log.traits[value].shape) {
            (Some(Hint::Equipment | Hint::Referrer), _) | (_, Shape::Address | Shape::Prose) => 0.45,
            _ if log.column(value).piece.is_some() => 1.0,
            _ if Some(value) == log.person && log.traits[owner].hint != Some(Hint::Organisation) => 0.6,
            (Some(Hint::Measure), _) => 0.6,
            _ if Some(value) == log.path => 0.9,
            _ => 0.95,
        };
        // In a plain table, a value that goes with another is seldom owned by it.
        let setting = if log.has_requests() || log.is_about_asker(owner) { 1.0 } else { 0.6 };
        // Of two owners that tell the same story, the finer one shows more of it.
        (as_owner + 0.005 * size) * as_value * setting
    }
}

/// Such as a home page, or an office's address.
fn is_public(contest: &Contest) -> bool {
    contest.parties.len() >= 5 && 2 * contest.parties[0].rows.len() < contest.records()
}

fn is_joint(contest: &Contest) -> bool {
    let second = contest.parties[1].rows.len();
    second >= 2 && second * 7 >= contest.records()
}
