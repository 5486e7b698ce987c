//! Findings that share a cause. The field names are the keys of the JSON output.

use std::collections::BTreeSet;
use std::sync::Arc;

use hypermon_specs::Severity;
use serde::{Deserialize, Serialize};

use crate::finding::Finding;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// It follows from the property's name and the cause, so it is the same in every run.
    pub id: Arc<str>,
    pub property: Arc<str>,
    pub status: Status,
    pub severity: Severity,
    /// The cause in words, to follow the property's name.
    pub summary: String,
    pub cause: Cause,
    pub findings: u64,
    /// In seconds. A replay of a log whose time the spec does not read has neither.
    pub first_seen: Option<f64>,
    pub last_seen: Option<f64>,
    /// The hours with findings, among the 24 up to `last_seen`: each one's start, and its count.
    pub trend: Vec<(i64, u64)>,
    /// From 1. Each time that it is resolved, the next begins.
    pub episode: u32,
    /// Whether this episode's alert has gone out.
    pub alerted: bool,
    /// Whether a baseline accepts it. It then counts as acknowledged.
    pub accepted: bool,
    /// Why the baseline does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Its first findings since it last opened.
    pub witnesses: Vec<Finding>,
    #[serde(skip)]
    pub symptoms: Symptoms,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Regressed,
    Open,
    Acknowledged,
    Resolved,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Open => "open",
            Self::Acknowledged => "acknowledged",
            Self::Resolved => "resolved",
        }
    }

    pub fn needs_attention(self) -> bool {
        matches!(self, Self::Regressed | Self::Open)
    }
}

/// What the findings of one problem have in common. Its values are patterns, with `*` in the place of ids.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// The fields in which the traces had to agree, each with its value, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<(Arc<str>, String)>,
    /// The fields of `report by`, or of `problem by`, with each value that one of the traces has, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<(Arc<str>, String)>,
    /// The most telling of the fields in which they should have agreed, and did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differs: Option<Arc<str>>,
    /// It stands for all the causes past the most that are told apart.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overflow: bool,
}

/// How a cause has shown itself, as in `status = 404`. A baseline accepts no more than it lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Symptoms {
    pub listed: BTreeSet<String>,
    /// Whether there were more than are listed.
    pub is_partial: bool,
}
