//! A node that only takes events, and two workers.

use super::{Load, Post, SPEC, Subject, run};
use crate::support::{Node, Site, wait_for};

const NODE: &str = "cluster spec.hyper --partitions 2 --lease 2s --checkpoint-every 1s";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillWorker,
    KillIngestNode,
    KillBroker,
    KillIngestNodeAndBroker,
    FillStore,
    RetryPost,
}

struct Cluster {
    ingest: Node,
    workers: [Node; 2],
    site: Site,
    acknowledged: Vec<Post>,
}

fn ingest_node(site: &Site) -> Node {
    site.serve(&format!("{NODE} --ingest-only"))
}

#[test]
fn a_cluster_counts_each_acknowledged_event_once() {
    let site = Site::with_config(SPEC, "jetstream { max_file_store: 8MB }");
    let (ingest, workers) = (ingest_node(&site), [site.serve(NODE), site.serve(NODE)]);
    run(Cluster { ingest, workers, site, acknowledged: Vec::new() });
}

impl Subject for Cluster {
    type Fault = Fault;
    const FAULTS: &[Fault] = &[
        Fault::KillWorker,
        Fault::KillIngestNode,
        Fault::KillBroker,
        Fault::KillIngestNodeAndBroker,
        Fault::FillStore,
        Fault::RetryPost,
    ];

    fn suffer(&mut self, fault: Fault, load: &mut Load) {
        let Self { ingest, workers, site, acknowledged } = self;
        let worker = &mut workers[load.random.usize(..2)];
        let unacknowledged = match fault {
            Fault::KillWorker => {
                // So that it has partitions to lose.
                worker.process.says("fall to this one");
                let posts = load.post_during(worker, || worker.process.signal("KILL"));
                *worker = site.serve(NODE);
                posts
            }
            Fault::KillIngestNode | Fault::KillIngestNodeAndBroker => {
                let posts = load.post_during(ingest, || ingest.process.signal("KILL"));
                if fault == Fault::KillIngestNodeAndBroker {
                    site.broker.kill();
                    site.restart_broker();
                }
                *ingest = ingest_node(site);
                posts
            }
            Fault::KillBroker => load.post_during(ingest, || {
                site.broker.kill();
                site.restart_broker();
            }),
            Fault::FillStore => {
                let posts = load.post_during(ingest, || site.fill_store());
                // Without a key, so this counts twice if a post that got 503 is published after all.
                let body = load.lines().concat();
                let status = ingest.send("POST", "/v1/events", None, &body).0;
                site.empty_store();
                if status == 503 {
                    let is_answered = |status: &u16| *status != 503;
                    wait_for("room", || Some(ingest.send("POST", "/v1/events", None, &body).0).filter(is_answered));
                }
                posts
            }
            Fault::RetryPost => {
                // A key is known for ten minutes.
                let recent = &acknowledged[acknowledged.len().saturating_sub(5)..];
                load.random.choice(recent).into_iter().for_each(|post| post.deliver_to(worker));
                let post = load.post();
                std::thread::scope(|threads| {
                    threads.spawn(|| post.deliver_to(ingest));
                    post.deliver_to(worker);
                });
                vec![post]
            }
        };
        // One more, so that the next fault finds the node taking events.
        for post in unacknowledged.into_iter().chain([load.post()]) {
            post.deliver_to(ingest);
            acknowledged.push(post);
        }
    }

    fn node(&self) -> &Node {
        &self.ingest
    }
}
