//! Problems in `check` and the library, `epoch by`, and what baselines accept.

use std::collections::BTreeSet;
use std::fs;

use hypermon::{Monitor, Spec};
use serde_json::{Value, json};

use crate::support::Scratch;

/// The summary of each problem that a CSV log has.
fn problems(spec: &str, log: &str) -> Vec<String> {
    let mut monitor = Monitor::new(&Spec::parse(spec).unwrap()).unwrap();
    let mut rows = log.split(' ').map(|row| row.split(','));
    let names = rows.next().unwrap();
    for row in rows {
        monitor.push(&names.clone().zip(row).collect::<Value>()).unwrap();
    }
    let mut summaries: Vec<_> =
        monitor.finish().unwrap().problems.iter().map(|one| one.to_string()[3..].to_owned()).collect();
    summaries.sort();
    summaries
}

#[test]
fn the_same_bug_on_other_ids_is_one_problem_and_another_bug_is_another() {
    let log = "user,path,status,bytes a,/x/1,200,5 a,/x/1,404,6 b,/x/2,200,5 b,/x/2,403,5 a,/y,200,5 a,/y,200,7";
    let two = ["bytes differs where path is /y", "status differs where path is /x/*"];
    for (lines, expected) in [
        ("property p: noninterference([user, path], [status, bytes])", &two[..]),
        ("property p: noninterference([path, user], [bytes, status])", &two),
        ("property p: forall p, q: !(p.path == q.path & (p.status != q.status | p.bytes != q.bytes))", &two),
        ("report by user\nshow bytes\nproperty p: noninterference(path, [status, bytes])", &two),
        (
            "problem by user\nproperty p: noninterference(path, status)",
            &["violated where user is a", "violated where user is b"],
        ),
        ("property p: constant_time(path, bytes, 1)", &["bytes differs where path is /y"]),
        ("property p: forall p: p.status == 200", &["violated"]),
        (
            "report by path\nproperty p: forall p: p.bytes == 5",
            &["violated where path is /x/*", "violated where path is /y"],
        ),
        ("property p: exists p: p.status == 200", &[]),
    ] {
        assert_eq!(problems(&format!("trace by $row\n{lines}"), log), expected, "{lines}");
    }
    let sessions = "session,page,status a,/in,200 a,/one,200 b,/in,200 b,/two,404";
    let at_the_start = "trace by session\nproperty p: observational_determinism(page, status)";
    assert_eq!(problems(at_the_start, sessions), ["status differs where page is /in"]);
}

#[test]
fn causes_past_the_limit_share_one_problem() {
    let rows: String = (0..130).map(|number| format!(" {number},1 {number},2")).collect();
    let found = problems("trace by $row\nproblem by a\nproperty p: noninterference(a, b)", &format!("a,b{rows}"));
    assert!(found.len() == 101 && found[0].contains("more ways than are told apart"), "{found:?}");
}

#[test]
fn traces_are_compared_only_within_the_epoch_of_their_first_event() {
    let spec = "trace by id\nepoch by version\nproperty p: forall p, q: G (p.page == q.page -> p.status == q.status)";
    let apart = "id,version,page,status a,1,/in,200 b,2,/in,200 a,2,/x,200 b,2,/x,404";
    assert_eq!(problems(spec, apart), [""; 0]);
    let found = problems(spec, &format!("{apart} c,2,/in,200 c,3,/x,200 d,1,/in,200 d,1,/x,404"));
    assert_eq!(found, ["status differs where page is /x"]);
    let counting = "trace by $row\nepoch by version\nproperty p: k_anonymity(2, town)";
    assert_eq!(problems(counting, "version,town 1,a 2,a"), ["violated"]);
    assert_eq!(problems(counting, "version,town 1,a 1,a"), [""; 0]);
}

#[test]
fn mistakes_in_the_lines_about_problems_are_named() {
    for (line, words) in [
        ("severity urgent", "is no severity"),
        ("severity info for sam", "did you mean `same`"),
        ("severity info for same, same", "already has a severity"),
        ("severity info\nseverity error", "already a line"),
        ("epoch by v\nstep every 1s", "in no epoch"),
        ("epoch v", "`epoch by FIELD`"),
    ] {
        let error = Spec::parse(&format!("trace by id\n{line}\nproperty same: noninterference(a, b)")).unwrap_err();
        assert!(error.to_string().contains(words), "{line}: {error}");
    }
    Spec::parse("trace by epoch\nproperty severity: forall p: p.show == p.problem").unwrap();
}

/// The reference tries every pair of single events, and keeps for each page where its last resolve came.
#[test]
fn a_resolve_drops_only_the_pairs_that_straddle_it() {
    let spec = Spec::parse("trace by $row\nproperty p: noninterference([page, user], status)").unwrap();
    let (mut regressions, mut dropped) = (0, 0);
    for seed in 0..60 {
        let (mut random, mut monitor) = (fastrand::Rng::with_seed(seed), Monitor::new(&spec).unwrap());
        let pages = ["home", "cart", "help"];
        let (mut events, mut cuts, mut open) = (Vec::new(), [0; 3], [false; 3]);
        let mut involved = BTreeSet::new();
        for _ in 0..40 {
            let (page, user, status) = (random.usize(..3), random.u8(..2), random.u8(..6) / 4);
            let now = events.len();
            let clashes = |&other: &usize| events[other] == (page, user, 1 - status);
            let partners: Vec<usize> = (cuts[page]..now).filter(clashes).collect();
            dropped += usize::from(partners.is_empty() && (0..now).any(|other| clashes(&other)));
            if !partners.is_empty() {
                regressions += usize::from(!open[page] && cuts[page] > 0);
                open[page] = true;
                involved.extend(partners.into_iter().chain([now]));
            }
            events.push((page, user, status));
            monitor.push(&json!({"page": pages[page], "user": user, "status": status})).unwrap();

            let problem = monitor.problems().into_iter().find(|problem| problem.to_string().ends_with(pages[page]));
            assert_eq!(problem.as_ref().is_some_and(|one| one.status() != "resolved"), open[page], "seed {seed}");
            assert_eq!(monitor.verdicts()[0].involved(), involved.len() as u64, "seed {seed}");
            if open[page] && random.u8(..3) == 0 {
                monitor.resolve(problem.unwrap().id()).unwrap();
                (cuts[page], open[page]) = (events.len(), false);
            }
        }
    }
    assert!(regressions > 50 && dropped > 50, "{regressions} {dropped}");
}

#[test]
fn a_session_that_spans_a_fix_reopens_a_problem_only_by_itself() {
    let spec =
        "time at\ntrace by id\nproperty same: noninterference(page, status)\nproperty up: forall p: G p.status != 500";
    let mut monitor = Monitor::new(&Spec::parse(spec).unwrap()).unwrap();
    let mut at = 1_700_000_000;
    let mut push = |monitor: &mut Monitor, events: &[(&str, &str, u64)]| {
        for (id, page, status) in events {
            at += 1;
            monitor.push(&json!({"at": at, "id": id, "page": page, "status": status})).unwrap();
        }
    };
    push(&mut monitor, &[("a", "/", 200), ("b", "/", 200), ("c", "/", 200), ("a", "/x", 200), ("b", "/x", 500)]);
    monitor.problems().iter().for_each(|problem| monitor.resolve(problem.id()).unwrap());
    push(&mut monitor, &[("c", "/x", 202), ("a", "/y", 500)]);
    let states: Vec<_> = monitor
        .problems()
        .iter()
        .map(|one| format!("{} {} {}", one.property(), one.status(), one.findings()))
        .collect();
    assert_eq!(states, ["up regressed 2", "same resolved 2"]);
}

#[test]
fn the_terminal_shows_each_problem_once() {
    let log = "id,path,status\nr1,/x/1,200\nr2,/x/1,404\nr3,/x/2,200\nr4,/x/2,404\nr5,/y,200\nr6,/y,500\n";
    let spec = "trace by $row\nshow id\nseverity warning\nproperty same: noninterference(path, status)";
    let stdout = Scratch::with(&[("s", spec), ("a.csv", log)]).run("check s a.csv").stdout;
    for words in ["id = r2", "id = r6", "2 problems\n", "warning  2 findings  same: status differs where path is /x/*"]
    {
        assert!(stdout.contains(words), "{words}: {stdout}");
    }
    assert!(!stdout.contains("r4"), "{stdout}");
}

#[test]
fn a_baseline_is_stable_under_fresh_ids_and_hides_no_other_leak() {
    let head = "tenant,path,status,card\n";
    let spec = "redact card\ntrace by $row\nreport by tenant\nproperty same: noninterference(path, [status, card])";
    for (rows, status) in [
        ("b,/x/7,200,1\nc,/x/7,403,1", 0),
        ("a,/y/1,200,1\na,/y/1,403,1", 1),
        ("a,/x/1,200,1\na,/x/1,500,1", 1),
        ("a,/x/1,200,1\na,/x/1,403,2", 1),
        ("a,/x/1,200,1\na,/x/1,200,2", 1),
    ] {
        let logs = [format!("{head}a,/x/1,200,1\na,/x/1,403,1\n"), format!("{head}{rows}\n")];
        let scratch = Scratch::with(&[("s", spec), ("a.csv", &logs[0]), ("b.csv", &logs[1])]);
        assert_eq!(scratch.run("check s a.csv --write-baseline known.json").status, 0);
        assert_eq!(scratch.run("check s b.csv --baseline known.json").status, status, "{rows}");
    }
    let blind = "redact page\ntrace by $row\nproperty same: noninterference(page, status)";
    let scratch = Scratch::with(&[("s", blind), ("a.csv", "page,status\n/x,200\n/x,403\n")]);
    let output = scratch.run("check s a.csv --write-baseline known.json");
    assert!(output.status == 1 && output.stderr.contains("none is accepted"), "{output:?}");
}

#[test]
fn an_entry_keeps_its_terms_when_it_is_rewritten_and_expires() {
    let spec = "trace by $row\nproperty same: noninterference(page, status)";
    let old = r#"{"version": 1, "accepted": [{"property":"same","traces":[{"page":"/x","status":200},{"page":"/x","status":403}]}]}"#;
    let scratch = Scratch::with(&[("s", spec), ("a.csv", "page,status\n/x,200\n/x,403\n"), ("known.json", old)]);
    let path = scratch.path().join("known.json");
    let edit = |from: &str, to: &str| fs::write(&path, fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
    let check = |flags: &str| scratch.run(&format!("check s a.csv {flags}"));
    assert_eq!(check("--baseline known.json").status, 0);
    assert_eq!(check("--write-baseline known.json --expires 2001-01-01").status, 2);
    assert_eq!(check("--write-baseline known.json --reason ticket --expires 2999-01-01").status, 0);
    edit("2999", "2001");
    for flags in ["--baseline known.json", "--write-baseline known.json"] {
        let output = check(flags);
        assert!(output.status == 1 && output.stderr.contains("only until 2001-01-01"), "{output:?}");
    }
    assert_eq!(check("--write-baseline known.json --expires 2999-01-01").status, 0);
    assert!(fs::read_to_string(&path).unwrap().contains("ticket"));
    edit("expires", "expire");
    let output = check("--baseline known.json");
    assert!(output.status == 2 && output.stderr.contains("entry 1"), "{output:?}");
}
