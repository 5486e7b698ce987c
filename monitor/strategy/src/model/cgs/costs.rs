//! What joint actions cost.

use hypermon_specs::Diagnostic;

use super::{ANY, Reader};
use crate::model::AgentId;
use crate::{Amount, StateId};

pub(super) type Costs = Vec<(Option<AgentId>, Vec<Amount>)>;

/// For each state, the joint actions that have a price there.
pub(super) struct Prices<'a>(Vec<Vec<(Vec<&'a str>, Costs)>>);

impl Prices<'_> {
    /// The most specific entry that matches, and the first of those. An action with no entry is free.
    pub fn of(&self, state: StateId, joint: &[&str]) -> Costs {
        let matches = |pattern: &[&str]| pattern.iter().zip(joint).all(|(want, have)| *want == ANY || want == have);
        let matching = self.0[state as usize].iter().filter(|(pattern, _)| matches(pattern));
        let best = matching.min_by_key(|(pattern, _)| pattern.iter().filter(|&&action| action == ANY).count());
        best.map(|(_, costs)| costs.clone()).unwrap_or_default()
    }
}

impl<'a> Reader<'a> {
    pub(super) fn prices(&mut self) -> Result<Prices<'a>, Diagnostic> {
        let mut prices = vec![Vec::new(); self.states.len()];
        let sections = ["Costs_for_actions_split", "Costs_for_actions"].map(|keyword| self.sections.optional(keyword));
        for line in sections.into_iter().flatten().flat_map(|section| &section.lines) {
            let Some((joint, items)) = line.split_once(char::is_whitespace) else {
                return Err(self.source.error_at(line, "expected a joint action and its costs, as in `AB s0$1;s3$4`"));
            };
            let pattern = self.joint_action(joint)?;
            for item in items.split(';').map(str::trim).filter(|item| !item.is_empty()) {
                let Some((state, vector)) = item.split_once('$') else {
                    return Err(self.source.error_at(item, "expected a state and its cost, as in `s0$1`"));
                };
                prices[self.state(state.trim())? as usize].push((pattern.clone(), self.cost(vector)?));
            }
        }
        Ok(Prices(prices))
    }

    /// Reads `1:2`, which has two resources, or `1,0:2,2`, which splits each between two agents.
    pub(super) fn cost(&mut self, vector: &str) -> Result<Costs, Diagnostic> {
        let resources = vector.split(':').count();
        let known = &mut self.draft.labels.resources;
        if *known != 0 && *known != resources {
            let message = format!("this cost has {resources} resources, but earlier ones have {known}");
            return Err(self.source.error_at(vector, message));
        }
        *known = resources;
        let payers = if vector.contains(',') { (0..self.draft.agents.len()).map(Some).collect() } else { vec![None] };
        let mut costs: Costs = payers.into_iter().map(|payer| (payer, Vec::new())).collect();
        for resource in vector.split(':') {
            if resource.split(',').count() != costs.len() {
                return Err(self.source.error_at(resource, format!("expected {} shares, one per agent", costs.len())));
            }
            for (share, (_, cost)) in resource.split(',').zip(&mut costs) {
                let amount = share.trim().parse().ok().and_then(Amount::new);
                cost.push(amount.ok_or_else(|| self.source.error_at(share, "a cost is a number from 0 to 10^12"))?);
            }
        }
        Ok(costs)
    }
}
