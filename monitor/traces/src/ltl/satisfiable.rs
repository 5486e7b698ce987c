//! Whether some infinite word satisfies a residue: Couvreur's on-the-fly search of the tableau
//! for a cycle on which no `U` is put off for ever.

use hashbrown::HashMap;

use super::bdd::Variable;
use super::{Bdd, FALSE, Ltl, Meaning, TRUE};

/// A tableau state on the search path.
struct Frame {
    state: Bdd,
    /// The ways on that have yet to be tried: a branch, and the variables set on the way to it.
    untried: Vec<(Bdd, Vec<Variable>)>,
}

/// The first state of a strongly connected component that is still open.
struct Root {
    order: usize,
    postponed_on_entry: Vec<Variable>,
    /// What every edge inside postpones; `None` while there is no such edge.
    always_postponed: Option<Vec<Variable>>,
}

impl Ltl {
    pub(super) fn is_satisfiable(&mut self, residue: Bdd) -> bool {
        let mut path: Vec<Frame> = Vec::new();
        let mut roots: Vec<Root> = Vec::new();
        // The states whose component is not complete yet, and each visited state's place among them.
        let mut open: Vec<Bdd> = Vec::new();
        let mut orders: HashMap<Bdd, usize> = HashMap::new();
        let mut edge = Some((residue, Vec::new()));
        for work in 0.. {
            self.bdds.charge(work);
            if self.bdds.is_exhausted() {
                break;
            }
            if let Some((target, postponed)) = edge {
                let known = if target == TRUE { Some(true) } else { self.satisfiable.get(&target).copied() };
                let found = match (known, orders.get(&target)) {
                    (Some(known), _) => known,
                    (None, Some(&order)) => closes_a_fair_cycle(&mut roots, order, postponed),
                    (None, None) => {
                        orders.insert(target, open.len());
                        roots.push(Root { order: open.len(), postponed_on_entry: postponed, always_postponed: None });
                        open.push(target);
                        let transition = self.substitute(target, |ltl, node| ltl.expand(node, true));
                        path.push(Frame {
                            state: target,
                            untried: vec![(self.bdds.for_some_letter(transition), vec![])],
                        });
                        false
                    }
                };
                if found {
                    self.satisfiable.extend(open.iter().map(|&state| (state, true)));
                    return true;
                }
            }
            let Some(frame) = path.last_mut() else { break };
            edge = self.next_edge(&mut frame.untried);
            if edge.is_none() {
                let order = orders[&frame.state];
                path.pop();
                if roots.pop_if(|root| root.order == order).is_some() {
                    self.satisfiable.extend(open.drain(order..).map(|state| (state, false)));
                }
            }
        }
        false
    }

    /// The next target with what its edge postpones, those with the fewest obligations first.
    fn next_edge(&mut self, untried: &mut Vec<(Bdd, Vec<Variable>)>) -> Option<(Bdd, Vec<Variable>)> {
        loop {
            let (mut branch, set) = untried.pop()?;
            while let Some((variable, low, high)) = self.bdds.branches(branch) {
                untried.push((high, set.iter().copied().chain([variable]).collect()));
                branch = low;
            }
            if branch != FALSE {
                let is_postponement =
                    |&variable: &Variable| matches!(self.meanings[variable as usize], Meaning::Postponed);
                let (postponed, obligations): (Vec<_>, Vec<_>) = set.into_iter().partition(is_postponement);
                return Some((self.bdds.cube(obligations.into_iter().map(|variable| (variable, true))), postponed));
            }
        }
    }
}

/// Merges the components that an edge back to `order` joins, and tells whether nothing stays postponed in them.
fn closes_a_fair_cycle(roots: &mut Vec<Root>, order: usize, mut postponed: Vec<Variable>) -> bool {
    while let Some(mut root) = roots.pop() {
        if let Some(inside) = &root.always_postponed {
            postponed.retain(|variable| inside.contains(variable));
        }
        if root.order <= order {
            root.always_postponed = Some(postponed.clone());
            roots.push(root);
            break;
        }
        postponed.retain(|variable| root.postponed_on_entry.contains(variable));
    }
    postponed.is_empty()
}
