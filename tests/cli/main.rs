//! Tests through the binary.

mod check;
mod inspect;
mod manual;
mod support;
mod verify;
