use crate::shop::{self, Receiver, Watcher};
use crate::support::{Node, Site};

struct Pair {
    /// The oldest first. It is the one that sends the alerts.
    nodes: Vec<Node>,
    site: Site,
    flags: String,
}

impl Watcher for Pair {
    /// What is changed at one node is read at the other.
    fn ask(&self, method: &str, path: &str, body: &str) -> String {
        let (status, answer) = self.nodes[usize::from(method == "GET")].send(method, path, None, body);
        assert_eq!(status, 200, "{answer}");
        answer
    }

    fn crash(&mut self) {
        self.nodes.remove(0).process.kill();
        self.nodes.push(self.site.node(&self.flags));
    }
}

#[test]
fn three_bugs_raise_three_alerts_and_a_return_raises_one() {
    // With a key of their own, traces are numbered by several dispatchers.
    let (alerts, site) = (Receiver::open(), Site::new(&shop::SPEC.replace("$row", "request_id")));
    let flags = format!("--alert {}", alerts.url);
    let nodes = vec![site.node(&flags), site.node(&flags)];
    shop::three_bugs_come_go_and_return(&mut Pair { nodes, site, flags }, &alerts);
}
