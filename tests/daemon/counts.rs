//! Aggregates, tables and deadlines in a daemon.

use serde_json::json;

use crate::support::{Scratch, eventually};

#[test]
fn tallies_outlive_a_stop_and_a_kill() {
    let scratch = Scratch::new(
        "time at\nlet accounts = distinct(account within 1h by client)\ntrace by client\n\
         property few: forall p: G (p.accounts < 3 | sum(p.cost) < 3 | !once p.account == 1)\n",
    );
    for account in 1..=3 {
        let mut daemon = scratch.watch(&["--state", "state"]);
        daemon
            .client
            .post(&json!({"at": 1_790_000_000 + account, "client": "c", "account": account, "cost": 1}).to_string());
        assert_eq!(daemon.client.verdict()["involved"], u64::from(account == 3));
        if account == 1 {
            daemon.stop();
        }
    }
}

#[test]
fn a_table_is_read_again_and_a_broken_one_keeps_the_old_rows() {
    let scratch = Scratch::new(
        "join \"owners.csv\" as invoice on number = id\ntrace by $row\nproperty own: owner_only(user, invoice.owner)\n",
    );
    scratch.write("owners.csv", "number,owner\n1,u1\n");
    let daemon = scratch.watch(&[]);
    daemon.client.post("{\"id\":1,\"user\":\"u1\"}\n{\"id\":2,\"user\":\"u1\"}\n");
    assert_eq!(daemon.client.verdict()["concerns"][0]["kind"], "no_row");
    scratch.write("owners.csv", "number,owner\n1,u1\n2,u2\n");
    daemon.says("read the table `invoice` again");
    scratch.write("owners.csv", "number,owner\n1,u1\n2,u1\n2,u1\n");
    daemon.says("keeps its old rows");
    daemon.client.post("{\"id\":2,\"user\":\"u1\"}\n");
    assert_eq!(daemon.client.verdict()["involved"], 1);
}

#[test]
fn a_deadline_passes_while_nothing_comes() {
    let scratch =
        Scratch::new("time at\ntrace by order\nproperty paid: forall p: G (p.asked -> F within 1s !p.asked)\n");
    let daemon = scratch.watch(&[]);
    daemon.client.post(r#"{"at":1790000000,"order":1,"asked":true}"#);
    eventually("the missed deadline", || (daemon.client.verdict()["involved"] == 1).then_some(()));
}
