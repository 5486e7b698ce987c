//! Holds a replay that spills to one that does not.

use std::collections::BTreeSet;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use fastrand::Rng;
use hypermon_outcome::{Finding, Verdict};

use crate::tests::generate::{Generator, VARIABLES};
use crate::tests::{Record, Session, records, seeds};
use crate::{Options, spill::Disk};

/// A log of even length has its traces ended.
fn options(log: &[Record]) -> Options {
    Options { end_traces: log.len().is_multiple_of(2), ..Options::replay([0; 32]) }
}

fn replay(
    text: &str,
    log: &[Record],
    spill: Option<(Box<dyn Disk>, usize)>,
) -> anyhow::Result<(Verdict, Vec<Finding>)> {
    let mut session = Session::new(text, options(log));
    if let Some((disk, limit)) = spill {
        session.monitor.spill_onto(disk, limit);
    }
    session.push(log);
    let verdict = session.finish();
    session.monitor.validate_spill()?;
    session.findings.retain(|finding| finding.property == verdict.property);
    Ok((verdict, session.findings))
}

/// Each trace as the finding that first involves it shows it.
fn newcomers(findings: &[Finding]) -> BTreeSet<String> {
    let traces = findings.iter().flat_map(|finding| &finding.witness).filter(|trace| trace.new);
    traces.map(|trace| format!("{} {:?} {:?}", trace.trace, trace.key, trace.steps[0])).collect()
}

#[test]
fn loads_add_up_to_the_whole() {
    let mut judged = 0;
    for seed in seeds(300) {
        let mut generator = Generator { rng: Rng::with_seed(seed), variables: [2, 2, 3, 2, 1][seed as usize % 5] };
        let shaping = generator.pick(&[
            "trace by t",
            "trace by t\nend when last\nreport by t",
            "trace by $row",
            "time at\ntrace by t\nend after 9s",
            "time at\ntrace by floor(t / 8)\nstep every 20s",
            "time at + t % 5\norder by time within 3s\ntrace by t\nstart when a\nwindow 20s",
            "time at\nrepeat 1 + last\ntrace by t\nepoch by floor(t / 12)\nshow at",
            "time at\ntrace by t\nlet y = distinct(y within 9s by a)\ndrop repeats\nwindow 30s",
        ]);
        let (variables, mut body) = (VARIABLES[..generator.variables].join(", "), generator.body());
        if generator.variables == 2 && generator.rng.bool() {
            body = format!("p.x == q.x -> ({body})");
        }
        if shaping.contains("end after") && generator.rng.bool() {
            body = format!("({body}) & G (once p.a -> F within 9s p.x == 1)");
        }
        let partners = generator.pick(&["2 q", "2 q by y", "at most 3 q"]);
        let property = match generator.rng.u8(..5) {
            0 if generator.variables == 2 => format!("forall p exists {partners}: !({body})"),
            0 | 1 => format!("exists {variables}: !({body})"),
            _ => format!("forall {variables}: {body}"),
        };
        let text = format!("{shaping}\nproperty case: {property}\nproperty other: forall p: p.at != p.t");
        let mut log = Vec::new();
        for row in 0..60 + seed % 2 {
            let mut record: Record = ["a", "x", "y"].map(|name| (name, generator.value(name))).into();
            let rest = [("t", generator.rng.u64(..24)), ("last", generator.rng.u64(..4) / 3), ("at", row)];
            record.extend(rest.map(|(name, value)| (name, value.into())));
            log.push(record);
        }
        let (expected, all_findings) = replay(&text, &log, None).unwrap();
        let limit = generator.pick(&[6_000, 10_000, 20_000]);
        let (verdict, findings) = match replay(&text, &log, Some((Box::new(Cursor::new(Vec::new())), limit))) {
            Ok(outcome) => outcome,
            Err(error) if error.to_string().contains("raise it") => continue,
            Err(error) => panic!("{text}: {error}"),
        };
        // Which tuples are shown depends on their order. Traces with different keys are never put to the test together.
        let mut coverage = expected.coverage.clone();
        let mut vacuous = expected.vacuous;
        for (whole, in_parts) in coverage.iter_mut().zip(&verdict.coverage).filter(|_| is_dealt_apart(&text, &log)) {
            assert!(in_parts.tested <= whole.tested, "{text}");
            whole.tested = in_parts.tested;
            vacuous = verdict.vacuous;
        }
        let (concerns, remedies) = (verdict.concerns.clone(), verdict.remedies.clone());
        assert!(vacuous != expected.vacuous || concerns == expected.concerns, "{text}");
        let expected = Verdict { findings: findings.len() as u64, coverage, vacuous, concerns, remedies, ..expected };
        assert_eq!(verdict, expected, "seed {seed}: {text}");
        assert_eq!(newcomers(&findings), newcomers(&all_findings), "{text}");
        assert_eq!(findings.iter().map(|finding| &finding.id).collect::<BTreeSet<_>>().len(), findings.len());
        judged += 1;
    }
    assert!(judged > 220, "only {judged} cases had room");
}

#[test]
fn traces_meet_that_only_the_end_of_the_input_sets_at_odds() {
    let bodies = [
        "p.x == q.x -> F (p.y == q.y)",
        "F (p.y == q.y | p.x != q.x)",
        "(p.t == q.t -> G (p.y == q.y)) & (p.x == q.x -> last(p.y) == last(q.y))",
    ];
    // Only the first trace and the last have the same `x`.
    let record = |t: u64| vec![("t", t.into()), ("x", (t % 199).into()), ("y", t.into())];
    let log: Vec<Record> = (0..200).map(record).collect();
    for body in bodies {
        let text = format!("trace by t\nproperty case: forall p, q: {body}");
        let (verdict, _) = replay(&text, &log, Some((Box::new(Cursor::new(Vec::new())), 60_000))).unwrap();
        assert_eq!(verdict.involved, 2, "{body}");
    }
}

fn is_dealt_apart(text: &str, log: &[Record]) -> bool {
    Session::new(text, options(log)).monitor.explain()[0].shard.starts_with("by")
}

struct FullDisk;

impl Write for FullDisk {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::ErrorKind::StorageFull.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for FullDisk {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Ok(0)
    }
}

impl Seek for FullDisk {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Ok(0)
    }
}

#[test]
fn a_full_disk_and_too_long_a_trace_are_errors() {
    let text = "trace by t\nproperty case: forall p: G p.x == 1";
    let log = vec![records("t=1 x=1").remove(0); 5_000];
    let cause = |disk: Box<dyn Disk>| format!("{:#}", replay(text, &log, Some((disk, 20_000))).unwrap_err());
    assert!(cause(Box::new(FullDisk)).contains("no storage space"));
    assert!(cause(Box::new(Cursor::new(Vec::new()))).contains("more steps of one trace"));
}
