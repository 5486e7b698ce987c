//! Follows a written path, through imports and re-exports, to the modules that it depends on.

use crate::modules::{ModulePath, Modules};

/// What a name stands for. It can stand for a module and a function at once.
#[derive(Clone, PartialEq)]
enum Meaning {
    Module(ModulePath),
    /// An item that this module defines.
    ItemIn(ModulePath),
}

/// The modules of this crate that `path` names or that define what it names, if it is written in `module`.
pub fn dependencies(modules: &Modules, module: &[String], path: &[String]) -> Vec<ModulePath> {
    let mut resolver = Resolver { modules, open: Vec::new() };
    let mut found = Vec::new();
    for length in 1..=path.len() {
        for meaning in resolver.resolve(module, &path[..length]) {
            match meaning {
                // A lone word in code is a variable, even if a module has that name too.
                Meaning::Module(_) if path.len() == 1 => {}
                Meaning::Module(path) | Meaning::ItemIn(path) => found.push(path),
            }
        }
    }
    found
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The look-ups under way, since two globs may lead to each other.
    open: Vec<(ModulePath, String)>,
}

impl Resolver<'_> {
    /// Nothing, if the path leaves the crate or goes on into a type.
    fn resolve(&mut self, module: &[String], path: &[String]) -> Vec<Meaning> {
        let mut meanings = vec![Meaning::Module(module.to_vec())];
        for name in path {
            let mut next = Vec::new();
            for meaning in &meanings {
                if let Meaning::Module(inside) = meaning {
                    next.extend(self.look_up(inside, name));
                }
            }
            meanings = next;
        }
        meanings
    }

    fn look_up(&mut self, module: &[String], name: &str) -> Vec<Meaning> {
        match name {
            "crate" => return vec![Meaning::Module(Vec::new())],
            "self" => return vec![Meaning::Module(module.to_vec())],
            "super" => return vec![Meaning::Module(module[..module.len().saturating_sub(1)].to_vec())],
            _ => {}
        }
        let mut meanings = self.defined(module, name);
        let look_up = (module.to_vec(), name.to_owned());
        if self.open.contains(&look_up) {
            return meanings;
        }
        self.open.push(look_up);
        let content = &self.modules.0[module];
        let mut is_imported = false;
        for (name_here, path) in &content.imports {
            if name_here == name {
                is_imported = true;
                meanings.extend(self.resolve(module, path));
            }
        }
        if meanings.is_empty() && !is_imported {
            for glob in &content.globs {
                meanings.extend(self.resolve(module, &[glob, &[name.to_owned()][..]].concat()));
            }
        }
        self.open.pop();
        meanings
    }

    fn defined(&self, module: &[String], name: &str) -> Vec<Meaning> {
        let mut meanings = Vec::new();
        let child = [module, &[name.to_owned()]].concat();
        if self.modules.0.contains_key(&child) {
            meanings.push(Meaning::Module(child));
        }
        if self.modules.0[module].items.contains(name) {
            meanings.push(Meaning::ItemIn(module.to_vec()));
        }
        meanings
    }
}
