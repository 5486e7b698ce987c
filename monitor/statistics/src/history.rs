//! The evidence over time, in a bounded number of evenly spaced points.

use serde::{Deserialize, Serialize};

use crate::summary::EvidencePoint;

const MOST_POINTS: usize = 128;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// The evidence after each `stride` samples.
    evidence: Vec<f64>,
    stride: u64,
}

impl Default for History {
    fn default() -> Self {
        Self { evidence: Vec::new(), stride: 4 }
    }
}

impl History {
    pub fn is_due(&self, samples: u64) -> bool {
        samples == (self.evidence.len() as u64 + 1) * self.stride
    }

    pub fn push(&mut self, evidence: f64) {
        self.evidence.push(evidence);
        if self.evidence.len() == MOST_POINTS {
            self.evidence = self.evidence.iter().copied().skip(1).step_by(2).collect();
            self.stride *= 2;
        }
    }

    pub fn points(&self) -> Vec<EvidencePoint> {
        let mut points = vec![EvidencePoint { samples: 0, evidence: 1.0 }];
        for (&evidence, strides) in self.evidence.iter().zip(1..) {
            points.push(EvidencePoint { samples: strides * self.stride, evidence });
        }
        points
    }
}
