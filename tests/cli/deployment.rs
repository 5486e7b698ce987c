//! The example service, embedded and with the sidecar, and the Kubernetes manifest's command.

#[path = "../../examples/axum_service/service.rs"]
mod service;

use std::sync::{Mutex, mpsc};

use hypermon::{Monitor, MonitorLayer, Spec};
use tracing::Dispatch;
use tracing_subscriber::prelude::*;

use crate::daemon::{BINARY, Client, Daemon, Scratch, eventually};

const SPEC: &str = include_str!("../../examples/axum_service/reset.hyper");

/// Makes the six requests of the example's README, while the service logs to `dispatch`.
fn probe_service(dispatch: Dispatch) {
    let _subscribed = tracing::dispatcher::set_default(&dispatch);
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = Client::new(&listener.local_addr().unwrap().to_string());
        tokio::spawn(axum::serve(listener, service::router()).into_future());
        let ask = move |name| client.send(&format!("POST /reset/{name}@example.org"), &[], "").status;
        let statuses =
            tokio::task::spawn_blocking(move || Vec::from_iter(["alice", "mallory"].repeat(3).into_iter().map(ask)));
        assert_eq!(statuses.await.unwrap(), [200, 200, 200, 200, 429, 200]);
    });
}

#[test]
fn the_example_service_leaks_both_embedded_and_with_the_sidecar() {
    let (sender, findings) = mpsc::channel();
    let monitor = Monitor::new(&Spec::parse(SPEC).unwrap()).unwrap();
    let layer = MonitorLayer::new(monitor, move |finding| sender.send(finding).unwrap());
    let scratch = Scratch::new(SPEC);
    let mut sidecar = Daemon::spawn(scratch.watch_command(&["-"]).stdin(std::process::Stdio::piped())).ready();
    let pipe = Mutex::new(sidecar.process.0.stdin.take().unwrap());
    let log = tracing_subscriber::fmt::layer().json().flatten_event(true).with_writer(pipe);
    probe_service(tracing_subscriber::registry().with(layer).with(log).into());

    let embedded: Vec<_> = findings.try_iter().collect();
    assert_eq!(
        embedded.iter().map(|finding| finding.keys()).collect::<Vec<_>>(),
        [["alice@example.org", "mallory@example.org"]]
    );
    let found = eventually("the finding", || sidecar.findings().pop());
    assert_eq!((&found["step"], &found["witness"][0]["key"][0]), (&2.into(), &"alice@example.org".into()));
}

#[test]
fn the_manifests_spec_and_flags_start_a_daemon() {
    let manifest = include_str!("../../deploy/kubernetes.yaml");
    let between = |start: &str, end: &str| manifest.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let scratch = Scratch::new(between("spec.hyper: |", "---"));
    let local = between("args:", "env:")
        .replace("0.0.0.0:4318", "127.0.0.1:0")
        .replace("/etc/hypermon/", "")
        .replace("/var/log/shop/", "")
        .replace("/var/lib/hypermon/", "");
    let arguments = local.lines().filter_map(|line| line.trim().strip_prefix("- "));
    let daemon =
        Daemon::spawn(scratch.command(BINARY).args(arguments).env("HYPERMON_TOKEN", "0123456789abcdef".repeat(4)))
            .ready();
    daemon.get("/healthz");
    scratch.write(
        "a.jsonl",
        "{\"session\":1,\"page\":\"/\",\"status\":200}\n{\"session\":2,\"page\":\"/\",\"status\":403}\n",
    );
    eventually("the finding", || daemon.stdout().contains("no_leak").then_some(()));
}
