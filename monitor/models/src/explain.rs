//! What can be said of a model's properties before any event.

use hypermon_outcome::Explanation;
use hypermon_outcome::words::{counted, number};
use hypermon_specs::logic::{ModelFormula, Operator};
use hypermon_specs::{ModelProperty, ModelSource, ModelSpec, Unlogged};

use super::formula::{options, strategists};

const WHOLE: &str = "none: it runs whole on one worker, because any trace may bear on any state of a model";

/// `size` is a given model's states and transitions.
pub(super) fn model(spec: &ModelSpec, size: Option<[u64; 2]>) -> Vec<Explanation> {
    let conformance = spec.tracking().map(|tracking| Explanation {
        property: tracking.conformance.clone(),
        formula: format!("every trace is a run of `{}`", spec.name),
        verdicts: "can be violated at any step; it is never true, since more traces may come".into(),
        shard: WHOLE.into(),
        cost: "a look-up per event, and a pass over the possible states for each new one".into(),
        plan: source(spec, size),
        warnings: Vec::new(),
    });
    let place = match spec.source {
        ModelSource::Learned(_) => "every observed state",
        ModelSource::Given { tracking: None, .. } => "the initial state",
        ModelSource::Given { .. } => "every state that a trace may be in",
    };
    let properties = spec.properties.iter().map(|property| Explanation {
        property: property.name.clone(),
        formula: format!("on {}: {}", spec.name, property.formula.text()),
        verdicts: format!("is true if it holds in {place}, and false if not; a later snapshot can change that"),
        shard: WHOLE.into(),
        cost: cost(spec, &property.formula).into(),
        plan: source(spec, size).into_iter().chain([pace(spec), budget(spec)]).collect(),
        warnings: powerless(spec, property).into_iter().collect(),
    });
    conformance.into_iter().chain(properties).collect()
}

fn source(spec: &ModelSpec, size: Option<[u64; 2]>) -> Vec<String> {
    match &spec.source {
        ModelSource::Learned(learning) => {
            let names = |places: &mut dyn Iterator<Item = usize>| {
                let names: Vec<&str> = places.map(|place| learning.state[place].0.as_str()).collect();
                if names.is_empty() { "nothing".to_owned() } else { names.join(", ") }
            };
            let states = format!("learn a state for each distinct ({})", names(&mut (0..learning.state.len())));
            let views = learning
                .agents
                .iter()
                .map(|(agent, sees)| format!("{agent} sees {}", names(&mut sees.iter().copied())));
            let histories = learning.remembering.iter().map(|&agent| {
                format!(
                    "{} remembers, so each history that it may have makes states of its own",
                    learning.agents[agent].0
                )
            });
            [states].into_iter().chain(views).chain(histories).collect()
        }
        ModelSource::Given { path, tracking } => {
            let size =
                size.map(|[states, edges]| format!(": {}, {}", counted(states, "state"), counted(edges, "transition")));
            let follow = tracking.iter().map(|tracking| match &tracking.unlogged {
                Unlogged::Any => "follow each trace through it; any event may go unlogged".to_owned(),
                Unlogged::Only(names) if names.is_empty() => {
                    "follow each trace through it; every event is logged".to_owned()
                }
                Unlogged::Only(names) => {
                    let names: Vec<&str> = names.iter().map(|name| name.text.as_str()).collect();
                    format!("follow each trace through it; {} may go unlogged", names.join(", "))
                }
            });
            [format!("read {}{}", path.display(), size.unwrap_or_default())].into_iter().chain(follow).collect()
        }
    }
}

fn pace(spec: &ModelSpec) -> String {
    match (spec.scope, spec.settings.pace) {
        (None, _) => "check it at the start, and whenever it is replaced".into(),
        (_, Some(events)) => {
            format!("check a snapshot once it has changed and {} passed, and at the end", counted(events, "event"))
        }
        (_, None) => "check a snapshot once it has changed, more rarely as it grows, and at the end".into(),
    }
}

fn budget(spec: &ModelSpec) -> String {
    let limits = options(&spec.settings).limits;
    let work =
        limits.work.map_or("a billion steps, plus 100 per state and transition,".into(), |work| counted(work, "step"));
    format!("give up past {work} or {} MiB", number(limits.memory.div_ceil(1 << 20) as u64))
}

fn cost(spec: &ModelSpec, formula: &ModelFormula) -> &'static str {
    let may_be_blind = |agent: &str| match &spec.source {
        ModelSource::Learned(learning) => learning
            .agents
            .iter()
            .any(|(name, sees)| name == agent && (0..learning.state.len()).any(|place| !sees.contains(&place))),
        ModelSource::Given { .. } => true,
    };
    let has = |test: fn(&Operator) -> bool| formula.parts().iter().any(|part| test(&part.operator));
    if has(|operator| matches!(operator, Operator::Rules(_) | Operator::CutRules(_))) {
        "a search over lists of rules in each snapshot, which is exponential in their size"
    } else if has(|operator| matches!(operator, Operator::Quantifier(_))) {
        "a search over strategies in each snapshot, which is exponential"
    } else if has(|operator| matches!(operator, Operator::PathAbility(_))) {
        "a parity game on each snapshot, which can be doubly exponential in the goal"
    } else if has(|operator| matches!(operator, Operator::Capable(_) | Operator::Freeze(_))) {
        "a game on each snapshot, which is exponential in its capacities or clocks"
    } else if has(|operator| matches!(operator, Operator::Chance(_))) {
        "passes over each snapshot until the probability is close enough"
    } else if strategists(formula).into_iter().any(may_be_blind) {
        "a search in each snapshot, which can be exponential where an agent confuses states"
    } else if has(|operator| matches!(operator, Operator::Budget(_) | Operator::Fixpoint(_) | Operator::Degree(_))) {
        "several passes over each snapshot"
    } else {
        "linear in each snapshot"
    }
}

fn powerless(spec: &ModelSpec, property: &ModelProperty) -> Option<String> {
    let ModelSource::Learned(learning) = &spec.source else { return None };
    let has_actors = learning.moves.iter().any(|(actor, _)| actor.is_some());
    (!has_actors && !strategists(&property.formula).is_empty()).then(|| {
        format!(
            "`{}` asks what agents can force, but `{}` does not say who acts; add a `move ACTOR: ACTION` line",
            property.name, spec.name
        )
    })
}
