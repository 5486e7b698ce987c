//! A model's drawing in Graphviz's language.

use hypermon_output::words::counted;
use hypermon_specs::printable;
use hypermon_strategy::{Drawing, DrawnEdge, DrawnState, Mark};

pub fn source(drawing: &Drawing) -> String {
    let mut legend = vec!["blue: the strategy allows it; red: the run shown; dashed: cut".to_owned()];
    if drawing.omitted_states > 0 {
        legend.push(format!("{} not drawn", counted(drawing.omitted_states as u64, "state")));
    }
    let mut lines = vec![format!("label={};", quoted(legend)), "node [shape=box, style=rounded];".to_owned()];
    lines.extend(drawing.states.iter().map(node));
    for (number, group) in drawing.groups.iter().enumerate() {
        let members: String = group.states.iter().map(|state| format!(" n{state};")).collect();
        let label = quoted([format!("the same to {}", group.agent)]);
        lines.push(format!("subgraph cluster_{number} {{ label={label}; style=dotted;{members} }}"));
    }
    lines.extend(drawing.edges.iter().map(edge));
    format!("digraph model {{\n  {}\n}}\n", lines.join("\n  "))
}

fn node(state: &DrawnState) -> String {
    let values = state.view.values.iter().map(|(name, value)| format!("{name}={value}"));
    let more =
        (state.omitted_edges > 0).then(|| format!("({} not drawn)", counted(state.omitted_edges as u64, "edge")));
    let label = quoted([state.view.name.clone()].into_iter().chain(values).chain(more));
    let initial = if state.initial { ", peripheries=2" } else { "" };
    let marked = if state.marked { ", style=\"rounded,filled\", fillcolor=lightyellow" } else { "" };
    format!("n{} [label={label}{initial}{marked}];", state.id)
}

fn edge(DrawnEdge { step, mark }: &DrawnEdge) -> String {
    let style = match mark {
        None => "color=gray",
        Some(Mark::Strategy) => "color=blue, penwidth=2",
        Some(Mark::Path) => "color=red, penwidth=2",
        Some(Mark::Cut) => "style=dashed, arrowhead=tee",
    };
    format!("n{} -> n{} [label={}, {style}];", step.edge.source, step.edge.target, quoted([step.event.clone()]))
}

/// A label with these lines, in which nothing is read as an escape or an entity.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |line: String| printable(&line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escape).collect::<Vec<_>>().join("\\n"))
}
