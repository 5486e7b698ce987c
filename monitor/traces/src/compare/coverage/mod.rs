//! Measures how far a property has been put to the test, for as long as no finding has decided it.

mod phrase;
mod premise;
mod readings;

pub(super) use premise::PremiseSearch;
pub(crate) use premise::premise_plan;
pub(super) use readings::Readings;
