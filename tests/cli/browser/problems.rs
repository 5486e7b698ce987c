//! The list of problems, and its buttons.

use serde_json::json;

use super::driver::Browser;
use super::{MARKUP, open_report};
use crate::daemon::Scratch;

const SPEC: &str =
    "trace by $row\nshow id\nproperty fine: forall p: p.status > 0\nproperty same: noninterference(path, status)";

fn leak(path: &str) -> String {
    [200, 404]
        .map(|status| format!("{}\n", json!({"id": format!("r{status}"), "path": path, "status": status})))
        .concat()
}

#[test]
#[ignore = "needs a browser"]
fn an_alerts_link_opens_its_problem_and_the_buttons_change_it() {
    let (daemon, browser) = (Scratch::new(SPEC).watch(&[]), Browser::start());
    daemon.post(&(leak("/reset/1") + &leak("/reset/2") + &leak("/login")));
    let problem = || {
        daemon
            .get("/v1/problems")
            .json()
            .as_array()
            .unwrap()
            .iter()
            .max_by_key(|one| one["findings"].as_u64())
            .cloned()
            .unwrap()
    };
    let id = problem()["id"].as_str().unwrap().to_owned();
    browser.open(&format!("http://{}/#problem={id}", daemon.address));
    browser.wait_for(".problems h3", "2 open of 2");
    browser.wait_for(".cause[aria-expanded=true]", "status differs where path is /reset/*");
    browser.wait_for(".problems .carried", "id = r404, arrived 2");
    browser.photograph("problems");
    for (action, status) in [("acknowledge", "acknowledged"), ("resolve", "resolved")] {
        browser.click(&format!("[data-key='{action} {id}']"));
        browser.wait_for(".standing", status);
        assert_eq!(problem()["status"], status);
    }
    daemon.post(&leak("/reset/3"));
    browser.wait_for(".standing", "regressed");
    browser.resize(390, 900);
    browser.wait_until("document.documentElement.scrollWidth <= 390");
    browser.photograph("problems-390");
    browser.assert_no_complaints();

    drop(daemon);
    browser.wait_for("[role=status]", "does not answer");
    browser.click(&format!("[data-key='resolve {id}']"));
    browser.wait_for(".problems [role=alert]", "Cannot resolve");
}

#[test]
#[ignore = "needs a browser"]
fn a_report_leads_with_its_problems_and_has_no_buttons_for_them() {
    let (browser, _scratch) = open_report(&[("s", SPEC), ("a.jsonl", &leak(MARKUP))], "check s a.jsonl");
    browser.wait_for(".cause", "</script><img src=*");
    assert_eq!(browser.texts(".problems .resolve"), [""; 0]);
    browser.click(".cause");
    browser.wait_for(".problems .witness", "404");
    browser.assert_no_complaints();
}
