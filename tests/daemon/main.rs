//! `hypermon watch`, through the binary.

#![cfg(unix)]

mod access;
mod alerts;
mod backlog;
mod bounds;
mod health;
mod ingest;
mod inputs;
mod kills;
mod models;
mod otlp;
mod signals;
mod store;
mod support;
