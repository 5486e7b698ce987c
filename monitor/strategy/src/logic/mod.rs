//! Logics: each operator turns its operands' sets of states into its own, and can say why.
//!
//! A logic is a module with an `evaluate` function, a type that implements [`Explain`], and a line in
//! [`Context::evaluate`]. Logics share the modules under `common`, and do not use each other.

mod ability;
mod boolean;
mod budget;
mod capacity;
mod chance;
mod commitment;
mod common;
mod cut;
mod cut_rules;
mod degree;
mod knowledge;
mod mu;
mod obstruction;
mod path_ability;
mod quantified;
mod rules;
mod timed;
mod wallet;

use std::cell::RefCell;
use std::sync::Arc;

use hypermon_specs::logic::{ModelFormula, Name, Operator};
use hypermon_specs::{Diagnostic, Span};

use crate::evidence;
use crate::limits::Meter;
use crate::model::unknown;
use crate::{AgentId, Amount, Error, Evidence, GaveUp, Model, Options, Reason, StateId, StateSet};
pub(crate) use common::goal::{Truths, objective, opposite};
pub(crate) use common::phrases::{
    LISTED, Stance, bits, cut_short, doubt, fractions_warning, knows_because, possibilities, title,
};

/// The most reasons in one piece of evidence.
pub(crate) const MAX_REASONS: usize = 32;

/// What every operator works with.
pub(crate) struct Context {
    pub model: Arc<Model>,
    pub meter: Meter,
    options: Options,
    warnings: RefCell<Vec<String>>,
    /// The strategies that the enclosing quantifiers have chosen.
    assignment: RefCell<quantified::Assignment>,
    automata: RefCell<common::ltl::Automata>,
}

/// An evaluated subformula.
pub(crate) struct Answer {
    /// Right for the states that were wanted, and meaningless for the rest.
    pub holds: StateSet,
    operands: Vec<Answer>,
    why: Box<dyn Explain>,
    text: String,
}

/// What a logic keeps of its work in order to give a reason later.
trait Explain: Send {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp>;
}

/// The question why one subformula holds or fails in one state.
struct Inquiry<'a> {
    context: &'a Context,
    operands: &'a [Answer],
    /// Arrives with the state and the verdict. It is shown if it gets a summary.
    reason: Reason,
    /// The operands to explain next, by position, each with a state.
    follow_ups: Vec<(usize, StateId)>,
    dead_ends: &'a mut Vec<StateId>,
}

impl Context {
    pub fn new(model: Arc<Model>, options: Options) -> Self {
        let meter = Meter::new(&options.limits, model.state_count() + model.edge_count(), model.bytes());
        Self {
            model,
            meter,
            options,
            warnings: RefCell::default(),
            assignment: RefCell::default(),
            automata: RefCell::default(),
        }
    }

    pub fn evaluate(&self, formula: &ModelFormula, wanted: &StateSet) -> Result<Answer, Error> {
        let answer = match &formula.operator {
            _ if self.is_timed(formula) => timed::evaluate(self, formula, wanted),
            Operator::Atom(expression) => boolean::atom(self, expression),
            Operator::Not(operand) => boolean::not(self, operand, wanted),
            Operator::And(operands) => boolean::junction(self, operands, false, wanted),
            Operator::Or(operands) => boolean::junction(self, operands, true, wanted),
            Operator::Iff(sides) => boolean::iff(self, sides, wanted),
            Operator::Ability(syntax) => ability::evaluate(self, syntax, wanted),
            Operator::Knowledge(syntax) => knowledge::knows(self, syntax),
            Operator::Uncertainty(syntax) => knowledge::uncertainty(self, syntax),
            Operator::Fixpoint(_) | Operator::Modality(_) | Operator::Recursion(_) => {
                mu::evaluate(self, formula, wanted)
            }
            Operator::Budget(syntax) => budget::evaluate(self, syntax, &formula.span),
            Operator::Rules(syntax) => rules::evaluate(self, syntax, wanted),
            Operator::Cut(syntax) => cut::evaluate(self, syntax, &formula.span),
            Operator::Commitment(syntax) => commitment::evaluate(self, syntax),
            Operator::Degree(syntax) => degree::evaluate(self, syntax),
            Operator::Obstruction(syntax) => obstruction::evaluate(self, syntax, &formula.span),
            Operator::CutRules(syntax) => cut_rules::evaluate(self, syntax, &formula.span, wanted),
            Operator::Chance(syntax) => chance::evaluate(self, syntax, &formula.span, wanted),
            Operator::Freeze(_) => timed::evaluate(self, formula, wanted),
            Operator::Wallet(syntax) => wallet::evaluate(self, syntax),
            Operator::Capable(syntax) => capacity::evaluate(self, syntax, &formula.span, wanted),
            Operator::Capacity(_) => Err(capacity::misplaced(&formula.span).into()),
            Operator::PathAbility(syntax) => path_ability::evaluate(self, syntax, &formula.span, wanted),
            Operator::Quantifier(syntax) => quantified::quantify(self, syntax, wanted),
            Operator::Binding(syntax) => quantified::bind(self, syntax, &formula.span, wanted),
        }?;
        Ok(Answer { text: formula.text(), ..answer })
    }

    /// Whether the operator's truth depends on the model's clocks.
    pub fn is_timed(&self, formula: &ModelFormula) -> bool {
        timed::applies(&self.model, formula)
    }

    fn everywhere(&self, formula: &ModelFormula) -> Result<Answer, Error> {
        self.evaluate(formula, &self.model.all_states())
    }

    pub fn agent(&self, name: &Name) -> Result<AgentId, Diagnostic> {
        let agents = &self.model.agents;
        let found = crate::model::find_agent(agents, name);
        found.ok_or_else(|| unknown("agent", name, agents.iter().map(|agent| agent.name.as_str())))
    }

    fn agents<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> Result<Vec<AgentId>, Diagnostic> {
        let mut agents = Vec::new();
        for name in names {
            let agent = self.agent(name)?;
            if agents.contains(&agent) {
                return Err(Diagnostic::new(format!("agent `{}` is named twice", name.text), name.span.clone()));
            }
            agents.push(agent);
        }
        Ok(agents)
    }

    /// One bound for each of the model's resources.
    fn bounds(&self, bounds: &[f64], span: &Span) -> Result<Vec<Amount>, Diagnostic> {
        let error = |message: String| Diagnostic::new(message, span.clone());
        match self.model.labels.resources {
            0 => Err(error("the model has no costs".to_owned())),
            resources if resources != bounds.len() => Err(error(format!(
                "this needs one bound per resource: the model has {resources}, not {}",
                bounds.len()
            ))),
            _ => {
                let amounts = bounds.iter().map(|&bound| Amount::new(bound)).collect::<Option<_>>();
                amounts.ok_or_else(|| error("a bound is a number from 0 to 10^12".to_owned()))
            }
        }
    }

    fn warn(&self, warning: String) {
        if !self.warnings.borrow().contains(&warning) {
            self.warnings.borrow_mut().push(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }
}

impl Answer {
    fn new(holds: StateSet, operands: Vec<Self>, why: impl Explain + 'static) -> Self {
        Self { holds, operands, why: Box::new(why), text: String::new() }
    }

    pub fn evidence(&self, context: &Context, state: StateId) -> Evidence {
        let mut reasons = Vec::new();
        let mut dead_ends = Vec::new();
        let mut agenda = vec![(self, state, 0)];
        while reasons.len() < MAX_REASONS
            && let Some((answer, state, mut depth)) = agenda.pop()
        {
            let holds = answer.holds.contains(state);
            let reason = Reason { depth, formula: answer.text.clone(), state, holds, ..Reason::default() };
            let operands = &answer.operands;
            let mut inquiry = Inquiry { context, operands, reason, follow_ups: Vec::new(), dead_ends: &mut dead_ends };
            if let Err(gave_up) = answer.why.explain(&mut inquiry) {
                inquiry.say(cut_short(&inquiry.reason.summary, &gave_up));
            }
            if !inquiry.reason.summary.is_empty() {
                reasons.push(inquiry.reason);
                depth += 1;
            }
            agenda.extend(inquiry.follow_ups.iter().rev().map(|&(operand, state)| (&operands[operand], state, depth)));
        }
        evidence::gather(&context.model, state, self.holds.contains(state), reasons, dead_ends)
    }
}

impl Inquiry<'_> {
    fn say(&mut self, summary: impl Into<String>) {
        self.reason.summary = summary.into();
    }

    fn follow_all(&mut self, state: StateId) {
        self.follow_ups.extend((0..self.operands.len()).map(|operand| (operand, state)));
    }
}
