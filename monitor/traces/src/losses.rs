//! What a change of the spec would cost its properties.

use hypermon_stored as stored;

use crate::monitor::Monitor;
use crate::shaping::kept_slots;

impl Monitor {
    /// The properties that could not go on with the traces of a saved monitor, each with the reason.
    pub fn losses_after(&self, saved: &stored::Monitor) -> Vec<(&str, String)> {
        let mut losses = Vec::new();
        for name in &self.spec.order {
            let Some((place, slots)) = self.spec.slots_read_by(name) else { continue };
            let (scope, program) = (&self.spec.scopes[place], &self.shapers[place].program);
            let kept = kept_slots(scope);
            let lacking = |old: &stored::Scope| -> Vec<String> {
                let is_held = |slot| {
                    kept.binary_search(slot).is_ok_and(|at| old.columns[..old.kept].contains(&program.columns[at]))
                };
                slots
                    .iter()
                    .filter(|slot| !is_held(slot))
                    .map(|&slot| format!("`{}`", scope.slots[slot].name))
                    .collect()
            };
            let alike = saved.scopes.iter().filter(|old| old.identity == program.identity);
            match alike.map(lacking).min_by_key(Vec::len) {
                None => losses.push((name.as_str(), "they were shaped by other lines".into())),
                Some(fields) if fields.is_empty() => {}
                Some(fields) => losses.push((name.as_str(), format!("they lack {}", fields.join(", ")))),
            }
        }
        losses
    }
}
