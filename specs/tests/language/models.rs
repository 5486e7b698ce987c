//! Models, and the properties on them.

use hypermon_specs::{ModelSource, Unlogged};

use crate::{compile, refusal};

#[test]
fn a_model_reads_the_scope_in_which_it_stands() {
    let spec = compile(
        "model plain from \"a.stv\"
         property first on plain: AG safe
         scope visits {
           trace by session
           define view = [page, screen]
           property second on seen: K[eve] vote
           model seen learned {
             state view, vote
             agent eve sees view
             agent all
             move who: action
             cost ms / 1000, 1
             limit 2 MiB
             snapshot every 50 events
           }
           model protocol from \"b.stv\"  # with no braces
             track event
             unlogged tick, \"time out\"
             strategies owned
           property third: forall p: G p.ok
         }",
    );
    assert_eq!(spec.order, ["first", "second", "protocol.conformance", "third"]);
    assert_eq!(spec.declarations().iter().map(|declared| declared.name).collect::<Vec<_>>(), spec.order);
    let [plain, seen, protocol] = &spec.models[..] else { panic!("three models") };
    assert_eq!((spec.scopes.len(), plain.scope, seen.scope, protocol.scope), (1, None, Some(0), Some(0)));
    let ModelSource::Learned(learning) = &seen.source else { panic!("a learned model") };
    assert_eq!(learning.agents, [("eve".to_owned(), vec![0, 1]), ("all".to_owned(), vec![0, 1, 2])]);
    assert_eq!((learning.costs.len(), seen.settings.max_bytes, seen.settings.pace), (2, Some(2 << 20), Some(50)));
    assert!(matches!(&protocol.tracking().unwrap().unlogged, Unlogged::Only(names) if names[1].text == "time out"));
    assert!(protocol.settings.owned && seen.slots().iter().all(|slot| spec.scopes[0].observed.contains(slot)));
}

#[test]
fn mistakes_in_a_model_are_underlined_and_named() {
    let learned = |lines: &str, formula: &str| {
        format!("trace by t\nredact pin\nmodel m learned {{\n{lines}\n}}\nproperty p on m: {formula}")
    };
    let cases = [
        (learned("agent a", "x"), "m", "nothing says what this model's states are"),
        (learned("state x, x", "x"), "x", "in the state already"),
        (learned("state x + 1", "x"), "x + 1", "expected a field's name"),
        (learned("state x\nagent a sees y", "x"), "y", "not part of the state"),
        (learned("state x\nagent a\nagent a", "x"), "a", "two agents"),
        (learned("state x\nagent a see x", "x"), "a", "`agent` line is incomplete"),
        (learned("states x", "x"), "states", "a model's line cannot start with"),
        (learned("state x\ntrack e", "x"), "track e", "is for given models"),
        (learned("state x\ncost a\ncost b", "x"), "cost b", "only once"),
        (learned("state x\nsnapshot every 0 events", "x"), "0", "a whole number"),
        (learned("state x\nsnapshot every 10s", "x"), "every", "`snapshot` line is incomplete"),
        (learned("state x\nlimit 5 parsecs", "x"), "parsecs", "unknown unit"),
        (learned("state x", "x == yes"), "yes", "not part of the model's state"),
        (learned("state pin", "pin == 1234"), "pin == 1234", "is redacted"),
        (learned("state x\nmove pin: x", "x"), "pin", "is redacted"),
        ("model m learned { state x }\nproperty p on m: x".into(), "m", "nothing says what the traces"),
        ("model m from \"a.stv\"\nunlogged\nproperty p on m: x".into(), "unlogged", "needs traces to follow"),
        ("model m from \"a.stv\"\nproperty p on n: x".into(), "n", "there is no model `n`"),
        ("model m from \"a.stv\"".into(), "m", "no property is on the model"),
        ("model m from a.stv".into(), "m", "`model` line is incomplete"),
        ("trace by t\nstate x".into(), "state", "cannot start with `state`"),
    ];
    for (spec, underlined, message) in cases {
        let error = refusal(&spec);
        assert!(error.span.as_str() == underlined && error.message.contains(message), "{error}");
    }
}
