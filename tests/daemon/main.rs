//! `hypermon watch`, through the binary.

#![cfg(unix)]

mod access;
mod alerts;
mod backlog;
mod bounds;
#[path = "../corpus/mod.rs"]
mod corpus;
mod counts;
mod edits;
mod health;
mod ingest;
mod inputs;
mod kills;
mod models;
mod modes;
mod otlp;
mod problems;
mod shop;
mod signals;
mod statistics;
mod store;
mod support;
#[path = "../cli/timings.rs"]
mod timings;
