//! Three workers against the single process, through each kind of failure.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::{Node, Site};

const SPEC: &str = r#"
trace by session
end when last
let team = session % 3
report by team

model seen learned {
  state page, status
  agent visitor sees page
}

property by_tenant: forall p, q: p.tenant == q.tenant -> G (p.page == q.page -> p.status == q.status)
property by_first_page: forall p, q: (p.status == q.status) W (p.page != q.page)
property whole: forall p, q: G (p.page == q.page & p.status == 500 -> q.status == 500)
property alone: forall p: G (p.status == 500 -> X p.page != 0)
property example: exists p, q: p.tenant == q.tenant & p.$row + 3 == q.$row
property never: forall p, q: p.tenant == q.tenant -> G (p.status + q.status > 0)
property blurred on seen: H[visitor](status) >= 1
"#;

fn batch(rng: &mut Rng) -> String {
    let event = |_| {
        let (session, tenant, page, last) = (rng.u32(..150), rng.u32(..25), rng.u32(..12), rng.u8(..5) == 0);
        let status = if rng.u8(..30) == 0 { 500 } else { 200 };
        format!(
            "{}\n",
            serde_json::json!({"session": session, "tenant": tenant, "page": page, "status": status, "last": last})
        )
    };
    (0..60).map(event).collect()
}

struct Twins {
    single: Node,
    rng: Rng,
}

impl Twins {
    fn feed(&mut self, node: &Node) {
        for _ in 0..3 {
            let body = batch(&mut self.rng);
            assert_eq!(node.post(&body), self.single.post(&body));
        }
    }

    #[track_caller]
    fn agree(&self, node: &Node) {
        assert_eq!(node.verdicts(), self.single.verdicts());
    }
}

/// The traces that findings have named, by property, key and first line.
fn named(node: &Node) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    for finding in node.list("/v1/findings?limit=100000") {
        let newcomers = finding["witness"].as_array().into_iter().flatten().filter(|trace| trace["new"] == true);
        for trace in newcomers.filter(|_| finding["kind"] != "model") {
            named.insert(format!("{} {} {}", finding["property"], trace["key"], trace["steps"][0]));
        }
    }
    named
}

#[test]
fn three_workers_match_one_process_through_every_failure() {
    let mut site = Site::new(SPEC);
    let mut twins = Twins { single: site.serve("watch spec.hyper"), rng: Rng::with_seed(9) };
    let (ingest, mut killed, paused, mut steady) =
        (site.node("--ingest-only"), site.node(""), site.node(""), site.node(""));
    [&killed, &paused, &steady].iter().for_each(|worker| worker.sees_workers(3));
    twins.feed(&ingest);
    twins.feed(&killed);
    twins.agree(&steady);

    // Killed with work under way.
    twins.feed(&steady);
    killed.process.kill();
    twins.feed(&ingest);
    twins.agree(&paused);

    let added = site.node("");
    twins.feed(&added);
    added.sees_workers(3);
    twins.feed(&ingest);
    twins.agree(&added);

    // It wakes with events unread and a checkpoint due, after its successors have checkpointed and cut the logs.
    twins.feed(&ingest);
    paused.process.signal("STOP");
    twins.feed(&ingest);
    twins.agree(&steady);
    twins.feed(&added);
    std::thread::sleep(std::time::Duration::from_secs(2));
    paused.process.signal("CONT");
    twins.feed(&ingest);
    paused.process.says("another worker has taken it over");
    twins.agree(&paused);

    // A request made during the outage is refused, and repeated.
    twins.feed(&ingest);
    site.broker.kill();
    std::thread::scope(|threads| {
        threads.spawn(|| twins.feed(&added));
        std::thread::sleep(std::time::Duration::from_secs(1));
        site.restart_broker();
    });
    twins.agree(&ingest);

    // With every worker gone, a new one has nothing but what the broker holds.
    steady.process.signal("TERM");
    assert_eq!(steady.process.exit_code(), Some(0));
    drop((added, paused));
    twins.feed(&ingest);
    let heir = site.node("");
    twins.agree(&heir);

    let verdicts = heir.verdicts();
    assert!(verdicts[..5].iter().all(|verdict| verdict["involved"].as_u64() > Some(0)), "{verdicts:?}");
    assert_eq!(named(&heir), named(&twins.single));
    assert_eq!(heir.metric("records_total"), twins.single.metric("records_total"));
    assert!(heir.metric("stored_bytes") > 0.0);
    assert!(heir.get("/").contains("by_tenant"));
}
