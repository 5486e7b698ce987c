//! What a policy's argument means once the policy reads it on a trace: a value of the record, or `last` of one.

use super::Resolver;
use super::value::{Names, check_arguments, value};
use crate::patterns::Patterns;
use crate::syntax::{Kind, Node};
use crate::{Diagnostic, Expr, TraceTerm, Var};

pub(super) struct OneTrace<'a> {
    pub resolver: &'a mut Resolver,
    pub var: Var,
    /// Whether a temporal operator encloses the argument.
    pub temporal: bool,
}

impl Names for OneTrace<'_> {
    type Leaf = TraceTerm;

    fn special(&mut self, node: &Node) -> Result<Option<Expr<TraceTerm>>, Diagnostic> {
        let var = self.var;
        if !matches!(&node.kind, Kind::Call(name) if &*name.text == "last") {
            return Ok(self.resolver.special(node)?.map(|expr| expr.map(|&slot| TraceTerm::Field(var, slot))));
        }
        if self.temporal {
            return Err(node
                .error("`last` cannot stand in an argument that is read at every step")
                .with_help("it is known only once the trace ends; `latest` gives the newest value so far"));
        }
        check_arguments("last", &["value"], node)?;
        Ok(Some(value(&node.operands[0], self.resolver)?.map(|&slot| TraceTerm::Last(var, slot))))
    }

    fn keeps_spelling(&self, term: &TraceTerm) -> bool {
        term.slot().is_some_and(|slot| self.resolver.is_read_as_text(slot))
    }

    fn patterns(&mut self) -> &mut Patterns {
        self.resolver.patterns()
    }

    fn callable(&self) -> Vec<&str> {
        self.resolver.callable()
    }
}
