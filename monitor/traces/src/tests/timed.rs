//! Past operators and deadlines, held to their definitions on every tuple.
//!
//! No comparison occurs twice in a formula. What is known of it is then exactly what Kleene's logic makes of the steps
//! so far, so the reference needs no search for continuations.

use std::collections::BTreeSet;

use fastrand::Rng;
use hypermon_specs::Value;

use super::reference::tuples;
use super::{Record, Session, field, seeds};
use crate::plan::explain::Cost;

const FIELDS: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
const VARIABLES: [&str; 2] = ["p", "q"];

enum Node {
    /// A field of one trace, or with no variable the same field of both.
    Atom(Option<usize>, &'static str),
    Untimed(&'static str, Vec<Node>),
    /// The operator, its seconds and the variable that it reads.
    Timed(&'static str, i64, usize, Box<Node>),
}

#[derive(Clone, Copy)]
struct Allowed {
    /// The only variable that may be read.
    only: Option<usize>,
    future: bool,
    timed: bool,
}

impl Node {
    fn random(rng: &mut Rng, size: usize, allowed: Allowed, fields: &mut std::slice::Iter<'_, &'static str>) -> Self {
        if size == 0 {
            return Self::Atom(allowed.only.or([None, Some(0), Some(1)][rng.usize(..3)]), fields.next().unwrap());
        }
        let past = Allowed { future: false, ..allowed };
        let (operators, inside): (&[&str], _) = match rng.u8(..10) {
            0..3 if allowed.timed => {
                let operator = ["once", "historically", "F", "F", "G"][rng.usize(..if allowed.future { 5 } else { 2 })];
                let var = allowed.only.unwrap_or(rng.usize(..2));
                let inside = Allowed { only: Some(var), future: operator.len() == 1, ..allowed };
                return Self::Timed(
                    operator,
                    rng.i64(0..6),
                    var,
                    Box::new(Self::random(rng, size - 1, inside, fields)),
                );
            }
            0..5 => (&["Y", "Y", "once", "historically", "since"], past),
            5..7 if allowed.future => (&["X", "WX", "F", "G", "U"], allowed),
            _ => (&["!", "&", "|", "->"], allowed),
        };
        let operator = operators[rng.usize(..operators.len())];
        let left = rng.usize(..size);
        let is_infix = ["since", "U", "&", "|", "->"].contains(&operator);
        let sizes = if is_infix { vec![left, size - 1 - left] } else { vec![size - 1] };
        Self::Untimed(operator, sizes.into_iter().map(|size| Self::random(rng, size, inside, fields)).collect())
    }

    fn text(&self) -> String {
        match self {
            Self::Atom(Some(var), name) => format!("{}.{name}", VARIABLES[*var]),
            Self::Atom(None, name) => format!("(p.{name} == q.{name})"),
            Self::Timed(operator, seconds, _, operand) => format!("({operator} within {seconds}s {})", operand.text()),
            Self::Untimed(operator, operands) => match &operands[..] {
                [left, right] => format!("({} {operator} {})", left.text(), right.text()),
                _ => format!("({operator} {})", operands[0].text()),
            },
        }
    }

    fn reads(&self, var: usize) -> bool {
        match self {
            Self::Atom(own, _) => own.is_none_or(|own| own == var),
            Self::Timed(.., operand) => operand.reads(var),
            Self::Untimed(_, operands) => operands.iter().any(|operand| operand.reads(var)),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Trace {
    steps: Vec<Record>,
    ended: bool,
}

/// Kleene's values, in the order that makes `&` the minimum.
const NO: u8 = 0;
const OPEN: u8 = 1;
const YES: u8 = 2;

struct Word<'a> {
    traces: [&'a Trace; 2],
    length: usize,
    ended: bool,
    /// How far the clock of a live monitor has come.
    now: Option<i64>,
}

impl Word<'_> {
    fn time(&self, var: usize, step: usize) -> Option<i64> {
        let trace = self.traces[var];
        let recorded = trace.steps.get(step).and_then(|record| field(record, "at").as_f64());
        recorded.map(|time| time as i64).or(self.now.filter(|_| !trace.ended))
    }

    fn value(&self, node: &Node, step: usize) -> u8 {
        let truth = |holds: bool| if holds { YES } else { NO };
        let past_the_end = |weak: bool| if self.ended { truth(weak) } else { OPEN };
        let (operator, operands) = match node {
            Node::Atom(var, name) => {
                let read = |var: usize| field(&self.traces[var].steps[step], name);
                return truth(var.map_or_else(|| read(0) == read(1), |var| read(var).holds()));
            }
            Node::Timed(operator @ ("historically" | "G"), seconds, var, operand) => {
                return YES
                    - self.timed(*operator == "G", *seconds, *var, step, |step| YES - self.value(operand, step));
            }
            Node::Timed(operator, seconds, var, operand) => {
                return self.timed(*operator == "F", *seconds, *var, step, |step| self.value(operand, step));
            }
            Node::Untimed(operator, operands) => (*operator, operands),
        };
        let first = |step| self.value(&operands[0], step);
        let last = |step| self.value(&operands[operands.len() - 1], step);
        let later = |weak| if step + 1 < self.length { self.value(node, step + 1) } else { past_the_end(weak) };
        match operator {
            "!" => YES - first(step),
            "&" => first(step).min(last(step)),
            "|" => first(step).max(last(step)),
            "->" => (YES - first(step)).max(last(step)),
            "Y" => step.checked_sub(1).map_or(NO, first),
            "once" => truth((0..=step).any(|step| first(step) == YES)),
            "historically" => truth((0..=step).all(|step| first(step) == YES)),
            "since" => {
                truth((0..=step).any(|start| last(start) == YES && (start + 1..=step).all(|step| first(step) == YES)))
            }
            "X" | "WX" if step + 1 < self.length => first(step + 1),
            "X" | "WX" => past_the_end(operator == "WX"),
            "F" => first(step).max(later(false)),
            "G" => first(step).min(later(true)),
            _ => last(step).max(first(step).min(later(false))),
        }
    }

    /// `F within` if it looks `ahead`, and otherwise `once within`.
    fn timed(&self, ahead: bool, seconds: i64, var: usize, step: usize, operand: impl Fn(usize) -> u8) -> u8 {
        let start = self.time(var, step).unwrap();
        if !ahead {
            let recent = (0..=step).filter(|&earlier| start - self.time(var, earlier).unwrap() <= seconds);
            return recent.map(operand).max().unwrap();
        }
        let mut best = NO;
        for later in step..=self.length {
            match self.time(var, later) {
                Some(time) if time > start + seconds => break,
                _ if later < self.length => best = best.max(operand(later)),
                _ if self.ended => {}
                _ => best = best.max(OPEN),
            }
        }
        best
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Live,
    /// Its times are in any order.
    Replay,
    Stepped,
}

fn random_log(rng: &mut Rng, mode: Mode) -> (Vec<Record>, Vec<Trace>, i64) {
    let mut records = Vec::new();
    let mut traces: Vec<Trace> = Vec::new();
    let mut now = 0;
    let chances = FIELDS.map(|_| rng.u8(1..5));
    for place in 0..rng.usize(1..20) {
        now += if place == 0 { 0 } else { [0, 0, 1, 1, 1, 2, 3, 12][rng.usize(..8)] };
        let running: Vec<usize> = (0..traces.len()).filter(|&trace| !traces[trace].ended).collect();
        let trace = running.get(rng.usize(..=running.len().min(2))).copied().unwrap_or(traces.len());
        let last = rng.u8(..8) == 0;
        let at = if mode == Mode::Replay { now - rng.i64(0..3) } else { now };
        let mut record: Record = vec![("t", (trace as u64).into()), ("at", at.into()), ("last", last.into())];
        record.extend(FIELDS.iter().zip(chances).map(|(&name, chance)| (name, Value::from(rng.u8(..5) < chance))));
        traces.resize(traces.len().max(trace + 1), Trace::default());
        if mode == Mode::Stepped {
            traces[trace].steps.resize(now as usize, Vec::new());
        }
        traces[trace].steps.push(record.clone());
        traces[trace].ended = last;
        records.push(record);
    }
    for trace in traces.iter_mut().filter(|trace| mode == Mode::Stepped && !trace.ended) {
        trace.steps.resize(now as usize + 1, Vec::new());
    }
    (records, traces, now)
}

fn compare(seed: u64, mode: Mode) {
    let rng = &mut Rng::with_seed(seed);
    let variables = rng.usize(1..=2);
    let allowed = Allowed { only: (variables == 1).then_some(0), future: true, timed: mode != Mode::Stepped };
    let (size, fields) = (rng.usize(1..6), &mut FIELDS.iter());
    let guard = Node::random(rng, 0, allowed, fields);
    let (root, connective) = [("G", "->"), ("G", "->"), ("F", "&")][rng.usize(..3)];
    let inside = Node::Untimed(connective, vec![guard, Node::random(rng, size, allowed, fields)]);
    let body = Node::Untimed(root, vec![inside]);
    let (quantifier, deciding) = if rng.u8(..4) > 0 && root == "G" { ("forall", NO) } else { ("exists", YES) };
    let text = format!(
        "time at\ntrace by t\nend when last\n{}\nproperty case: {quantifier} {}: {}",
        if mode == Mode::Stepped { "step every 1s" } else { "" },
        VARIABLES[..variables].join(", "),
        body.text()
    );
    let (records, traces, now) = random_log(rng, mode);

    let mut session = Session::new(&text, super::options(2 * usize::from(mode == Mode::Replay)));
    for batch in records.chunks(rng.usize(1..=records.len())) {
        session.push(batch);
        if rng.u8(..8) == 0 {
            session.reload(&text);
        }
    }
    let verdict = session.push(&[]).finish();

    let decides = |tuple: &Vec<usize>, now| {
        let traces = [&traces[tuple[0]], &traces[tuple[variables - 1]]];
        let read = || (0..2).filter(|&var| body.reads(var)).map(|var| traces[var]);
        let length = read().map(|trace| trace.steps.len()).min().unwrap();
        let ended = read().any(|trace| trace.ended && trace.steps.len() == length);
        Word { traces, length, ended, now }.value(&body, 0) == deciding
    };
    let involved = |now| -> BTreeSet<usize> {
        tuples(traces.len(), variables).filter(|tuple| decides(tuple, now)).flatten().collect()
    };
    let expected = involved((mode == Mode::Live).then_some(now));
    if let Some(coverage) = verdict.coverage.filter(|_| mode == Mode::Replay && quantifier == "forall") {
        let newest = records.iter().filter_map(|record| field(record, "at").as_f64()).fold(f64::MIN, f64::max);
        assert_eq!(coverage.overdue, involved(Some(newest as i64)).len() as u64, "seed {seed}\n{text}\n{records:?}");
    }
    let witnesses = session.findings.iter().flat_map(|finding| &finding.witness);
    let found: BTreeSet<usize> = witnesses.map(|trace| trace.key[0].as_f64().unwrap() as usize).collect();
    assert_eq!((found, verdict.gave_up), (expected, None), "seed {seed}\n{text}\n{records:?}");
}

#[test]
fn in_a_replay_only_a_traces_own_steps_end_a_deadline() {
    seeds(500).for_each(|seed| compare(seed, Mode::Replay));
}

#[test]
fn in_a_live_monitor_the_clock_ends_a_deadline_too() {
    seeds(500).for_each(|seed| compare(seed, Mode::Live));
}

#[test]
fn past_operators_see_the_empty_steps_of_a_clock() {
    seeds(500).for_each(|seed| compare(seed, Mode::Stepped));
}

const ANSWERED: &str = "time at\ntrace by t\nproperty answered: forall p: G (p.ask -> F within 5s p.answer)";

#[test]
fn a_deadline_passes_in_silence_and_the_witness_shows_where_it_began() {
    let mut session = Session::live(ANSWERED);
    session.say("t=1 at=100; t=1 at=101 ask=1; t=1 at=102; t=1 at=102; t=1 at=103 ask=1; t=1 at=103; t=1 at=104");
    session.monitor.advance(0.0, 2.0);
    assert_eq!(session.reload(ANSWERED).verdict().involved, 0);
    session.monitor.advance(0.0, 0.5);
    assert_eq!(session.verdict().involved, 1);
    assert_eq!(session.findings[0].witness[0].steps.last().unwrap().line, Some(2));
}

#[test]
fn a_trace_that_lags_behind_the_clock_gets_its_whole_deadline() {
    let mut session = Session::live(ANSWERED);
    session
        .say("t=1 at=100; t=1 at=101; t=2 at=80 ask=1; t=3 at=80 ask=1")
        .reload(ANSWERED)
        .say("t=1 at=105")
        .say("t=2 at=84 answer=1");
    assert_eq!(session.verdict().involved, 0);
    assert_eq!(session.say("t=1 at=107").verdict().involved, 1);
}

#[test]
fn a_trace_that_catches_up_loses_its_extra_time() {
    let mut session = Session::live(ANSWERED);
    session.say("t=1 at=100; t=1 at=104; t=2 at=100 ask=1").say("t=2 at=104");
    assert_eq!(session.say("t=1 at=105").verdict().involved, 0);
    assert_eq!(session.say("t=1 at=106").verdict().involved, 1);
}

#[test]
fn a_wrongly_dated_event_gives_no_other_trace_more_time() {
    let mut session = Session::live(ANSWERED);
    session.say("t=1 at=100; t=1 at=101; t=2 at=9000; t=3 at=102 ask=1; t=1 at=103");
    assert_eq!(session.say("t=1 at=107").verdict().involved, 0);
    assert_eq!(session.say("t=1 at=108").verdict().involved, 1);
}

#[test]
fn the_edge_of_a_deadline_is_exact_in_fractions_of_a_second() {
    let mut session = Session::live(&ANSWERED.replace("5s", "200ms"));
    session.say("t=1 at=1790000000.1 ask=1; t=1 at=1790000000.3 answer=1");
    assert_eq!(session.verdict().involved, 0);
    assert_eq!(session.say("t=2 at=1790000000.4 ask=1; t=2 at=1790000000.600001 answer=1").verdict().involved, 1);
}

#[test]
fn the_past_of_one_trace_leaves_a_property_on_its_index() {
    for body in [
        "G (once p.login & p.page == q.page -> p.status == q.status)",
        "G ((p.a since p.b) & once within 5s q.c & p.k == q.k -> count(p.x) == count(q.x))",
        "p.k == q.k -> G (p.ask -> F within 5s p.answer)",
    ] {
        let session = Session::live(&format!("time at\ntrace by t\nproperty case: forall p, q: {body}"));
        assert_eq!(session.monitor.explain()[0].cost, Cost::Linear.to_string(), "{body}");
    }
}
