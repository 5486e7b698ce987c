//! The report and the dashboard in a browser. Run these with `cargo test --test cli browser -- --ignored`.

mod chromium;
mod dashboard;
mod driver;
mod engine;
mod firefox;
mod problems;
mod reading;

use std::fmt::Write;

use driver::Browser;
use serde_json::json;

use crate::daemon::{self, Daemon};
use crate::support::Scratch;

const MARKUP: &str = "</script><img src=x onerror=document.title=1><!--<b>";

fn open_report(files: &[(&str, &str)], command: &str) -> (Browser, Scratch) {
    let scratch = Scratch::with(files);
    let output = scratch.run(&format!("{command} --report report.html"));
    assert!(output.status < 2, "{output:?}");
    let browser = Browser::start();
    browser.open(&format!("file://{}/report.html", scratch.path().display()));
    (browser, scratch)
}

#[test]
#[ignore = "needs a browser"]
fn a_witness_shows_side_by_side_and_markup_stays_text() {
    let spec = format!(
        "trace by user\nreport by user\nproperty fine: forall p: G p.id != 0\n# {MARKUP}\nproperty same: noninterference(page, id)"
    );
    let event = |user: &str, id: u64| format!("{}\n", json!({"user": user, "page": MARKUP, "id": id}));
    let lead_up = (event(MARKUP, 1) + &event("b\u{202e}", 1)).repeat(7);
    let log =
        lead_up + &event(MARKUP, 9_007_199_254_740_992) + &event("b\u{202e}", 9_007_199_254_740_993) + "{broken\n";
    let (browser, _scratch) = open_report(&[("s", &spec), ("<i>.jsonl", &log)], "check s <i>.jsonl");

    browser.wait_for(".finding", "Violated by 2 traces at step 7");
    assert_eq!(browser.texts("nav .badge"), ["Doubtful", "Violated"]);
    assert_eq!(browser.texts(".overall"), ["1 of 2 violated"]);
    assert_eq!(browser.texts(".deciding .step"), ["7 ◂"]);
    assert_eq!(browser.texts(".elided"), ["3 steps not shown"]);
    let sorted = |selector| {
        let mut texts = browser.texts(selector);
        texts.sort();
        texts
    };
    assert_eq!(sorted("mark"), ["9007199254740992", "9007199254740993"]);
    assert_eq!(sorted(".deciding .source"), ["<i>.jsonl:15", "<i>.jsonl:16"]);
    assert_eq!(sorted(".groups .line"), [MARKUP, "b\\u{202e}"]);
    browser.wait_for("main p", MARKUP);
    browser.wait_for(".caveat", "1 line did not parse");
    assert_eq!(browser.evaluate("[document.title, document.images.length]"), json!(["s · hypermon", 0]));
    assert_eq!(browser.texts("script"), [""; 0]);

    let ground = || browser.evaluate("getComputedStyle(document.body).backgroundColor");
    let light = ground();
    browser.click(".theme");
    assert_ne!(ground(), light);
    browser.click("nav .choice");
    browser.wait_for("h2", "fine");
    assert_eq!(browser.texts(".finding"), [""; 0]);
    browser.assert_no_complaints();
}

#[test]
#[ignore = "needs a browser"]
fn positions_are_plotted_and_anonymity_sets_counted() {
    let spec = "trace by $row\nproperty apart: no_colocation(y, x, 50)\nproperty hidden: k_anonymity(2, kind)";
    let log = "y,x,kind\n0,179.9999,a\n0,-179.9999,a\n5,5,b\n";
    let (browser, _scratch) = open_report(&[("s", spec), ("a.csv", log)], "check s a.csv");
    browser.wait_for("figcaption", "22.2 m apart");
    assert_eq!(browser.texts(".map .fix").len(), 2);
    browser.click("nav li:last-child .choice");
    browser.wait_for(".finding", "A trace has 1 partner, and needs 2");
    assert_eq!(
        (browser.texts(".histogram .violated"), &browser.texts(".histogram .passed")[0]),
        (vec!["1".into()], &"2".into())
    );
    browser.assert_no_complaints();
}

#[test]
#[ignore = "needs a browser"]
fn a_hundred_thousand_findings_can_be_paged_and_filtered() {
    let mut log = String::from("user,status\n");
    (0..100_001).for_each(|user| writeln!(log, "u{user}x,500").unwrap());
    let spec = "trace by user\nproperty up: forall p: G p.status != 500";
    let (browser, _scratch) = open_report(&[("s", spec), ("a.csv", &log)], "check s a.csv");
    browser.wait_for(".count", "1–50 of 100,000");
    browser.wait_for(".caveat", "The list holds 100,000 of the findings");
    assert!(browser.evaluate("document.querySelectorAll('main *').length").as_u64() < Some(1000));

    browser.click("[aria-label='Next page']");
    browser.wait_for(".finding", "u50x");
    browser.press(".list [aria-current=true]", "\u{e013}");
    browser.wait_for(".finding", "u49x");
    browser.click(".timeline button:last-child");
    browser.wait_for(".count", "of 2,084 from line");
    browser.press("input", "U99998X");
    browser.wait_for(".finding", "a.csv:100000");
    browser.assert_no_complaints();
}

#[test]
#[ignore = "needs a browser"]
fn a_learned_model_is_drawn_with_the_strategy() {
    let scratch = Scratch::with(&[]);
    scratch.run("demo .");
    let browser = Browser::start();
    browser.open(&format!("file://{}/report.html#receipt_is_safe", scratch.path().display()));
    browser.wait_for(".finding", "Why it fails");
    browser.wait_for(".choices", "coercer");
    browser.wait_for(".cited", "leaky.jsonl:");
    assert_eq!(browser.texts(".graph .name.path").len(), 2);
    browser.wait_for(".graph .confusion", "coercer singles this out");
    browser.assert_no_complaints();
}

#[test]
#[ignore = "needs a browser"]
fn verify_draws_the_run_in_a_large_model() {
    let edges: String = (0..500).map(|state| format!("({state}, \"<b>{}\", {})\n", state % 3, state + 1)).collect();
    let files = [("m.aut", &*format!("des (0, 500, 501)\n{edges}"))];
    let (browser, _scratch) = open_report(&files, "verify m.aut AX(AX(false))");
    browser.wait_for(".finding", "Why it fails");
    browser.wait_for("figcaption", "461 states further away not drawn");
    assert_eq!(browser.texts(".graph .name.path"), ["<b>0", "<b>1"]);
    browser.assert_no_complaints();
}

#[test]
#[ignore = "needs a browser"]
fn the_dashboard_follows_its_daemon() {
    const TOKEN: &str = "0123456789abcdef0123456789abcdef";
    let scratch = daemon::Scratch::new(daemon::SPEC);
    let mut daemon = Daemon::spawn(scratch.watch_command(&[]).env("HYPERMON_TOKEN", TOKEN)).ready();
    let post = |events: String| {
        let reply = daemon.send("POST /v1/events", &[("authorization", &format!("Bearer {TOKEN}"))], events);
        assert_eq!(reply.status, 200);
    };
    let browser = Browser::start();
    browser.open(&format!("http://anyone:{TOKEN}@{}/", daemon.address));
    assert_eq!(browser.texts("nav .badge"), ["No events yet"]);

    post(daemon::event(MARKUP, 0, 1) + &daemon::event("b", 0, 2));
    browser.wait_for(".finding", MARKUP);
    browser.wait_for(".overall", "1 of 1 violated");
    post((1..=2500).map(daemon::clash).collect());
    browser.wait_for(".count", "of 2,501");
    assert!(browser.texts(".list .choice")[0].contains("a2500"));
    browser.wait_for(".finding", MARKUP);
    browser.assert_no_complaints();

    daemon.stop();
    browser.wait_for("[role=status]", "does not answer");
}

#[test]
#[ignore = "needs chromedriver"]
fn a_leak_is_drawn_with_its_evidence() {
    let log = crate::timings::lines(&crate::timings::requests(3000, 5.0)).replace("/login", MARKUP);
    let (browser, _scratch) = open_report(&[("s", crate::timings::SPEC), ("a.jsonl", &log)], "check s a.jsonl");
    browser.wait_for(".finding", &format!("where route={MARKUP}"));
    assert_eq!(browser.texts(".finding .quantiles .key"), ["true", "false"]);
    let counts = "['.outline', '.wealth .track', '.wealth .deciding', 'img'].map((all) => document.querySelectorAll(all).length)";
    assert_eq!(browser.evaluate(counts), json!([2, 1, 1, 0]));
    browser.assert_no_complaints();
}
