use crate::support::Scratch;

const STATE: &[&str] = &["--state", "state"];
const BOOTH: &str = include_str!("../../examples/tracking/booth.stv");

#[test]
fn a_new_model_clears_findings_and_survives_a_crash() {
    let scratch = Scratch::new(include_str!("../../examples/tracking/booth.hyper"));
    assert!(scratch.refusal(STATE).contains("booth.stv"));
    scratch.write("booth.stv", BOOTH);
    let is_violated = |daemon: &crate::support::Daemon| {
        daemon.verdicts().iter().any(|verdict| verdict["property"] == "no_coercion" && verdict["verdict"] == "false")
    };
    let daemon = scratch.watch(STATE);
    daemon.post("{\"voter\":1,\"event\":\"enter\"}\n{\"voter\":1,\"event\":\"pocket\"}\n");
    assert!(is_violated(&daemon));
    let raised = daemon.findings();
    drop(daemon);

    let daemon = scratch.watch(STATE);
    assert!(is_violated(&daemon) && !raised.is_empty());
    assert_eq!(daemon.findings(), raised);
    assert_eq!(daemon.send("PUT /v1/models/other", &[], BOOTH).status, 404);
    assert_eq!(daemon.send("PUT /v1/models/booth", &[], "Agent Voter:\n???").status, 400);
    assert!(is_violated(&daemon));
    assert_eq!(daemon.send("PUT /v1/models/booth", &[], BOOTH.replace("slip := 2", "slip := 1")).status, 204);
    drop(daemon);

    let daemon = scratch.watch(STATE);
    assert!(!is_violated(&daemon));
    let findings = daemon.findings();
    let cleared: Vec<_> =
        findings.iter().filter(|finding| finding["cleared"] == true).map(|finding| &finding["id"]).collect();
    assert_eq!(cleared, raised.iter().map(|finding| &finding["id"]).collect::<Vec<_>>());
}
