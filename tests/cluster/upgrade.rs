//! A cluster of format version 1, under this release.

use crate::support::Site;

#[test]
fn the_format_stays_while_a_worker_of_version_1_runs() {
    let site = Site::new(crate::LEAK);
    let worker = site.node("");
    worker.sees_workers(1);
    site.with_client(async |client| {
        let jetstream = async_nats::jetstream::new(client);
        let (state, subject) =
            (jetstream.get_stream("hypermon_state_default").await, "hypermon.default.state.settings");
        let settings = state.unwrap().get_last_raw_message_by_subject(subject).await.unwrap().payload;
        let old = String::from_utf8_lossy(&settings).replace(r#""format":2"#, r#""format":1"#);
        jetstream.publish(subject, old.into()).await.unwrap().await.unwrap();
    });
    let mut node = site.hypermon("cluster spec.hyper --no-listen");
    assert_eq!(node.exit_code(), Some(2));
    node.says("an earlier release of hypermon still works");
}
