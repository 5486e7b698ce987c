//! `each` lines.

use super::Resolver;
use crate::{Diagnostic, Each, Span};

const MAX_LISTS: usize = 16;

impl Resolver {
    pub(super) fn each(&mut self, each: &Each, span: &Span) -> Result<(), Diagnostic> {
        let refuse = |message: String| Diagnostic::new(message, span.clone());
        let lists = &mut self.input.lists;
        if lists.len() == MAX_LISTS {
            return Err(refuse(format!("a spec may have at most {MAX_LISTS} `each` lines")));
        }
        if each.item.starts_with('$') {
            return Err(refuse("names that start with `$` are built in".into()));
        }
        if lists.iter().any(|outer| outer.item == each.item) {
            return Err(refuse(format!("two items are called `{}`", each.item)));
        }
        // Two lists side by side would give every pair of their items.
        if let Some(outer) = lists.last().filter(|outer| !outer.sets(&each.list)) {
            return Err(refuse("this list does not lie within the item of the `each` line above".into()).with_help(
                format!("name one such as `{}.items`, or check this list in a spec of its own", outer.item),
            ));
        }
        lists.push(each.clone());
        Ok(())
    }
}
