//! Tests of the checker against plain references that enumerate what it searches for.

mod ability;
mod annotations;
mod budget;
mod capacity;
mod chance;
mod commitment;
mod cut;
mod cut_rules;
mod damage;
mod degree;
mod drawing;
mod engines;
mod formats;
mod interpreted;
mod ispl;
mod knowledge;
mod limits;
mod ltl;
mod mu;
mod obstruction;
mod parity;
mod path_ability;
mod plain;
mod product;
mod quantified;
mod review;
mod rules;
mod sheet;
mod timed;
mod wallet;

use std::rc::Rc;
use std::sync::Arc;

use hypermon_specs::Diagnostic;
use hypermon_specs::logic::ModelFormula;
use hypermon_strategy::{Checked, Error, Limits, Model, ModelFile, Options, check, read_model};
use hypermon_strategy::{Engine, Request, Verdict, verify};

fn try_check(model: &Arc<Model>, formula: &str, options: &Options) -> Result<Checked, Error> {
    check(model, &ModelFormula::parse("formula", formula)?, &model.all_states(), options)
}

fn checked(model: &Arc<Model>, formula: &str, options: &Options) -> Checked {
    try_check(model, formula, options).unwrap_or_else(|error| panic!("{error}"))
}

fn truths(checked: &Checked) -> Vec<bool> {
    (0..checked.model().state_count() as u32).map(|state| checked.satisfying().contains(state)).collect()
}

fn try_read(text: &str, limits: &Limits) -> Result<ModelFile, Error> {
    read_model("model", text.as_bytes(), None, limits, &|_| {})
}

fn read(text: &str) -> ModelFile {
    try_read(text, &Limits::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// A question about a model's text, for either engine.
struct Asking<'a> {
    text: &'a str,
    formula: Option<&'a str>,
    every_state: bool,
    options: Options,
}

impl<'a> Asking<'a> {
    /// The file's own formulas.
    fn own(text: &'a str) -> Self {
        Self { text, formula: None, every_state: false, options: Options::default() }
    }

    fn run(&self, engine: Engine) -> Result<Vec<Verdict>, Diagnostic> {
        let formula = self.formula.map(|text| ModelFormula::parse("formula", text)).transpose()?;
        verify(&Request {
            path: "model",
            bytes: self.text.as_bytes(),
            format: None,
            formula: formula.as_ref(),
            only: None,
            every_state: self.every_state,
            engine,
            options: self.options,
            progress: Rc::new(|_| {}),
        })
    }

    fn one(&self, engine: Engine) -> Verdict {
        self.run(engine).unwrap_or_else(|error| panic!("{error}")).remove(0)
    }
}

fn example(name: &str) -> Arc<Model> {
    read(&std::fs::read_to_string(format!("{}/../../examples/games/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()).model
}

/// The verdict in the first state.
fn holds(model: &Arc<Model>, formula: &str) -> bool {
    checked(model, formula, &Options::default()).satisfying().contains(0)
}

/// Every way of taking one item from each list.
fn product<T: Clone>(lists: &[Vec<T>]) -> Vec<Vec<T>> {
    lists.iter().fold(vec![Vec::new()], |prefixes, list| {
        let extend = |prefix: &Vec<T>| {
            list.iter().map(|item| [&prefix[..], std::slice::from_ref(item)].concat()).collect::<Vec<_>>()
        };
        prefixes.iter().flat_map(extend).collect()
    })
}

fn fixpoint<T: PartialEq>(mut value: T, step: impl Fn(&T) -> T) -> T {
    loop {
        let next = step(&value);
        if next == value {
            return value;
        }
        value = next;
    }
}
