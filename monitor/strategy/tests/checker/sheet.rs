//! Game structures as text, for the logics whose annotations only a file can give.

use std::sync::Arc;

use fastrand::Rng;
use hypermon_strategy::Model;

pub struct Sheet {
    pub p: Vec<bool>,
    pub q: Vec<bool>,
}

impl Sheet {
    pub fn random(rng: &mut Rng, states: usize) -> Self {
        let density = rng.u8(1..5);
        Self {
            p: (0..states).map(|_| rng.u8(0..5) < density).collect(),
            q: (0..states).map(|_| rng.u8(0..4) > 0).collect(),
        }
    }

    /// States are named by their numbers.
    pub fn text(&self, agents: usize, transitions: impl IntoIterator<Item = String>, more: &str) -> String {
        let names: String = (0..self.p.len()).map(|state| format!("{state} ")).collect();
        let labels: String =
            self.p.iter().zip(&self.q).map(|(&p, &q)| format!("{} {}\n", u8::from(p), u8::from(q))).collect();
        let transitions: String = transitions.into_iter().map(|line| line + "\n").collect();
        format!(
            "Name_State\n{names}\nInitial_State\n0\nNumber_of_agents\n{agents}\nAtomic_propositions\np q\nLabelling\n{labels}\
             Transition_List\n{transitions}{more}"
        )
    }

    pub fn model(&self, agents: usize, transitions: impl IntoIterator<Item = String>, more: &str) -> Arc<Model> {
        crate::read(&self.text(agents, transitions, more)).model
    }
}

/// Each set of cuts that leaves an edge, as bits, if it costs at most `bound`.
pub fn affordable_cuts(costs: &[u32], bound: u32) -> Vec<u32> {
    let price = |cut: &u32| costs.iter().enumerate().map(|(edge, cost)| cost * (cut >> edge & 1)).sum::<u32>();
    (0..((1 << costs.len()) - 1u32).max(1)).filter(|cut| price(cut) <= bound).collect()
}

/// The verdict of one of the usual goals on a run that has come this far: `None` while it is open.
pub fn decided(goal: &str, p: bool, q: bool) -> Option<bool> {
    match goal {
        "X p" => Some(p),
        "F p" => p.then_some(true),
        "G p" => (!p).then_some(false),
        "(q U p)" | "(q W p)" => (p || !q).then_some(p),
        _ => (!p || q).then_some(p),
    }
}

/// Whether a run that is open for ever meets the goal.
pub fn is_safety(goal: &str) -> bool {
    ["G p", "(q W p)", "(q R p)"].contains(&goal)
}
