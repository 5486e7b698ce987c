//! What a report shows can be read, and means what it seems to.

use serde_json::json;

use super::driver::Browser;
use super::open_report;

#[test]
#[ignore = "needs a browser"]
fn a_group_lists_its_own_findings_only() {
    let spec = "trace by user\nreport by page\nproperty up: forall p: G p.status != 500";
    let log = "user,page,status\na,/,500\nb,/,500\nc,/cart,500\n/,/cart/pay,500\n";
    let (browser, _scratch) = open_report(&[("s", spec), ("a.csv", log)], "check s a.csv");
    browser.click(".groups [title='/']");
    assert_eq!(browser.texts(".list .choice .mono"), ["a", "b"]);
    assert_eq!(browser.texts(".count"), ["2 findings in /"]);
    browser.click(".groups [title='/cart']");
    assert_eq!(browser.texts(".list .choice .mono"), ["c"]);
    browser.click(".groups [aria-pressed=true]");
    assert_eq!(browser.texts(".count"), ["4 findings"]);
    browser.assert_no_complaints();
}

/// Nothing sticks out of the window or of the witness, and no line ends within these words.
fn assert_is_legible(browser: &Browser, words: &[&str]) {
    browser.wait_until(
        "[document.documentElement, document.querySelector('.witness')].every(e => e.scrollWidth <= e.clientWidth)",
    );
    let lines = browser.evaluate(&format!(
        "{}.map(word => {{
            const texts = document.createTreeWalker(document.querySelector('.witness'), NodeFilter.SHOW_TEXT);
            while (texts.nextNode()) {{
                const [text, range] = [texts.currentNode, new Range()];
                if (!text.data.includes(word)) continue;
                range.setStart(text, text.data.indexOf(word));
                range.setEnd(text, text.data.indexOf(word) + word.length);
                return new Set([...range.getClientRects()].map(box => box.top)).size;
            }}
        }})",
        json!(words)
    ));
    assert_eq!(lines, json!(vec![1; words.len()]), "{words:?}");
}

#[test]
#[ignore = "needs a browser"]
fn a_witness_is_legible_on_a_phone_and_on_a_laptop() {
    let spec = "trace by user
        property same: forall p, q: G (p.page == q.page -> p.id == q.id | p.body == q.body)
        property three: forall p, q, r: !F (p.id < q.id & q.id < r.id & p.page == r.page)";
    let padding = "all is well and nothing to see ".repeat(30);
    let log = |user: &str, id: u64, difference: &str| {
        let user = format!("{0}{user}{0}", "k".repeat(1_000));
        let body = format!("{padding}account{difference}exists {padding}");
        let last = json!({"user": user, "page": "/api/v1/accounts/4815162342/transactions", "id": id, "body": body});
        format!("{}\n{last}\n", json!({"user": user, "page": "/", "id": 1_234_567, "body": "unauthenticated"}))
    };
    let (first, second) = (log("A", 9_007_199_254_740_992, " "), log("B", 9_007_199_254_740_993, "   "));
    let third = log("C", 9_007_199_254_740_994, " ");
    let files = [("s", spec), ("web1/access.log", &first), ("web2/access.log", &second), ("web3/access.log", &third)];
    let (browser, _scratch) = open_report(&files, "check s web1/access.log web2/access.log web3/access.log");

    for width in [390, 1280] {
        browser.resize(width, 1400);
        browser.click("nav li:first-child .choice");
        browser.wait_for(".finding", "Violated by 2 traces");
        assert_is_legible(&browser, &["9007199254740992", "1234567", "unauthenticated", "4815162342", "transactions"]);
        browser.photograph(&format!("witness-{width}"));
        let shown = |selector: &str| -> Vec<String> {
            let script = format!("[...document.querySelectorAll('{selector}')].map(e => e.innerText).sort()");
            serde_json::from_value(browser.evaluate(&script)).unwrap()
        };
        let around = |middle| format!("…{}{middle}{}…", "k".repeat(20), "k".repeat(19));
        assert_eq!(shown(".trace .value"), [around("A"), around("B")]);
        assert_eq!(shown(".deciding .source"), ["web1/access.log:2", "web2/access.log:2"]);
        for difference in ["account exists", "account   exists"] {
            let is_centred = |text: &String| text.len() < 120 && text.find(difference).is_some_and(|at| at > 30);
            assert!(shown(".deciding .value").iter().any(is_centred), "{:?}", shown(".deciding .value"));
        }
        browser.click(".deciding summary");
        browser.wait_for(".whole", &padding);
        assert_is_legible(&browser, &["9007199254740992"]);

        browser.click("nav li:last-child .choice");
        browser.wait_for(".finding", "Violated by 3 traces");
        assert_is_legible(&browser, &["9007199254740992", "9007199254740993", "9007199254740994"]);
        browser.photograph(&format!("three-traces-{width}"));
    }
    browser.assert_no_complaints();
}

#[test]
#[ignore = "needs a browser"]
fn a_successful_attack_is_not_green() {
    let files = [("m.aut", "des (0, 2, 3)\n(0, \"guess\", 1)\n(1, \"steal\", 2)\n")];
    let (browser, _scratch) = open_report(&files, "verify m.aut EF(<steal>true)");
    browser.wait_for(".finding", "Why it holds");
    assert_eq!(browser.texts(".overall.found"), ["Holds"]);
    assert_eq!(browser.texts(".passed"), [""; 0]);
    browser.photograph("attack");
    browser.assert_no_complaints();
}
