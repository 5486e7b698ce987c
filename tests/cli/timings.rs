//! Generated timings, for the tests of statistical properties in every mode.

use serde_json::{Value, json};

pub const SPEC: &str = "input jsonl\ntrace by $row\nproperty leak: ms independent of known given route\n";

/// Requests on three routes. On `/login`, known accounts take `shift` longer.
pub fn requests(count: usize, shift: f64) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(7);
    let request = |_| {
        let (route, known) = (["/", "/login", "/reset"][random.usize(..3)], random.bool());
        let ms = 10.0 + 20.0 * random.f64() + if known && route == "/login" { shift } else { 0.0 };
        json!({"route": route, "known": known, "ms": (ms * 100.0).round() / 100.0})
    };
    (0..count).map(request).collect()
}

pub fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

/// What must be the same in every mode. Only a replay takes in the last few samples, which wait for neighbours.
pub fn decision(verdict: &Value) -> Value {
    json!(["verdict", "samples", "decided_at", "traces", "findings"].map(|key| &verdict[key]))
}
