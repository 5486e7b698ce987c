//! Timed obstruction logic. In each round the defender cuts edges, then the traveller waits and takes one that is left.
//!
//! On a model with clocks it takes over every operator that reads a clock or an edge, so that none ignores a guard.

mod graph;
mod parts;
mod regions;

use hashbrown::HashMap;
use hypermon_specs::Diagnostic;
use hypermon_specs::logic::{ModelFormula, Operator};

use super::common::cuts::Allowance;
use super::common::goal;
use super::common::product::Position;
use super::common::runs::{MAX_FOLLOWED, MAX_ROWS, edge};
use super::{Answer, Context, Explain, Inquiry};
use crate::limits::Meter;
use crate::solver::{Horizon, Objective, Outcome, Region, worklist};
use crate::{Edge, Error, GaveUp, Interner, Model, Row, StateSet, Strategy};
use graph::RegionGraph;
use parts::{Kind, Part, Parts, needs_time};

pub(super) fn applies(model: &Model, formula: &ModelFormula) -> bool {
    let Some(timing) = &model.annotations.timing else { return false };
    let is_connective =
        matches!(formula.operator, Operator::Not(_) | Operator::And(_) | Operator::Or(_) | Operator::Iff(_));
    !is_connective && needs_time(formula, &|name| timing.clocks.contains(&name.text))
}

pub(super) fn evaluate(context: &Context, formula: &ModelFormula, wanted: &StateSet) -> Result<Answer, Error> {
    let (model, meter) = (&*context.model, &context.meter);
    let Some(timing) = &model.annotations.timing else {
        let help = "they come from the `Clocks` section of a game structure";
        return Err(Diagnostic::new("the model has no clocks", formula.span.clone()).with_help(help).into());
    };
    let parts = Parts::new(context, timing, formula)?;
    if !wanted.minus(&model.initial_states()).is_empty() {
        context.warn("each state is checked with all clocks at 0, whenever a run would arrive there".to_owned());
    }
    let graph = meter.during("following the clocks", || RegionGraph::new(model, timing, &parts, wanted, meter))?;
    let mut solved = Solved { graph, truths: Vec::new(), games: HashMap::new(), parts };
    for part in 0..solved.parts.list.len() {
        solved.decide(part, meter)?;
    }
    let whole = &solved.truths[solved.truths.len() - 1];
    let holds =
        StateSet::matching(model.state_count(), |state| solved.graph.start(state).is_some_and(|at| whole.contains(at)));
    Ok(Answer::new(holds, Vec::new(), solved))
}

struct Solved {
    graph: RegionGraph,
    parts: Parts,
    /// By part, the positions in which it holds.
    truths: Vec<StateSet>,
    /// By part, for those that are goals.
    games: HashMap<usize, (Objective, Region)>,
}

impl Solved {
    fn decide(&mut self, part: usize, meter: &Meter) -> Result<(), GaveUp> {
        let Self { graph, parts, truths, games } = self;
        let (Part { kind, operands, .. }, product) = (&parts.list[part], &graph.product);
        meter.spend(product.len())?;
        meter.afford(product.bytes(product.len()) + (part / 8 + 4 * games.len()) * product.len())?;
        let operand = |at: usize, position| truths[operands[at]].contains(position);
        let matching = |test: &dyn Fn(Position) -> bool| StateSet::matching(product.len(), test);
        let truth = match kind {
            Kind::States(states) => matching(&|position| states.contains(product.states[position as usize])),
            Kind::Clock(test) => matching(&|position| graph.region(position).passes(test)),
            Kind::Not => matching(&|position| !operand(0, position)),
            Kind::All => matching(&|position| (0..operands.len()).all(|at| operand(at, position))),
            Kind::Any => matching(&|position| (0..operands.len()).any(|at| operand(at, position))),
            Kind::Iff => matching(&|position| operand(0, position) == operand(1, position)),
            Kind::Freeze(clock) => matching(&|position| operand(0, graph.frozen(position, *clock))),
            Kind::Goal { allowance, dual, temporal } => {
                let objective = goal::objective(*temporal, &truths[operands[0]], &truths[operands[operands.len() - 1]]);
                let objective = if *dual { goal::opposite(&objective) } else { objective };
                let mut cuts = Vec::new();
                let region = worklist::region(product, &objective, meter, |position, inside| {
                    cuts.clear();
                    for outcomes in product.options_of(position).map(|option| product.options.row(option)) {
                        meter.spend(1 + outcomes.len())?;
                        cuts.extend(
                            outcomes
                                .iter()
                                .find(|outcome| !inside.contains(outcome.target))
                                .map(|outcome| outcome.label),
                        );
                    }
                    let is_affordable =
                        || allowance.as_ref().is_some_and(|allowance| allowance.covers(cuts.iter().copied()));
                    Ok(cuts.is_empty() || cuts.len() < product.options_of(position).len() && is_affordable())
                })?;
                let truth = if *dual { region.won.complement() } else { region.won.clone() };
                games.insert(part, (objective, region));
                truth
            }
        };
        truths.push(truth);
        Ok(())
    }

    /// The goal or test that settles the whole formula at a start.
    fn decisive_part(&self, start: Position) -> usize {
        let mut part = self.truths.len() - 1;
        loop {
            let Part { kind, operands, .. } = &self.parts.list[part];
            if operands.is_empty() || matches!(kind, Kind::Goal { .. }) {
                return part;
            }
            let settles = |&operand: &usize| match kind {
                Kind::All | Kind::Any => self.truths[operand].contains(start) == matches!(kind, Kind::Any),
                _ => false,
            };
            part = operands.iter().copied().find(settles).unwrap_or(operands[operands.len() - 1]);
        }
    }

    fn clocks(&self, position: Position) -> String {
        self.graph.region(position).describe(&self.parts.clocks)
    }

    /// Shows the cuts on the runs from `start`, and gives the summary.
    fn show_cuts(
        &self,
        inquiry: &mut Inquiry<'_>,
        part: usize,
        start: Position,
        allowance: &Allowance,
    ) -> Result<String, GaveUp> {
        let ((objective, region), product) = (&self.games[&part], &self.graph.product);
        let model = &inquiry.context.model;
        let mut reached = Interner::from_iter([start]);
        let mut plan: Vec<(Position, Vec<Edge>)> = Vec::new();
        let mut next = 0;
        while next < MAX_FOLLOWED
            && let Some(&position) = reached.get_index(next)
        {
            next += 1;
            if !objective.is_open(position) {
                continue;
            }
            let mut cuts = Vec::new();
            for outcomes in product.options_of(position).map(|option| product.options.row(option)) {
                inquiry.context.meter.spend(1 + outcomes.len())?;
                if !outcomes.iter().all(|outcome| region.advances(objective, position, outcome.target)) {
                    cuts.extend(edge(product.states[position as usize], product.step(outcomes[0])));
                } else if objective.horizon != Horizon::Next {
                    reached.extend(outcomes.iter().map(|outcome| outcome.target));
                }
            }
            plan.push((position, cuts));
        }
        let all = Interner::from_iter(plan.iter().flat_map(|(_, cuts)| cuts.iter().copied()));
        let is_abridged = next < reached.len() || all.len() > MAX_ROWS;
        let mut by_state = HashMap::new();
        let mut varies = Interner::default();
        for (position, cuts) in &plan {
            let state = product.states[*position as usize];
            if *by_state.entry(state).or_insert(cuts) != cuts {
                varies.insert(state);
            }
        }
        let mut rows = Vec::new();
        for (position, cuts) in plan.iter().filter(|(position, _)| varies.contains(&product.states[*position as usize]))
        {
            for cut in cuts {
                let when = format!("in {}, on arrival with {}", model.state_name(cut.source), self.clocks(*position));
                let action = format!("cut {} to {}", model.event(cut.label), model.state_name(cut.target));
                rows.push(Row { agent: "defender".to_owned(), when, action, state: Some(cut.source) });
            }
        }
        let abridged = is_abridged || rows.len() > MAX_ROWS;
        rows.truncate(MAX_ROWS);
        inquiry.reason.strategy = Some(Strategy { rows, abridged, ..Strategy::default() });
        inquiry.show_cuts(all.iter().copied().filter(|cut| !varies.contains(&cut.source)));
        let bounds = allowance.spelled();
        Ok(match (all.is_empty(), abridged) {
            (true, false) => "the defender need not cut anything".to_owned(),
            (_, false) => format!("these cuts enforce it, and cost at most {bounds} a round"),
            (_, true) => format!("cuts that cost at most {bounds} a round enforce it; these are the first of them"),
        })
    }

    /// Shows a run that misses a part's objective when nothing is cut, and says when it does.
    fn show_miss(&self, inquiry: &mut Inquiry<'_>, part: usize, start: Position) -> Result<String, GaveUp> {
        let ((objective, region), product) = (&self.games[&part], &self.graph.product);
        let is_next = objective.horizon == Horizon::Next;
        let won = if is_next { &objective.goal } else { &region.won };
        // A node also says whether the run has moved, since that ends one with an `X` goal.
        let is_end = |(position, has_moved): (Position, bool)| has_moved || !objective.is_open(position);
        let end = inquiry.show_course((start, false), is_end, |(position, _)| {
            let outcomes = product.options_of(position).flat_map(|option| product.options.row(option));
            let losing = outcomes.filter(|outcome| !won.contains(outcome.target));
            Ok(losing.map(|&outcome: &Outcome| (product.step(outcome), (outcome.target, is_next))).collect())
        })?;
        Ok(end.map_or(String::new(), |(end, _)| format!(", arriving with {}", self.clocks(end))))
    }
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let start = self.graph.start(inquiry.reason.state).expect("a state that was checked is a start");
        let part = self.decisive_part(start);
        let Part { kind, text, .. } = &self.parts.list[part];
        let holds = self.truths[part].contains(start);
        let verdict = format!("`{text}` {} with all clocks at 0", if holds { "holds" } else { "fails" });
        inquiry.say(&verdict);
        let Kind::Goal { allowance, dual, .. } = kind else { return Ok(()) };
        let why = match (allowance, holds != *dual) {
            (Some(allowance), true) => self.show_cuts(inquiry, part, start, allowance)?,
            (Some(allowance), false) => {
                let (bounds, when) = (allowance.spelled(), self.show_miss(inquiry, part, start)?);
                format!(
                    "cuts that cost at most {bounds} a round cannot enforce it; without cuts, this run gets through{when}"
                )
            }
            (None, true) => format!("{} run does so", if *dual { "no" } else { "every" }),
            (None, false) => {
                format!("some run does {}{}", if *dual { "so" } else { "not" }, self.show_miss(inquiry, part, start)?)
            }
        };
        let is_whole = self.parts.list[part + 1..].iter().all(|outer| matches!(outer.kind, Kind::Freeze(_)));
        inquiry.say(if is_whole { why } else { format!("{verdict}: {why}") });
        Ok(())
    }
}
