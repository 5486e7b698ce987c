//! `exists` and `forall`: strategies are tried in turn until one settles the matter in each state.

use std::sync::Arc;

use hypermon_specs::Diagnostic;
use hypermon_specs::logic::{ModelFormula, Name, Operator, Quantifier};

use super::assignment::Candidate;
use crate::logic::common::lists::Lists;
use crate::logic::common::runs::MAX_ROWS;
use crate::logic::common::team::Team;
use crate::logic::{Answer, Context, Explain, Inquiry};
use crate::solver::uniform::BlindGame;
use crate::solver::{ANY, Action};
use crate::{Error, GaveUp, IndexMap, Interner, StateId, StateSet, Strategy};

/// What it takes to evaluate one part of a formula, however small the model.
const PART_WORK: usize = 100;

pub(in crate::logic) fn quantify(context: &Context, syntax: &Quantifier, wanted: &StateSet) -> Result<Answer, Error> {
    let team = players(context, syntax)?;
    let kept_outside = context.assignment.borrow().kept_bytes;
    let trial_work = PART_WORK * syntax.body.parts().len();
    let (kept, answers) = Default::default();
    let mut search = Search { context, syntax, unsettled: wanted.clone(), trial_work, kept, answers };
    let outcome = context.meter.during("the search for strategies", || match syntax.size {
        None => search.tables(),
        Some(most) => search.lists(&team, most),
    });
    {
        // To an enclosing quantifier, all that was kept here is part of one trial.
        let mut assignment = context.assignment.borrow_mut();
        assignment.latest_bytes += std::mem::replace(&mut assignment.kept_bytes, kept_outside) - kept_outside;
    }
    outcome?;
    let holds = if syntax.universal { search.unsettled } else { search.unsettled.complement() };
    let solved = Solved { team, variable: syntax.variable.text.clone(), most: syntax.size, kept: search.kept };
    Ok(Answer::new(holds, search.answers, solved))
}

/// The agents that the body binds to the variable. They must have the same choices, so the first stands for all.
fn players(context: &Context, syntax: &Quantifier) -> Result<Team, Error> {
    let Name { text: variable, span } = &syntax.variable;
    let mut names = Vec::new();
    bound_to(variable, &syntax.body, &mut names);
    let agents = names.into_iter().map(|name| context.agent(name)).collect::<Result<Interner<_>, _>>()?;
    let team = Team::new(context, agents.into_iter().collect());
    if team.members.is_empty() {
        let error = Diagnostic::new(format!("no agent plays the strategy `{variable}`"), span.clone());
        return Err(error.with_help(format!("give it to one with `bind(AGENT: {variable}) GOAL`")).into());
    }
    for seat in 1..team.members.len() {
        context.meter.spend(context.model.state_count())?;
        let differs = |state: StateId| {
            let observation = team.observation(0, state);
            observation != team.observation(seat, state) || team.menu(0, observation) != team.menu(seat, observation)
        };
        if let Some(state) = context.model.all_states().iter().find(|&state| differs(state)) {
            let (one, other, state) = (team.name(0), team.name(seat), context.model.state_name(state));
            let message =
                format!("{one} and {other} cannot share `{variable}`: their views or actions differ in {state}");
            return Err(Diagnostic::new(message, span.clone()).into());
        }
    }
    Ok(team)
}

fn bound_to<'a>(variable: &str, formula: &'a ModelFormula, agents: &mut Vec<&'a Name>) {
    match &formula.operator {
        Operator::Quantifier(inner) if inner.variable.text == variable => return,
        Operator::Binding(binding) => {
            agents.extend(binding.bound.iter().filter(|(_, name)| name.text == variable).map(|(agent, _)| agent));
        }
        _ => {}
    }
    for operand in formula.operands() {
        bound_to(variable, operand, agents);
    }
}

/// Each guard with its action; the default has no guard.
type Rules = Vec<(Option<String>, Action)>;

/// A strategy that was the first tried, or that settled some states.
struct Trial {
    candidate: Candidate,
    rules: Rules,
    settled: StateSet,
}

struct Search<'a> {
    context: &'a Context,
    syntax: &'a Quantifier,
    unsettled: StateSet,
    trial_work: usize,
    kept: Vec<Trial>,
    /// The body under each of the kept strategies.
    answers: Vec<Answer>,
}

impl Search<'_> {
    fn tables(&mut self) -> Result<(), Error> {
        let mut next = Some(Candidate::Table(IndexMap::default()));
        while let Some(candidate) = next {
            next = self.attempt(candidate, &Rules::new())?.next_table().filter(|_| !self.unsettled.is_empty());
        }
        Ok(())
    }

    fn lists(&mut self, team: &Team, most: usize) -> Result<(), Error> {
        // The body's names are resolved even if no state is asked about.
        if self.unsettled.is_empty() {
            return self.tables();
        }
        let meter = &self.context.meter;
        let mut lists = Lists::new(team, 0, &team.model.all_states(), meter)?;
        let situations = Arc::new(lists.situations.clone());
        for size in 1..=most {
            lists.grow(meter)?;
            for list in lists.of_size(size).iter().filter(|list| !list.picks.contains(&ANY)) {
                self.attempt(Candidate::Rules(Arc::clone(&situations), Arc::clone(&list.picks)), &list.rules)?;
                if self.unsettled.is_empty() {
                    return Ok(());
                }
            }
        }
        if self.kept.is_empty() {
            let message =
                format!("no rules of size {most} or less give {} an action wherever it has a choice", team.name(0));
            return Err(Diagnostic::new(message, self.syntax.variable.span.clone())
                .with_help("allow a larger size")
                .into());
        }
        Ok(())
    }

    /// Evaluates the body under a strategy, and hands that back with the choices that were needed.
    fn attempt(&mut self, candidate: Candidate, rules: &Rules) -> Result<Candidate, Error> {
        let Context { assignment, meter, .. } = self.context;
        meter.spend(self.trial_work)?;
        assignment.borrow_mut().variables.push((self.syntax.variable.text.clone(), candidate));
        let bytes_before = assignment.borrow().latest_bytes;
        let answer = self.context.evaluate(&self.syntax.body, &self.unsettled);
        let mut assignment = assignment.borrow_mut();
        let (_, candidate) = assignment.variables.pop().expect("it was pushed above");
        let bytes = std::mem::replace(&mut assignment.latest_bytes, bytes_before) - bytes_before;
        let answer = answer?;
        let settled =
            if self.syntax.universal { self.unsettled.minus(&answer.holds) } else { self.unsettled.and(&answer.holds) };
        if self.kept.is_empty() || !settled.is_empty() {
            assignment.kept_bytes += bytes + self.trial_work / PART_WORK * (256 + settled.universe() / 4);
            meter.afford(assignment.kept_bytes)?;
            self.unsettled = self.unsettled.minus(&settled);
            self.kept.push(Trial { candidate: candidate.clone(), rules: rules.clone(), settled });
            self.answers.push(answer);
        }
        Ok(candidate)
    }
}

struct Solved {
    team: Team,
    variable: String,
    most: Option<usize>,
    kept: Vec<Trial>,
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { team, variable, most, kept } = self;
        let state = inquiry.reason.state;
        let settling = kept.iter().position(|trial| trial.settled.contains(state));
        let verdict = if inquiry.reason.holds { "holds" } else { "fails" };
        let kind =
            most.map_or("memoryless strategy".to_owned(), |most| format!("list of rules of size {most} or less"));
        inquiry.say(match settling {
            Some(_) => format!("the rest {verdict} if `{variable}` is this {kind}"),
            None => format!("the rest {verdict} whichever {kind} `{variable}` is, such as this one"),
        });
        let shown = settling.unwrap_or(0);
        let mut rows = Vec::new();
        for (guard, action) in &kept[shown].rules {
            rows.push(team.row(0, guard.clone().unwrap_or("otherwise".into()), *action, None));
        }
        if let Candidate::Table(table) = &kept[shown].candidate {
            for (&observation, choice) in table.iter().take(MAX_ROWS + 1) {
                let when = team.model.view(team.members[0], choice.state);
                rows.push(team.row(0, when, team.menu(0, observation)[choice.taken], Some(choice.state)));
            }
        }
        let abridged = rows.len() > MAX_ROWS;
        rows.truncate(MAX_ROWS);
        inquiry.reason.strategy = Some(Strategy { rows, abridged, ..Strategy::default() });
        inquiry.follow_ups.push((shown, state));
        Ok(())
    }
}
