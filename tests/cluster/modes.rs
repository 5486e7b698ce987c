//! The corpus, under a cluster.

use crate::corpus::{Moment, for_each_case};
use crate::support::{Site, wait_for};

#[test]
fn the_corpus_under_a_cluster() {
    for_each_case(|case| {
        let site = Site::new(case.spec());
        case.files().for_each(|(name, text)| site.write(name, text));
        if case.needs_an_end() {
            return assert_eq!(site.hypermon("cluster spec.hyper --no-listen").exit_code(), Some(2));
        }
        let node = site.node("");
        for events in case.halves() {
            node.send("POST", "/v1/events", None, &events);
        }
        let verdicts = wait_for("the models' checkers", || {
            Some(node.list("/v1/verdicts")).filter(|verdicts| verdicts.iter().all(|one| one["pending"] != true))
        });
        case.expect("a cluster", Moment::BeforeTheEnd, &verdicts);
    });
}
