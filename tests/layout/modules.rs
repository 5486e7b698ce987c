//! Reads a crate's modules: what each defines, imports and mentions. Code for tests is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, Ident, ImplItem, Item, ItemMod, ItemUse, Lit, Meta, Token, UseTree};

/// The names that lead from the crate's root to a module.
pub type ModulePath = Vec<String>;

pub struct Modules(pub BTreeMap<ModulePath, Module>);

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    /// The names of its own items, other than modules.
    pub items: BTreeSet<String>,
    /// What `use` brings in: the name here, and the path as written.
    pub imports: Vec<(String, Vec<String>)>,
    /// The paths before `::*`.
    pub globs: Vec<Vec<String>>,
    pub mentions: Vec<Mention>,
}

/// A path in a `use` declaration or in code.
pub struct Mention {
    pub path: Vec<String>,
    pub line: usize,
}

impl Modules {
    pub fn read(root: &Path) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add(Vec::new(), root, root.parent().unwrap(), &parse(root));
        modules
    }

    /// `folder` holds the files of the module's children.
    fn add(&mut self, path: ModulePath, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items {
            if is_for_tests(attributes(item)) {
                continue;
            }
            if let Item::Mod(child) = item {
                self.add_child(&path, child, file, folder);
                continue;
            }
            module.items.extend(name(item).map(Ident::to_string));
            module.visit_item(item);
        }
        self.0.insert(path, module);
    }

    fn add_child(&mut self, parent: &[String], child: &ItemMod, parent_file: &Path, parent_folder: &Path) {
        let name = child.ident.to_string();
        let folder = parent_folder.join(child.ident.unraw().to_string());
        let path = [parent, &[name]].concat();
        if let Some((_, items)) = &child.content {
            self.add(path, parent_file, &folder, items);
            return;
        }
        if let Some(stated) = stated_path(&child.attrs) {
            let file = parent_file.with_file_name(stated);
            self.add(path, &file, file.parent().unwrap(), &parse(&file));
            return;
        }
        let mut file = folder.with_extension("rs");
        if !file.exists() {
            file = folder.join("mod.rs");
        }
        self.add(path, &file, &folder, &parse(&file));
    }
}

fn parse(file: &Path) -> Vec<Item> {
    let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree) {
        let (written, name_here) = match tree {
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
            UseTree::Path(inner) => {
                self.add_use(&[prefix, &[inner.ident.to_string()]].concat(), &inner.tree);
                return;
            }
            UseTree::Group(group) => {
                for inner in &group.items {
                    self.add_use(prefix, inner);
                }
                return;
            }
            UseTree::Glob(glob) => {
                self.globs.push(prefix.to_vec());
                self.mentions.push(Mention { path: prefix.to_vec(), line: glob.star_token.span.start().line });
                return;
            }
        };
        let mut path = prefix.to_vec();
        if written != "self" {
            path.push(written.to_string());
        }
        self.imports.push((name_here.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone()));
        self.mentions.push(Mention { path, line: written.span().start().line });
    }

    /// A macro's arguments are not parsed, so each run of names joined by `::` counts as a path.
    fn add_paths_among(&mut self, tokens: TokenStream) {
        let mut colons = 0;
        let mut is_in_path = false;
        for token in tokens {
            match token {
                TokenTree::Punct(sign) if sign.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(name) if is_in_path && colons == 2 => {
                    self.mentions.last_mut().unwrap().path.push(name.to_string());
                }
                TokenTree::Ident(name) => {
                    self.mentions.push(Mention { path: vec![name.to_string()], line: name.span().start().line });
                    is_in_path = true;
                }
                TokenTree::Group(group) => {
                    self.add_paths_among(group.stream());
                    is_in_path = false;
                }
                _ => is_in_path = false,
            }
            colons = 0;
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, declaration: &ItemUse) {
        self.add_use(&[], &declaration.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.mentions.push(Mention { path: names, line: path.segments[0].ident.span().start().line });
        visit::visit_path(self, path);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(function) if is_for_tests(&function.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        // As in `index_type! { struct Id(u32); }`, a macro may be given the items that it defines.
        if let Ok(inner) = item.mac.parse_body::<syn::File>() {
            self.items.extend(inner.items.iter().filter_map(name).map(Ident::to_string));
        }
        self.visit_macro(&item.mac);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_paths_among(call.tokens.clone());
    }
}

fn name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

/// What `#[path = "..."]` says.
fn stated_path(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg") && requires_test(&attribute.meta))
}

/// Whether a condition is `test`, or a `cfg(...)` or `all(...)` with such a one in it.
fn requires_test(condition: &Meta) -> bool {
    match condition {
        Meta::Path(path) => path.is_ident("test"),
        Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => {
            let operands = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
            operands.is_ok_and(|operands| operands.iter().any(requires_test))
        }
        _ => false,
    }
}
