//! What is done to problems, and what examiners keep of that.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::trace_id::TraceId;

/// It has the same effect however often it is applied.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProblemChange {
    pub problem: Arc<str>,
    pub property: Arc<str>,
    pub mark: Mark,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Mark {
    Acknowledged { episode: u32 },
    Alerted { episode: u32 },
    Resolved { times: u32, reach: Reach },
}

/// The causes besides its own for which a resolved problem's older traces are not compared with newer ones.
///
/// A fix may change an answer in more ways than the bug did. That is no new problem.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    /// Digests of the cause's shared values, and of its groups. With none, it reaches every cause.
    pub site: Option<(String, String)>,
    /// The property's other problems, which go on as they were.
    pub spared: Vec<Arc<str>>,
}

/// The moment at which a problem was last resolved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fix {
    pub problem: Arc<str>,
    pub reach: Reach,
    pub cut: Cut,
}

/// Parts the traces that had begun at some moment from those that began later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// For each sender of traces, the first id that it had not used. An id's remainder tells its sender.
    pub first_new: Vec<TraceId>,
    /// The clock at the newest event.
    pub clock: f64,
}

impl Cut {
    #[inline]
    pub fn is_older(&self, trace: TraceId) -> bool {
        trace < self.first_new[(trace.0 % self.first_new.len() as u64) as usize]
    }
}
