//! The hypermon language: grammar, values, expressions and diagnostics.

mod arithmetic;
mod batch;
mod diagnostic;
mod expr;
mod formula;
mod function;
mod index_type;
mod library;
mod limits;
mod load;
pub mod logic;
mod model;
mod patterns;
mod resolve;
mod slot;
mod spec;
mod spell;
mod syntax;
mod time;
mod time_text;
mod value;
mod value_serde;

pub use arithmetic::Arithmetic;
pub use batch::{Batch, Rejected};
pub use diagnostic::{Diagnostic, Span, nearest, printable};
pub use expr::{Comparison, Expr};
pub use formula::{Formula, TraceTerm, Var};
pub use function::{CalendarPart, EARTH_RADIUS, Function, Pattern, Zone, haversine};
pub use model::*;
pub use slot::{Slot, SlotId};
pub use spec::*;
pub use spell::Declaration;
pub use time::TimeReader;
pub use value::Value;
