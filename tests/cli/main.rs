//! Tests through the binary.

mod browser;
mod check;
mod demo;
mod inspect;
mod library;
mod manual;
mod pipeline;
mod policies;
mod support;
mod verify;
