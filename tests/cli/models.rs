//! Model properties in `check`.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Output, ROOT, Scratch, run};

const SECRECY: &str = "trace by $row
model seen learned {
  state precinct, vote
  agent public sees precinct
  snapshot every 1 event
}
property secret on seen: H[public](vote) >= 1
";
const VOTES: &str = "precinct,vote\na,yes\nb,yes\na,yes\na,no\n";

fn example(arguments: &str) -> Output {
    run(&Path::new(ROOT).join("examples"), arguments.split(' '), "")
}

fn of_type<'a>(lines: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    lines.iter().filter(move |line| line["type"] == kind)
}

fn verdicts(lines: &[Value]) -> Value {
    of_type(lines, "verdict").map(|line| json!([line["property"], line["verdict"]])).collect()
}

fn booth(spec: impl Fn(&str) -> String, log: &str) -> Scratch {
    let (written, model) =
        (include_str!("../../examples/tracking/booth.hyper"), include_str!("../../examples/tracking/booth.stv"));
    Scratch::with(&[("spec.hyper", &spec(written)), ("booth.stv", model), ("log.csv", &format!("voter,event\n{log}"))])
}

#[test]
fn the_strategic_logics_judge_a_learned_model() {
    let spec = r#"trace by session
model seen learned {
  state page, wallet_buyer
  agent buyer
  move who: action
  cost price
}
property oatl on seen: page == "cart" -> cut(1) [[buyer]] G page != "paid"
property natol on seen: page == "cart" -> cut(2) rules(1) G page != "paid"
property watl on seen: page == "cart" -> !<<buyer: wallet(buyer, >= 10)>> F page == "paid"
property atl_star on seen: page == "cart" -> !<<buyer>> (X page == "help" & F page == "paid")
property sl on seen: page == "cart" -> forall x: !bind(buyer: x) (X page == "help" & F page == "paid")
property natsl on seen: page == "cart" -> forall rules(1) x: bind(buyer: x) G page != "paid"
"#;
    let log = "session,page,wallet_buyer,who,action,price\n\
        1,cart,10,buyer,open,0\n1,help,10,buyer,ask,5\n1,cart,10,buyer,back,5\n1,paid,0,buyer,pay,2\n";
    let scratch = Scratch::with(&[("spec.hyper", spec), ("log.csv", log)]);
    let lines = run(scratch.path(), "check spec.hyper log.csv --output json".split(' '), "").json_lines();
    let expected = json!([
        ["oatl", "false"],
        ["natol", "true"],
        ["watl", "false"],
        ["atl_star", "false"],
        ["sl", "true"],
        ["natsl", "false"]
    ]);
    assert_eq!(verdicts(&lines), expected);
    assert_eq!(of_type(&lines, "finding").count(), 4);
}

#[test]
fn probabilities_clocks_and_capacities_are_judged_where_a_trace_is() {
    for (file, formula, event) in [
        ("exploits.cgs", "chance(< 0.1) X on_server", "exploit1"),
        ("response.cgs", "clock t: cut(2) F (caught & t <= 3)", "slip"),
        ("probing.cgs", "<<gateway>> capable F K[analyst] visitor is human | !done", "b|a|idle"),
    ] {
        let spec = format!(
            "trace by id\nmodel given from \"model.cgs\" {{\n  track event\n}}\nproperty safe on given: {formula}\n"
        );
        let model = std::fs::read_to_string(Path::new(ROOT).join("examples/games").join(file)).unwrap();
        let log = format!("id,event\n1,{event}\n");
        let scratch = Scratch::with(&[("spec.hyper", &spec), ("model.cgs", &model), ("log.csv", &log)]);
        let lines = run(scratch.path(), "check spec.hyper log.csv --output json".split(' '), "").json_lines();
        assert_eq!(verdicts(&lines), json!([["given.conformance", "unknown"], ["safe", "false"]]), "{file}");
    }
}

#[test]
fn the_election_has_one_leak_of_each_kind_and_the_strategy_joins_two_sessions() {
    let output = example("check election/election.hyper election/leaky.jsonl --output json");
    let lines = output.json_lines();
    let expected =
        json!([["sizes_hide_votes", "false"], ["vote_stays_off_screen", "unknown"], ["receipt_is_safe", "false"]]);
    assert_eq!((output.status, verdicts(&lines)), (1, expected));
    let finding = |property: &str| of_type(&lines, "finding").find(|line| line["property"] == property).unwrap();

    let sizes =
        finding("sizes_hide_votes")["witness"].as_array().unwrap().iter().map(|trace| &trace["steps"][2]["values"]);
    assert_eq!(json!(sizes.collect::<Vec<_>>()), json!([[2702, "confirm"], [2703, "confirm"]]));

    let model = &finding("receipt_is_safe")["model"];
    assert_eq!((&model["origin"], &model["state"]["values"][0]), (&json!("learned"), &json!(["page", "receipt"])));
    let strategy =
        model["evidence"]["reasons"].as_array().unwrap().iter().find_map(|reason| reason.get("strategy")).unwrap();
    let rows = strategy["rows"].as_array().unwrap().iter().map(|row| json!([row["agent"], row["when"], row["action"]]));
    assert_eq!(rows.collect::<Value>(), json!([["coercer", "page=receipt", "help"], ["coercer", "page=help", "back"]]));

    let log: Vec<_> = include_str!("../../examples/election/leaky.jsonl").lines().collect();
    let record = |step: usize| -> Value {
        serde_json::from_str(log[model["cited"][step]["line"].as_u64().unwrap() as usize - 1]).unwrap()
    };
    assert_eq!((&record(1)["action"], &record(2)["action"]), (&json!("help"), &json!("back")));
    assert_ne!(record(1)["session"], record(2)["session"]);
}

#[test]
fn the_fixed_election_passes_both() {
    let output = example("check election/election.hyper election/fixed.jsonl --output json");
    let expected =
        json!([["sizes_hide_votes", "unknown"], ["vote_stays_off_screen", "unknown"], ["receipt_is_safe", "true"]]);
    let lines = output.json_lines();
    assert_eq!((output.status, lines.len(), verdicts(&lines)), (0, 3, expected));
    assert_eq!(lines[2]["caveats"][0], "it rests on 2 states with no observed successor");
}

#[test]
fn a_finding_is_raised_once_and_cleared_when_a_later_snapshot_holds() {
    let scratch = Scratch::with(&[("spec.hyper", SECRECY), ("log.csv", VOTES)]);
    let lines = scratch.run("check spec.hyper log.csv --output json").json_lines();
    let brief =
        |line: &Value| json!([line["model"]["snapshot"], line["model"]["state"]["values"][0][1], line["cleared"]]);
    assert_eq!(
        of_type(&lines, "finding").map(brief).collect::<Value>(),
        json!([[1, "a", null], [2, "b", null], [3, "a", true]])
    );
    assert_eq!(lines[0]["id"], lines[2]["id"]);
    let counts =
        ["involved", "findings", "cleared", "snapshot", "states", "skipped_snapshots"].map(|key| &lines[3][key]);
    assert_eq!(counts, [1, 1, 1, 3, 3, 0]);

    let text = scratch.run("check spec.hyper log.csv").stdout;
    assert!(text.contains("precinct=b") && !text.contains("precinct=a"), "{text}");
    assert!(
        text.contains("rests on observed behaviour: snapshot 3 of `seen`; the state is first seen at log.csv:3"),
        "{text}"
    );
}

#[test]
fn a_replay_gives_the_same_findings_on_every_run_and_few_snapshots() {
    let mut rng = fastrand::Rng::with_seed(1);
    let log = String::from_iter((0..30_000).map(|n| format!("{},{}\n", n / 40, rng.u8(..30) / 29)));
    let spec = SECRECY.replace("snapshot every 1 event", "");
    let scratch = Scratch::with(&[("spec.hyper", &spec), ("log.csv", &format!("precinct,vote\n{log}"))]);
    let [one, other] =
        ["1", "4"].map(|threads| scratch.run(&format!("check spec.hyper log.csv --output json --threads {threads}")));
    assert!(one.stdout == other.stdout);
    assert!((2..20).contains(&one.last_json()["snapshot"].as_u64().unwrap()));
}

#[test]
fn a_dense_model_has_the_same_counts_whether_or_not_a_property_follows_its_edges() {
    let log = String::from_iter((0..460).flat_map(|a| (a..460).map(move |b| format!("1,{a}\n1,{b}\n"))));
    let spec = "trace by t\nmodel m learned {\nstate s\nagent a sees []\n}\nproperty p on m: s > 6 | K[a] s > 0";
    let ahead = format!("{spec} | AX false");
    let scratch = Scratch::with(&[("know.hyper", spec), ("ahead.hyper", &ahead), ("log.csv", &format!("t,s\n{log}"))]);
    let [know, ahead] = ["know", "ahead"].map(|name| {
        let verdict = scratch.run(&format!("check {name}.hyper log.csv --output json")).last_json();
        ["involved", "states", "transitions"].map(|key| verdict[key].as_u64().unwrap())
    });
    assert!(know == ahead && know[0] == 7 && know[2] > 200_000, "{know:?} {ahead:?}");
}

#[test]
fn a_check_past_its_budget_is_unknown_and_a_violation_outranks_it() {
    for (limit, reason) in [("3 steps", "steps of work"), ("2 states", "more than 2 states"), ("1 KiB", "1,024 bytes")]
    {
        let spec = SECRECY.replace("snapshot every 1 event", &format!("limit {limit}"));
        let both = format!("{spec}property same: forall p, q: p.vote == q.vote\n");
        let scratch = Scratch::with(&[
            ("spec.hyper", &spec),
            ("both.hyper", &both),
            ("log.csv", &format!("{VOTES}c,no\nd,no\n")),
        ]);
        let output = scratch.run("check spec.hyper log.csv --output json");
        let verdict = output.last_json();
        assert_eq!((output.status, &verdict["verdict"]), (2, &json!("unknown")));
        assert!(verdict["gave_up"].as_str().unwrap().contains(reason), "{verdict}");
        assert_eq!(scratch.run("check both.hyper log.csv").status, 1);
    }
}

#[test]
fn the_limit_on_a_model_does_not_count_its_traces() {
    let spec = "trace by $row\nmodel m learned {\nstate s\nlimit 1 MiB\n}\nproperty low on m: s == 0";
    let log = format!("s\n{}1\n", "0\n".repeat(140_000));
    let output = Scratch::with(&[("s.hyper", spec), ("log.csv", &log)]).run("check s.hyper log.csv --output json");
    assert_eq!((output.status, &output.last_json()["involved"]), (1, &json!(1)));
}

#[test]
fn a_baseline_accepts_the_states_that_it_has_and_no_others() {
    let later = format!("precinct,vote\nz,yes\nz,no\n{}", VOTES.split_once('\n').unwrap().1);
    let files =
        [("spec.hyper", SECRECY), ("log.csv", VOTES), ("later.csv", &later), ("worse.csv", &format!("{VOTES}c,no\n"))];
    let scratch = Scratch::with(&files);
    assert_eq!(scratch.run("check spec.hyper log.csv --write-baseline known.json").status, 0);
    assert_eq!(scratch.run("check spec.hyper later.csv --baseline known.json").status, 0);
    assert_eq!(scratch.run("check spec.hyper worse.csv --baseline known.json").status, 1);
    let sarif = scratch.run("check spec.hyper log.csv --output sarif").last_json();
    let [result] = &sarif["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{sarif}") };
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
}

#[test]
fn a_redacted_state_is_checked_without_being_shown() {
    let scratch = Scratch::with(&[("spec.hyper", &format!("redact vote\n{SECRECY}")), ("log.csv", VOTES)]);
    let output = scratch.run("check spec.hyper log.csv --output json");
    assert_eq!(output.last_json()["involved"], 1);
    assert!(!output.stdout.contains("yes"));
}

#[test]
fn an_attacker_pays_for_its_own_moves_and_a_bad_cost_gives_no_verdict() {
    let spec = "trace by t\nmodel m learned {\nstate at\nagent eve\nmove who: what\ncost price\n}
        property cheap on m: at == 0 -> !<<eve>> budget(4) F at == 3\nproperty dear on m: at == 0 -> !<<eve>> budget(5) F at == 3";
    let log = "t,at,who,what,price\n1,0,,,\n1,1,eve,scan,2\n1,2,admin,patch,100\n1,3,eve,enter,3\n";
    let (bad, misspelt) = (log.replace(",2\n", ",-2\n"), log.replace("eve", "Eve"));
    let scratch =
        Scratch::with(&[("spec.hyper", spec), ("log.csv", log), ("bad.csv", &bad), ("misspelt.csv", &misspelt)]);
    let lines = scratch.run("check spec.hyper log.csv --output json").json_lines();
    assert_eq!(verdicts(&lines), json!([["cheap", "true"], ["dear", "false"]]));
    let output = scratch.run("check spec.hyper bad.csv");
    assert!(output.status == 2 && output.stdout.contains("the cost at bad.csv:3 is -2"), "{output:?}");
    let text = scratch.run("check spec.hyper misspelt.csv").stdout;
    assert!(text.contains("eve made no observed move") && text.contains("include Eve, admin"), "{text}");
}

#[test]
fn a_given_model_is_checked_in_its_initial_state_with_no_log() {
    let spec = |formula: &'static str| move |_: &str| format!("model m from \"booth.stv\"\nproperty p on m: {formula}");
    let check = |formula| booth(spec(formula), "").run("check spec.hyper --output json");
    let (holds, fails) = (check("EF vote == 1"), check("AF vote == 1"));
    assert_eq!((holds.status, fails.status), (0, 1));
    assert_eq!(["involved", "states", "snapshot"].map(|key| fails.last_json()[key].clone()), [1, 12, 1]);
    let misspelt = check("<<Coercr>> F vote == 1");
    assert!(misspelt.status == 2 && misspelt.stderr.contains("did you mean `Coercer`?"), "{misspelt:?}");
    let missing = booth(|spec| spec.replace("\"booth.stv\"", "\"none.stv\""), "").run("explain spec.hyper");
    assert!(missing.status == 2 && missing.stderr.contains("cannot read none.stv"), "{missing:?}");
}

#[test]
fn tracking_warns_early_and_reports_what_the_model_cannot_make() {
    let lines = example("check tracking/booth.hyper tracking/booth.csv --output json").json_lines();
    assert_eq!(verdicts(&lines), json!([["booth.conformance", "false"], ["no_coercion", "false"]]));
    let brief = |line: &Value| json!([line["property"], line["witness"][0]["key"][0], line["step"]]);
    let expected = json!([["booth.conformance", "v3", 1], ["no_coercion", "v2", 1], ["no_coercion", "v2", 1]]);
    assert_eq!(of_type(&lines, "finding").map(brief).collect::<Value>(), expected);
    assert_eq!(lines[0]["model"]["expected"], json!(["pocket", "shred", "vote_no", "vote_yes"]));
}

#[test]
fn unlogged_events_are_allowed_only_where_the_spec_says_so() {
    let check = |line: &'static str| {
        let scratch = booth(|spec| spec.replace("unlogged vote_yes, vote_no", line), "v,enter\nv,shred\nv,\nv,leave\n");
        scratch.run("check spec.hyper log.csv --output json")
    };
    assert_eq!(verdicts(&check("").json_lines())[0], json!(["booth.conformance", "false"]));
    assert_eq!((check("unlogged vote_no").status, check("unlogged").status), (0, 0));
    assert!(check("unlogged vote_not").stderr.contains("did you mean `vote_no`?"));
}

#[test]
fn a_state_that_a_trace_only_passes_through_is_still_reported() {
    let spec =
        |spec: &str| format!("{}property p on booth: Voter != \"clean\"", spec.split("# No voter").next().unwrap());
    let scratch = booth(spec, "v,enter\nv,shred\nv,leave\n");
    let lines = scratch.run("check spec.hyper log.csv --output json").json_lines();
    assert_eq!(
        of_type(&lines, "finding").map(|line| line["cleared"] == true).collect::<Vec<_>>(),
        [false, true, false, true]
    );
    assert_eq!((&lines[5]["verdict"], &lines[5]["cleared"]), (&json!("true"), &json!(2)));
    let text = scratch.run("check spec.hyper log.csv").stdout;
    assert!(text.contains("a trace may have passed through") && text.contains("log.csv:3"), "{text}");
}
