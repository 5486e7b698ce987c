//! Statistical properties: their fields, tolerance and level.

use std::ops::RangeInclusive;

use super::Resolver;
use super::expand::refuse_constant;
use super::value::value;
use crate::syntax::{Name, Node};
use crate::{Diagnostic, Expr, Independence, SlotId};

const LEVELS: RangeInclusive<f64> = 1e-100..=0.5;

impl Resolver {
    /// `claim` has its definitions expanded.
    pub(super) fn independence(&mut self, name: &Name, claim: &Node) -> Result<(), Diagnostic> {
        let [observed, secret, given, within, level] = &claim.operands[..] else {
            unreachable!("the grammar fills in what is left out")
        };
        let mut slots: Vec<(Expr<SlotId>, SlotId)> = Vec::new();
        for node in [observed, secret].into_iter().chain(&given.operands) {
            let expr = self.sampled(node)?;
            if slots.iter().any(|(known, _)| *known == expr) {
                return Err(node
                    .error("this value stands twice in the property")
                    .with_help("what is observed, the secret and what is given must all differ"));
            }
            slots.push((expr.clone(), self.slot_for(expr, &node.span)));
        }
        let mut slots = slots.into_iter().map(|(_, slot)| slot);
        let [observed_slot, secret] = std::array::from_fn(|_| slots.next().expect("there are two at least"));
        // Hashes have no order, so what is observed cannot be redacted.
        self.draft.atoms.push((Expr::Not(Box::new(Expr::Leaf(observed_slot))), observed.span.clone()));

        let within = self.constant_in(within, 0.0..=f64::MAX)?.ok_or_else(|| {
            within.error("the tolerance must be a number, from 0 up").with_help("it is in the unit of what is observed")
        })?;
        let level = self.constant_in(level, LEVELS)?.ok_or_else(|| {
            level
                .error("the level must be a number above 0, and at most 0.5")
                .with_help("it is the chance of a false alarm, so 99% confidence is `at 0.01`")
        })?;
        self.draft.independences.push(Independence {
            name: name.text.to_string(),
            description: name.span.comment_above(),
            span: name.span.clone(),
            observed: observed_slot,
            secret,
            given: slots.collect(),
            within,
            level,
        });
        Ok(())
    }

    fn sampled(&mut self, node: &Node) -> Result<Expr<SlotId>, Diagnostic> {
        refuse_constant(node)?;
        let expr = value(node, self)?;
        if expr.leaves().is_empty() {
            return Err(node.error("this is the same in every sample").with_help("name a field"));
        }
        Ok(expr)
    }

    fn constant_in(&mut self, node: &Node, range: RangeInclusive<f64>) -> Result<Option<f64>, Diagnostic> {
        let Expr::Constant(constant) = value(node, self)? else { return Ok(None) };
        Ok(constant.as_f64().filter(|number| range.contains(number)))
    }
}
