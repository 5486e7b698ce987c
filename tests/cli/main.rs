//! Tests through the binary.

mod check;
mod manual;
mod support;
