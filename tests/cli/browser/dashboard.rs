//! The dashboard tells the truth about its daemon.

use serde_json::json;

use super::driver::Browser;
use crate::daemon::{Daemon, SPEC, Scratch, clash, event};

fn open_dashboard(spec: &str, flags: &[&str]) -> (Browser, Daemon, Scratch) {
    let scratch = Scratch::new(spec);
    let (daemon, browser) = (scratch.watch(flags), Browser::start());
    browser.open(&format!("http://{}/", daemon.address));
    (browser, daemon, scratch)
}

#[track_caller]
fn assert_nothing_is_green(browser: &Browser) {
    assert_eq!(browser.texts(".passed"), [""; 0]);
}

#[test]
#[ignore = "needs a browser"]
fn nothing_is_green_without_events_or_with_a_concern() {
    let (browser, daemon, _scratch) = open_dashboard(&format!("{SPEC}property lucky: exists p: p.response == 7"), &[]);
    assert_eq!(browser.texts(".badge"), ["No events yet"; 4]);
    assert_nothing_is_green(&browser);

    // `response` has been renamed.
    let renamed = |session| format!("{}\n", json!({"session": session, "request": 1, "answer": session}));
    daemon.post(&(renamed("a") + &renamed("b") + "oops\n{\"request\":1}\n"));
    browser.wait_for(".overall", "Doubtful: 1 of 2 · No example: 1 of 2");
    assert_nothing_is_green(&browser);
    for (place, verdict) in daemon.verdicts().iter().enumerate() {
        browser.click(&format!("nav li:nth-child({}) .choice", place + 1));
        browser.wait_for("h2", verdict["property"].as_str().unwrap());
        let kinds: Vec<_> = verdict["concerns"].as_array().unwrap().iter().map(|one| &one["kind"]).collect();
        assert_eq!(kinds, ["unseen_field", "unparsed", "no_key"]);
        assert_eq!(browser.texts(".concern p .mono"), ["[unseen_field]", "[unparsed]", "[no_key]"]);
    }
    browser.wait_for(".concern li", "<http>:3");
    browser.wait_for("nav small", "3 concerns");
    assert_eq!(browser.texts(".intake .loss"), ["1 skipped or doubted: no_key", "1 skipped or doubted: unparsed"]);
    browser.photograph("concerns");
    browser.assert_no_complaints();
}

#[test]
#[ignore = "needs a browser"]
fn a_hung_daemon_and_a_failed_reload_are_shown() {
    let (browser, daemon, scratch) = open_dashboard(SPEC, &[]);
    daemon.post(&(event("a", 1, 1) + &event("b", 1, 1)));
    browser.wait_for(".overall.passed", "No violation");
    daemon.process.signal("STOP");
    browser.wait_for("[role=status]", "does not answer");
    assert!(browser.texts(".pulse")[0].starts_with("Last heard"));
    assert_eq!(browser.texts(".overall.passed"), [""; 0]);
    daemon.process.signal("CONT");
    browser.wait_for(".pulse", "Live");

    scratch.write("spec.hyper", "property broken: forall p: (");
    daemon.reload();
    browser.wait_for("[role=alert]", "The spec was not reloaded");
    browser.wait_for("[role=alert] pre", "spec.hyper:1");
    assert_eq!(browser.texts(".overall.passed"), [""; 0]);
    browser.resize(390, 900);
    browser.photograph("failed-reload-390");
    scratch.write("spec.hyper", SPEC);
    daemon.reload();
    browser.wait_for(".overall.passed", "No violation");
    assert_eq!(browser.texts("[role=alert]"), [""; 0]);
}

#[test]
#[ignore = "needs a browser"]
fn a_changed_formula_and_a_fresh_start_are_followed() {
    // A webhook that takes nothing keeps the old formula's findings in the daemon's list.
    let deaf = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let webhook = format!("http://{}/", deaf.local_addr().unwrap());
    let (browser, daemon, scratch) = open_dashboard(SPEC, &["--webhook", &webhook]);
    daemon.post(&(clash(1) + &clash(2)));
    browser.wait_for(".count", "2 findings");
    scratch.write("spec.hyper", SPEC.replace("p.response == q", "p.response <= q"));
    daemon.reload();
    browser.wait_for("body[data-state=ready] .formula", "<=");
    daemon.post(&clash(3));
    browser.wait_for(".list .choice", "a3");
    assert_eq!((browser.texts(".list .choice").len(), daemon.findings().len()), (3, 5));

    // The new daemon has more events than the old one had by the time that the page sees it.
    let address = daemon.address.clone();
    drop(daemon);
    scratch.write("log.jsonl", (11..15).map(clash).collect::<String>());
    let _daemon = scratch.watch(&["log.jsonl", "--listen", &address]);
    browser.wait_for(".count", "4 findings");
    assert!(browser.texts(".list .choice").iter().all(|item| item.contains("log.jsonl")));
}

#[test]
#[ignore = "needs a browser"]
fn the_reader_keeps_their_place_through_updates_paging_and_back() {
    let spec = format!("report by request\nproperty fine: forall p: p.response > 0\n{SPEC}");
    let scratch = Scratch::new(&spec);
    let (daemon, browser) = (scratch.watch(&[]), Browser::start());
    daemon.post(&(1..=120).map(clash).collect::<String>());
    browser.resize(1280, 600);
    browser.open(&format!("http://{}/", daemon.address));
    let place = || {
        browser.evaluate(
            "[scrollY, ...['.list ul', '.groups'].map(part => document.querySelector(part).scrollTop),
              document.activeElement.dataset.key ?? '', document.querySelector('.list ul').textContent]",
        )
    };
    let mut total = 120;
    let mut update = || {
        let before = place();
        total += 1;
        daemon.post(&clash(total));
        browser.wait_for(".count", &format!("of {total}"));
        assert_eq!(place(), before);
    };

    browser.click(".list li:nth-child(30) .choice");
    browser.evaluate("document.querySelector('.groups').scrollTop = 70");
    assert!(place()[0] != 0 && place()[1] != 0 && place()[3] == "finding 91", "{}", place());
    update();
    for focused in [".groups .choice", "nav .choice"] {
        browser.evaluate(&format!("document.querySelector('{focused}').focus({{preventScroll: true}})"));
        assert_ne!(place()[3], "");
        update();
    }
    for _ in 0..2 {
        browser.click("[aria-label='Next page']");
        assert_eq!((&place()[1], &place()[3]), (&json!(0), &json!("Next page")));
        update();
    }

    browser.evaluate("document.querySelector('.list ul').scrollTop = 90");
    let before = place();
    browser.evaluate("document.querySelector('nav .choice').click()");
    browser.wait_for("h2", "fine");
    browser.evaluate("history.back()");
    browser.wait_for("h2", "same");
    assert_eq!(place(), before);
    browser.assert_no_complaints();
}
