//! Meetings, identifiers and redacted positions.

use std::collections::BTreeSet;

use hypermon_specs::haversine;
use serde_json::{Value, json};

use crate::support::{Output, Scratch};

const APART: &str = "trace by $row\nproperty apart: no_meeting(id, lat, lon, 25, 60s)\n";

/// `a`, `b` and `c` are together, and later `a` and `b` are again.
const LUNCH: &str = "id,lat,lon,time
a,48.12345,16.54321,2024-01-01T12:00:00Z
b,48.12346,16.54321,2024-01-01T12:00:30Z
c,48.12347,16.54321,2024-01-01T12:01:00Z
a,48.12345,16.54321,2024-01-01T12:10:00Z
b,48.12346,16.54321,2024-01-01T12:10:10Z
a,48.22222,16.54321,2024-01-01T18:00:00Z
b,48.22222,16.54321,2024-01-01T18:00:00Z
";

fn check(spec: &str, table: &str, flags: &str) -> Output {
    Scratch::with(&[("s.hyper", spec), ("t.csv", table)]).run(&format!("check s.hyper t.csv {flags}"))
}

#[test]
fn no_meeting_finds_what_all_pairs_of_fixes_give() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut fixes = Vec::new();
        let mut table = "id,lat,lon,time\n".to_owned();
        for _ in 0..200 {
            let [lat, lon] = [60.0, 10.0].map(|degrees| degrees + f64::from(random.u8(..40)) / 2e4);
            let (who, time) = (random.u64(..12), 1_700_000_000 + 20 * random.u64(..200));
            table += &format!("{who},{lat},{lon},{time}\n");
            fixes.push((who, lat, lon, time));
        }
        let mut involved = BTreeSet::new();
        let mut pairs = BTreeSet::new();
        for (place, a) in fixes.iter().enumerate() {
            for b in fixes.iter().filter(|b| a.0 != b.0 && a.3.abs_diff(b.3) <= 60) {
                if haversine(a.1, a.2, b.1, b.2) < 25.0 {
                    involved.insert(place);
                    pairs.insert([a.0.min(b.0), a.0.max(b.0)]);
                }
            }
        }
        assert!(pairs.len() > 3, "seed {seed}");
        let spec = if seed % 2 == 0 { APART.to_owned() } else { format!("redact lat, lon\n{APART}") };
        let verdict = check(&spec, &table, "--output json").last_json();
        assert_eq!(verdict["involved"], involved.len(), "seed {seed}");
        let who = |meeting: &Value| [0, 1].map(|side| meeting["who"][side][0].as_u64().unwrap());
        let listed: BTreeSet<_> = verdict["meetings"]["list"].as_array().unwrap().iter().map(who).collect();
        assert_eq!(listed, pairs, "seed {seed}");
    }
}

#[test]
fn meetings_have_a_start_an_end_and_a_place() {
    let output = check(APART, LUNCH, "--show 0");
    let expected = "\
FAIL  apart: violated, involving 7 of 7 traces (7 events)
      the findings name every fix that met another, but not every pair of fixes
      3 pairs met, in 4 meetings:
        a and b: from 2024-01-01T12:00:00Z to 2024-01-01T12:10:10Z, near 48.12345, 16.54321 (t.csv:2)
        a and c: from 2024-01-01T12:00:00Z to 2024-01-01T12:01:00Z, near 48.12345, 16.54321 (t.csv:2)
        b and c: from 2024-01-01T12:00:30Z to 2024-01-01T12:01:00Z, near 48.12346, 16.54321 (t.csv:3)
        a and b: at 2024-01-01T18:00:00Z, near 48.22222, 16.54321 (t.csv:7)
";
    assert!(output.stdout.contains(expected), "{}", output.stdout);
}

#[test]
fn a_pass_that_could_not_have_seen_a_meeting_is_in_doubt() {
    let kinds = |rows: &str| -> Vec<Value> {
        let verdict = check(APART, &format!("id,lat,lon,time\n{rows}"), "--output json").last_json();
        verdict["concerns"].as_array().unwrap().iter().map(|concern| concern["kind"].clone()).collect()
    };
    let sound = "a,48,16,1700000000\nb,49,16,1700000000\n";
    assert_eq!(kinds(sound), [""; 0]);
    for fix in ["c,48,16,", "c,,16,1700000000", ",50,16,1700000000"] {
        assert!(kinds(&format!("{sound}{fix}\n")).contains(&json!("incomplete_fix")), "{fix}");
    }
    assert!(kinds("a,48,16,1700000000\nb,48,16,1700009000\n").contains(&json!("vacuous")));
}

#[test]
fn findings_that_may_leave_pairs_out_say_so() {
    let spec = "trace by $row\nproperty same: forall p, q: p.x == q.x";
    assert!(check(spec, "x\n1\n2\n3\n", "").stdout.contains("may leave out pairs"));
    assert!(!check(spec, "x\n1\n2\n", "").stdout.contains("may leave out"));
}

#[test]
fn redacted_positions_are_measured_and_never_shown() {
    let spec = format!("redact lat, lon\n{APART}property cell: k_anonymity(3, [geohash(lat, lon, 7), round(lat, 2)])");
    for format in ["text", "json", "junit", "sarif"] {
        let output = check(&spec, LUNCH, &format!("--output {format} --show 99"));
        let all = format!("{}{}", output.stdout, output.stderr);
        assert!(all.contains("involving 7 of 7") && all.contains("by 2 of 7"), "{all}");
        assert!(!["48.12", "48.22", "16.54", "u2e"].iter().any(|secret| all.contains(secret)), "{all}");
    }
}

#[test]
fn a_distance_that_would_be_taken_of_hashes_is_refused() {
    for body in [
        "forall p: distance(p.lat, p.lon, last(p.lat), last(p.lon)) < 9",
        "forall p, q: distance(first(p.lat), first(p.lon), q.lat, q.lon) < 9",
    ] {
        let spec = format!("redact lat, lon\n{APART}property other: {body}");
        let output = check(&spec, LUNCH, "");
        assert!(output.status == 2 && output.stderr.contains("is redacted"), "{output:?}");
    }
}

const TRIPS: &str = "id,cell,age\na,home,41\na,road,41\na,work,41\nb,home,45\nb,work,45\nc,home,52\nc,x,52\nc,gym,52\n";

#[test]
fn k_anonymity_marks_the_step_that_it_read_and_shows_the_identifiers() {
    let spec = "trace by id\nproperty k: k_anonymity(2, [cell, floor(age / 10)])";
    let finding = &check(spec, TRIPS, "--output json").json_lines()[0];
    assert_eq!((&finding["step"], &finding["witness"][0]["step"]), (&json!(0), &json!(0)));
    assert!(check(spec, TRIPS, "").stdout.contains("identified by cell = home, floor(age / 10) = 5"));
}

#[test]
fn a_list_may_hold_first_and_last() {
    let output = check("trace by id\nproperty k: k_anonymity(2, [first(cell), last(cell)])", TRIPS, "");
    assert!(output.stdout.contains("identified by first(cell) = home, last(cell) = gym"), "{output:?}");
    assert!(output.stdout.contains("violated by 1 of 3 traces"), "{output:?}");
    let each_step = check("trace by id\nproperty k: no_ballot_signature(2, [last(cell)])", TRIPS, "");
    assert!(each_step.stderr.contains("read at every step"), "{each_step:?}");
}
