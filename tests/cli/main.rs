//! Tests through the binary.

mod bounds;
mod browser;
mod check;
#[path = "../daemon/support.rs"]
mod daemon;
mod demo;
mod deployment;
mod discover;
mod handing_on;
mod inspect;
mod learned_equals_written;
mod library;
mod lists;
mod manual;
mod model_concerns;
mod models;
mod pipeline;
mod policies;
mod privacy;
mod problems;
mod reader_concerns;
mod statistics;
mod support;
mod tables;
mod timings;
mod verify;
