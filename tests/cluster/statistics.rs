//! Statistical properties in a cluster.

use hypermon::{Monitor, Spec};
use serde_json::json;

use crate::support::Site;
use crate::timings::{SPEC, decision, lines, requests};

#[test]
fn a_takeover_changes_nothing_and_the_leak_is_told_once() {
    let spec = format!("{SPEC}property quick: forall p: p.ms < 100\n");
    let events = requests(6000, 2.5);
    let mut monitor = Monitor::new(&Spec::parse(&spec).unwrap()).unwrap();
    events.iter().for_each(|event| drop(monitor.push(event).unwrap()));
    let expected = json!(monitor.verdicts()[0]);
    assert_eq!(expected["verdict"], "false");

    let site = Site::new(&spec);
    let ingest = site.node("--ingest-only");
    for part in events.chunks(2000) {
        let _worker = site.node("");
        part.chunks(170).for_each(|events| drop(ingest.post(&lines(events))));
        ingest.verdicts();
    }
    let _worker = site.node("");
    let verdicts = ingest.list("/v1/verdicts");
    assert_eq!((decision(&verdicts[0]), &verdicts[1]["traces"]), (decision(&expected), &json!(6000)));
    assert_eq!(verdicts[0]["leaks"][0]["sentences"], expected["leaks"][0]["sentences"]);
    assert_eq!(ingest.list("/v1/findings").len(), 1);
}
