//! Format version 1. Users hold data in it, so no field here may be added, removed, moved or given another type.

pub mod cluster;
pub mod models;
pub mod monitor;
pub mod shaper;
pub mod trace;
