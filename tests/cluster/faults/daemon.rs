//! One daemon with a state folder, which takes posts, a file and a stream at once.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::process::Command;

use super::{Load, Post, SPEC, Subject, run};
use crate::support::{BINARY, Node, Site};

const WATCH: &str = "watch spec.hyper app.log --stream logs --state state";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillDaemon,
    KillBroker,
    FillDisk,
    Rotate,
    RotateWhileDown,
    RetryPost,
}

struct Daemon {
    node: Node,
    site: Site,
    rotations: u32,
    acknowledged: Vec<Post>,
}

#[test]
fn a_daemon_counts_each_acknowledged_event_once() {
    let site = Site::new(SPEC);
    site.publish("logs", []);
    run(Daemon { node: site.serve(WATCH), site, rotations: 0, acknowledged: Vec::new() });
}

impl Subject for Daemon {
    type Fault = Fault;
    const FAULTS: &[Fault] = &[
        Fault::KillDaemon,
        Fault::KillBroker,
        Fault::FillDisk,
        Fault::Rotate,
        Fault::RotateWhileDown,
        Fault::RetryPost,
    ];

    fn suffer(&mut self, fault: Fault, load: &mut Load) {
        self.site.publish("logs", load.lines());
        self.log(load);
        let unacknowledged = match fault {
            Fault::KillDaemon | Fault::RotateWhileDown => {
                let posts = load.post_during(&self.node, || self.node.process.signal("KILL"));
                self.node.process.kill();
                self.log(load);
                if fault == Fault::RotateWhileDown {
                    self.rotate(load);
                }
                self.node = self.site.serve(WATCH);
                posts
            }
            Fault::KillBroker => load.post_during(&self.node, || {
                self.site.broker.kill();
                self.site.restart_broker();
            }),
            Fault::FillDisk => vec![self.fill_disk(load)],
            Fault::Rotate => {
                self.rotate(load);
                Vec::new()
            }
            Fault::RetryPost => {
                // A reload rewrites the state file, keys and all.
                self.node.process.signal("HUP");
                load.random.choice(&self.acknowledged).into_iter().for_each(|post| post.deliver_to(&self.node));
                let post = load.post();
                post.deliver_to(&self.node);
                vec![post]
            }
        };
        unacknowledged.iter().for_each(|post| post.deliver_to(&self.node));
        self.acknowledged.extend(unacknowledged);
    }

    fn node(&self) -> &Node {
        &self.node
    }
}

impl Daemon {
    fn log(&self, load: &mut Load) {
        let mut file = OpenOptions::new().create(true).append(true).open(self.site.path("app.log")).unwrap();
        file.write_all(load.lines().concat().as_bytes()).unwrap();
    }

    fn rotate(&mut self, load: &mut Load) {
        self.rotations += 1;
        fs::rename(self.site.path("app.log"), self.site.path(&format!("app.log-{:08}", self.rotations))).unwrap();
        self.log(load);
    }

    /// A limit on the size of files stands in for the disk's. Gives the post that found it full.
    fn fill_disk(&mut self, load: &mut Load) -> Post {
        const BLOCK_BYTES: u64 = 512;
        self.node.process.kill();
        // What it writes before it listens must fit.
        let blocks = fs::metadata(self.site.path("state/hypermon.state")).unwrap().len() / BLOCK_BYTES + 32;
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"");
        let mut cramped = self.site.serve_with(Command::new("sh").args(["-c", &script, BINARY]), WATCH);
        let refused = std::iter::repeat_with(|| load.post()).find(|post| !post.is_taken_by(&cramped)).unwrap();
        assert_eq!(cramped.process.exit_code(), Some(2));
        cramped.process.says("File too large");
        self.node = self.site.serve(WATCH);
        refused
    }
}
