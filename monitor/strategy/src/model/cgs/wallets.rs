//! Each agent's balance in each state. A joint action exists only where everyone can pay for its part.

use hypermon_specs::logic::Wallet;
use hypermon_specs::{Diagnostic, Value};

use super::Reader;
use crate::StateId;
use crate::model::table::Column;

/// Deposit, bid, stake, transfer and donate.
const SPENDING: [char; 5] = ['D', 'B', 'S', 'T', 'N'];

impl Reader<'_> {
    pub(super) fn wallets(&mut self) -> Result<(), Diagnostic> {
        let Some(section) = self.sections.optional("Wallets") else { return Ok(()) };
        let agents = self.draft.agents.len();
        self.balances = vec![Vec::new(); self.states.len()];
        for line in &section.lines {
            let cells: Vec<&str> = line.split(':').map(str::trim).collect();
            if cells.len() != 1 + agents {
                let message = format!("expected a state and {agents} balances, as in `s0: 100 : 50`");
                return Err(self.source.error_at(line, message));
            }
            let state = self.state(cells[0])? as usize;
            if !self.balances[state].is_empty() {
                return Err(self.source.error_at(cells[0], format!("`{}` is listed twice", cells[0])));
            }
            for cell in &cells[1..] {
                let balance = cell.parse().ok().filter(|balance| (0.0..=1e15).contains(balance));
                let balance =
                    balance.ok_or_else(|| self.source.error_at(cell, "a balance is a number from 0 to 10^15"))?;
                self.balances[state].push(balance);
            }
        }
        if let Some(missing) = self.balances.iter().position(Vec::is_empty) {
            return Err(section.error(&format!("has no line for `{}`", self.states[missing])));
        }
        for agent in 0..agents {
            let name = Wallet::variable(&self.draft.agents[agent].name);
            if let Some(clash) = self.sections.required("Atomic_propositions")?.words().find(|word| *word == name) {
                return Err(self.source.error_at(clash, "this is the name of a balance in `Wallets`"));
            }
            let mut column = Column::new(name, Value::Null);
            for balances in &self.balances {
                column.push(&balances[agent].into());
            }
            self.draft.columns.push(column);
        }
        Ok(())
    }

    pub(super) fn can_afford(&self, state: StateId, joint: &[&str]) -> bool {
        let Some(balances) = self.balances.get(state as usize) else { return true };
        joint.iter().zip(balances).all(|(action, &balance)| spending(action) <= balance)
    }
}

fn spending(action: &str) -> f64 {
    let amount = action.strip_prefix(SPENDING).filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
    amount.and_then(|amount| amount.parse().ok()).unwrap_or(0.0)
}
