use hypermon_strategy::{Error, Limits, Options, Strategies, check, read_model};

use crate::{checked, read, truths, try_check, try_read};

const GAME: &str = "Transition\n0 *C AD,BD\n0 * 0\n0 0 *\nName_State\ns0 s1 s2\nInitial_State\ns0\n\
    Atomic_propositions\np q\nLabelling\n0 0\n1 0\n0 1\nNumber_of_agents\n2\n";

fn own_verdict(text: &str, options: &Options) -> bool {
    let file = read(text);
    check(&file.model, &file.formula.unwrap(), &file.model.initial_states(), options).unwrap().violating().is_empty()
}

#[test]
fn stv_variables_last_one_step_unless_persistent_and_read_the_old_state() {
    let agent = "Agent A: PERSISTENT: [kept, other] INITIAL: [kept := 2, other := kept + 1] init a
        first: a -> b [kept := other, other := kept, brief := -7 / 2]
        second: b [brief == -3] -> c [seen := unset]";
    for query in [
        "<> (kept == 3 && other == 2 && brief % 2 == -1)",
        "<> (seen == -1 && brief == -1 && !kept == 2 && !!kept)",
        "[] (kept == 2 || 6 / (kept - 2) == 6)",
        "[] &H_A[<=0](kept, brief / 2 == 0)",
    ] {
        assert!(own_verdict(&format!("{agent} FORMULA: [] 0 FORMULA: {query}"), &Options::default()), "{query}");
    }
    assert_eq!(truths(&checked(&read(agent).model, "A == \"b\"", &Options::default())), [false, true, false]);
}

#[test]
fn an_owned_strategy_can_neither_refuse_a_message_nor_stall() {
    let model = |receive: &str| {
        format!(
            "Agent S: init a shared[2] send: a -> b
             Agent R: PERSISTENT: [got] init a shared[2] send[{receive}]: a -> b [got := 1] shared[2] wait: a -> a
             FORMULA: <<R>> [] got == 0"
        )
    };
    let owned = Options { strategies: Strategies::Owned, ..Options::default() };
    for receive in ["hear", "send"] {
        assert!(own_verdict(&model(receive), &Options::default()) && !own_verdict(&model(receive), &owned));
        let busy = model(receive).replace("shared[2] wait", "wait");
        assert_eq!(own_verdict(&busy, &owned), receive == "send");
    }
}

#[test]
fn stv_warns_of_what_it_reads_in_its_own_way() {
    let file = read("Agent A: INITIAL: [x := 1] init a Agent B: INITIAL: [x := 2] init a FORMULA: [] x == 2, x == 1");
    assert!(file.warnings[0].contains("several agents have a variable `x`"));
    assert_eq!(truths(&checked(&file.model, "x == 2 & A.x == 1", &Options::default())), [true]);
}

#[test]
fn game_structures_expand_wildcards_and_never_stall() {
    let holds = |text: &str, formula| truths(&checked(&read(text).model, formula, &Options::default()))[0];
    assert!(holds(GAME, "<<2>> X p") && !holds(GAME, "<<1>> X q"));
    let gaps = GAME.replace("*C AD,BD", "go|left stay|right") + "Agent_labels\nthief guard";
    assert!(holds(&gaps, "<<thief>> X p & <<2>> X q") && !holds(&gaps, "<<thief, guard>> G (!p & !q)"));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let aut = "des (0, 2, 3)\n(0, \"put(1, 2)\", 1)\n( 1 , get , 2 )\n";
    for (text, formula) in
        [(GAME, "EX p"), (aut, "<\"put(1, 2)\"> <get> [*] false"), ("Agent A:\ninit a\ngo: a -> b\n", "<go> true")]
    {
        let windows = format!("\u{feff}# saved again\n\n{text}\n\n").replace('\n', " \r\n");
        for bytes in [windows.as_bytes().to_vec(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
            let model = read_model("model.TXT", &bytes, None, &Limits::default(), &|_| {}).unwrap().model;
            assert!(truths(&checked(&model, formula, &Options::default()))[0]);
        }
    }
}

fn assert_refused<T>(result: Result<T, Error>, message: &str, underlined: &str) {
    let Err(Error::Invalid(diagnostic)) = result else { panic!("not refused with `{message}`") };
    assert!(diagnostic.to_string().contains(message), "{diagnostic}");
    assert_eq!(diagnostic.span.as_str(), underlined, "{diagnostic}");
}

#[test]
fn a_bad_model_is_refused_at_its_place() {
    let counter = "Agent A: PERSISTENT: [n] init a\n";
    for (text, message, underlined) in [
        ("hello".to_owned(), "not the start of a model", "hello"),
        (format!("{counter}go: a => b"), "model:2:7", ""),
        (format!("{counter}go: a -> b [n = 1]"), "expected `:=`", ""),
        (format!("{counter}go: a -> b [n := 1 / n]"), "division by zero", "1 / n"),
        (format!("{counter}go: a [1 % n] -> b"), "division by zero", "1 % n"),
        (format!("{counter}go: a -> a [n := n * 2 + 1]"), "overflow", "n * 2"),
        (format!("{counter}go: a -> a [n := 2147483648]"), "overflows", "2147483648"),
        (format!("{counter}go: a [&K_A(n)] -> a"), "belong in the formula", "&K_A(n)"),
        (format!("{counter}FORMULA: [] 1 / n"), "division by zero", "1 / n"),
        (format!("{counter}FORMULA: <<B>> [] n"), "no agent `B`", "B"),
        (format!("{counter}FORMULA: [] m == 1"), "no variable `m`", "m"),
        (format!("{counter}FORMULA: [] {}", "(".repeat(100_000)), "nest more than 48", "("),
        (format!("{counter}{counter}"), "already an agent", "A"),
        ("Agent A: go: a -> b".to_owned(), "no starting location", "A"),
        (GAME.replace("0 * 0", "0 *"), "needs 3 cells", "0 *"),
        (GAME.replace("AD,", "A,"), "an action for each of the 2 agents", "A"),
        (GAME.replace("State\ns0\n", "State\ns9\n"), "no state `s9`", "s9"),
        (GAME.replace("1 0\n", "2 0\n"), "from 0 to 1", "2"),
        (GAME.replace("s1 s2", "s1 s1"), "listed twice", "s1"),
        (GAME.replace("Labelling", "Labeling"), "no `Labelling` section", "Labeling"),
        (format!("{GAME}Costs_for_actions\nAD s0$-1"), "a cost is a number", "-1"),
        (format!("{GAME}Costs_for_actions\nAD s0$1;s1$1:2"), "earlier ones have 1", "1:2"),
        ("des (0, 1, 2)\n(0, a, 2)".to_owned(), "must be below 2", "2"),
        ("des (0, 2, 2)\n(0, a, 1)".to_owned(), "promises 2 transitions", "des (0, 2, 2)"),
    ] {
        assert_refused(try_read(&text, &Limits::default()), message, underlined);
    }
}

#[test]
fn a_fault_that_is_never_reached_is_no_error() {
    let file = read("Agent A: PERSISTENT: [n] init a shared[2] never: a -> b [n := 1 / n] go: a -> c");
    assert_eq!(file.model.state_count(), 2);
}

#[test]
fn a_bad_formula_is_refused_at_its_place() {
    let model = read(GAME).model;
    for (formula, message, underlined) in [
        ("<<3>> F p", "it has 1, 2", "3"),
        ("<<1, 1>> F p", "named twice", "1"),
        ("p | AG pp", "did you mean `p`", "pp"),
        ("F p", "whose runs", "F p"),
        ("<<1>> p", "expected a goal", "p"),
        ("<<1>> rules(2) F G p", "one temporal operator", "F G p"),
        ("<<1 F p", "`<<a, b>>`", "F"),
        ("K[1, 2] p", "with one agent", "1"),
        ("H[1](p)", "compare it", "H[1](p)"),
        ("H[1](p) > q", "expected a number", "q"),
        ("(K[1] p) == 1", "a formula, not a value", "(K[1] p)"),
        ("mu Z. !Z", "is negated", "Z"),
        ("mu Z. p | EX Z", "another logic", "Z"),
        ("mu Z p", "`mu Z. FORMULA`", "p"),
        ("<<1>> budget(3) F p", "no costs", "<<1>> budget(3) F p"),
        ("[[1]] rules(3) F p", "needs `<<...>>`", "[[1]] rules(3)"),
        ("<<1>> rules(0) F p", "from 1 to 1000", "<<1>> rules(0)"),
        ("cut(-1) F p", "`cut(5) G FORMULA`", "-"),
        ("degree(p + 1) > 0", "this is 2 in state s1", "p + 1"),
        (&format!("{}p", "AX ".repeat(100_000)), "nested more than", "AX"),
    ] {
        assert_refused(try_check(&model, formula, &Options::default()), message, underlined);
    }
}

#[test]
fn prefixes_bind_like_negation_and_binders_reach_right() {
    let model = read(GAME).model;
    let truths = |formula: &str| truths(&checked(&model, formula, &Options::default()));
    for (short, long) in [
        ("EX p & !p", "(EX p) & (!p)"),
        ("<<2>> F p == 1 -> q", "(<<2>> (F (p == 1))) -> q"),
        ("!<<2>>F<<1>>G[[1]]X[*]<*>p", "!(<<2>> F (<<1>> G ([[1]] X ([*] (<*> p)))))"),
        ("q | μX.p | <*>X & !q", "q | (mu Z. (p | ((<*> Z) & !q)))"),
        ("nu W. [*] W & not K[1] q", "AG !q"),
        ("E F [\"p\"] in [1, 2]", "EF p"),
        ("[\"AD\"] q and [\"p\"] < 1", "([AD] q) & !p"),
        ("E(p in [0] U q)", "E(!p U q)"),
    ] {
        assert_eq!(truths(short), truths(long), "{short}");
    }
}

#[test]
fn a_label_may_hold_quotes() {
    let labels = [r#"say "hi""#, r#"put("a", 1)"#, r#"PUT !"a", "b" !2"#, r#"""#, ""];
    for end in ["\n", "\r\n", " ", " # a \"comment\"\n"] {
        let lines = labels.map(|label| format!("(0, \"{label}\", 1){end}")).concat();
        let file = read(&format!("des (0, 5, 2)\n{lines}"));
        assert_eq!(file.model.events().collect::<Vec<_>>(), labels, "{end:?}");
    }
}
