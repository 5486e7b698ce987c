use hypermon_strategy::{Mark, Options, draw};

use crate::{checked, read};

#[test]
fn a_large_model_is_drawn_around_its_evidence() {
    let model = read(
        "Agent Clock: PERSISTENT: [n] init a tick: a [n < 500] -> a [n := n + 1]
         Agent Spy: init asleep wake: asleep -> awake",
    )
    .model;
    let evidence = checked(&model, "EF (n == 3 & !K[Spy] n == 3)", &Options::default()).evidence(0);
    let drawing = draw(&model, Some(&evidence), 10);
    assert_eq!((drawing.states.len(), drawing.omitted_states), (10, 992));
    assert_eq!(drawing.edges.iter().filter(|edge| edge.mark == Some(Mark::Path)).count(), 3);
    assert_eq!(
        (drawing.groups[0].agent.as_str(), drawing.groups[0].states.len(), drawing.groups[0].total),
        ("Spy", 2, 501)
    );
    let omitted: usize = drawing.states.iter().map(|state| state.omitted_edges).sum();
    assert_eq!(
        drawing.edges.len() + omitted,
        drawing.states.iter().map(|state| model.edges(state.id).len()).sum::<usize>()
    );
    assert_eq!(draw(&model, None, 2000).edges.len(), model.edge_count());
}
