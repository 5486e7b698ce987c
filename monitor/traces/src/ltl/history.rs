//! Past formulas inside a part. To the future operators each is a proposition like any other; its value at a step
//! follows from that step's atoms and one remembered bit.

use hypermon_specs::Past;

use super::bdd::Variable;
use super::{Ltl, Meaning, Node, NodeId};

#[derive(Clone)]
pub(super) struct PastFormula {
    operator: Past,
    /// They hold no future operator.
    operands: Vec<NodeId>,
    variable: Variable,
}

/// One bit for each past formula.
pub(super) type History = Vec<bool>;

impl Ltl {
    pub(super) fn past(&mut self, operator: Past, operands: &[NodeId]) -> NodeId {
        let known = self.pasts.iter().find(|known| known.operator == operator && known.operands == operands);
        let variable = known.map(|known| known.variable).unwrap_or_else(|| {
            let variable = self.add_variable(Meaning::Past);
            self.pasts.push(PastFormula { operator, operands: operands.to_vec(), variable });
            variable
        });
        self.intern(Node::Literal(variable, true), Node::Literal(variable, false))
    }

    /// Takes a step: given the atoms in `values`, by variable, it fills in the past formulas and moves `history` on.
    pub(super) fn recall(&self, history: &mut History, values: &mut [bool]) {
        // Inner formulas were made first.
        for (past, memory) in self.pasts.iter().zip(history) {
            let first = self.holds_now(past.operands[0], values);
            let last = self.holds_now(past.operands[past.operands.len() - 1], values);
            values[past.variable as usize] = past.operator.step(memory, first, last);
        }
    }

    fn holds_now(&self, node: NodeId, values: &[bool]) -> bool {
        match &self.nodes[node] {
            Node::Constant(value) => *value,
            Node::Literal(variable, value) => values[*variable as usize] == *value,
            Node::And(operands) => operands.iter().all(|&operand| self.holds_now(operand, values)),
            Node::Or(operands) => operands.iter().any(|&operand| self.holds_now(operand, values)),
            _ => unreachable!("no future operator stands under a past one"),
        }
    }
}
