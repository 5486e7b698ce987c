//! Finds the circles among sibling modules, each of which stands for its descendants too.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::modules::{ModulePath, Modules};
use crate::names::dependencies;

const MOST_SHOWN_IMPORTS: usize = 5;

/// Per module and sibling that it imports, the imports that do so.
type Arrows = BTreeMap<ModulePath, BTreeMap<ModulePath, Vec<String>>>;

/// In words, the shortest circle through each arrow that lies on one.
pub fn find(modules: &Modules) -> Vec<String> {
    let arrows = arrows(modules);
    let mut circles = BTreeSet::new();
    for (from, targets) in &arrows {
        for to in targets.keys() {
            let Some(mut circle) = shortest_path(&arrows, to, from) else { continue };
            let first = (0..circle.len()).min_by_key(|&place| circle[place]).unwrap();
            circle.rotate_left(first);
            circle.push(circle[0]);
            circles.insert(circle);
        }
    }
    circles.iter().map(|circle| describe(&arrows, circle)).collect()
}

fn arrows(modules: &Modules) -> Arrows {
    let mut arrows = Arrows::new();
    for (from, module) in &modules.0 {
        let mut seen = BTreeSet::new();
        for mention in &module.mentions {
            for to in dependencies(modules, from, &mention.path) {
                let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
                if shared == from.len() || shared == to.len() {
                    continue;
                }
                let sibling = to[..=shared].to_vec();
                // A name is listed where it is first mentioned, which is usually its `use`.
                if seen.insert((sibling.clone(), mention.path.last())) {
                    let import = format!("{}:{}: {}", module.file.display(), mention.line, mention.path.join("::"));
                    arrows.entry(from[..=shared].to_vec()).or_default().entry(sibling).or_default().push(import);
                }
            }
        }
    }
    arrows
}

/// With both of its ends.
fn shortest_path<'a>(arrows: &'a Arrows, start: &'a ModulePath, end: &ModulePath) -> Option<Vec<&'a ModulePath>> {
    let mut reached = BTreeSet::from([start]);
    let mut paths = VecDeque::from([vec![start]]);
    while let Some(path) = paths.pop_front() {
        let last = path[path.len() - 1];
        if last == end {
            return Some(path);
        }
        let Some(targets) = arrows.get(last) else { continue };
        for next in targets.keys() {
            if reached.insert(next) {
                paths.push_back([&path[..], &[next]].concat());
            }
        }
    }
    None
}

fn describe(arrows: &Arrows, circle: &[&ModulePath]) -> String {
    let names: Vec<String> = circle.iter().map(|module| module.join("::")).collect();
    let mut text = names.join(" -> ") + "\n";
    for arrow in circle.windows(2) {
        let imports = &arrows[arrow[0]][arrow[1]];
        for import in imports.iter().take(MOST_SHOWN_IMPORTS) {
            text += &format!("  {import}\n");
        }
        if imports.len() > MOST_SHOWN_IMPORTS {
            text += &format!("  and {} more\n", imports.len() - MOST_SHOWN_IMPORTS);
        }
    }
    text
}
