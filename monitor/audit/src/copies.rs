//! Inputs that hold the same records. In a copy, each trace finds a partner that is only itself.

use std::collections::HashMap;

use hypermon_outcome::Concern;
use hypermon_outcome::words::counted;
use hypermon_specs::{Bound, ConcernKind, FILE, Quantifier, Scope};
use hypermon_stored::Counters;

pub(crate) fn concern(counters: &Counters) -> Option<Concern> {
    let mut originals = HashMap::new();
    let mut pairs = Vec::new();
    for (name, input) in counters.inputs.iter().filter(|(_, input)| input.digest != 0) {
        let original = *originals.entry((input.records, input.digest)).or_insert(name);
        if original != name {
            pairs.push((original, name));
        }
    }
    let (original, copy) = pairs.first()?;
    let others = match pairs.len() as u64 - 1 {
        0 => String::new(),
        count => format!(", as is so for {}", counted(count, "more input")),
    };
    let seen = format!("{original} and {copy} hold the same records, which therefore count twice{others}");
    Some(Concern::new(ConcernKind::SameContent, seen, "leave the copy out"))
}

/// Where each file is a run of its own, two runs may well agree. They still make no crowd to hide in.
pub(crate) fn matter_to(property: &str, scope: &Scope) -> bool {
    let asks_for_a_crowd = scope.properties.iter().any(|candidate| {
        candidate.name == property
            && matches!(candidate.quantifier, Quantifier::Counting { bound: Bound::AtLeast(_), .. })
    });
    asks_for_a_crowd || !scope.sources_of(scope.shaping_slots()).iter().any(|&slot| scope.slots[slot].name == FILE)
}
