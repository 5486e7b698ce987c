//! The histories of the agents that remember. Each is one more value of a learned model's state.

use std::sync::Arc;

use hashbrown::HashMap;
use hypermon_outcome::words;
use hypermon_specs::{Learning, Value};
use hypermon_strategy::StateId;

use super::digest::digest;

/// The start of a longer history gives way to its digest, so that a state's size is bounded.
const LONGEST: usize = 160;
const NOTHING: &str = "nothing";
/// What a state takes here and in the checker besides its history's text, roughly.
const STATE_BYTES: usize = 160;

/// The number of one history for each agent that remembers.
type Past = u32;

/// The name of the state variable that holds what an agent saw before the current step.
pub(super) fn variable(agent: &str) -> String {
    format!("{agent}.saw")
}

pub(super) struct Histories {
    /// For each agent that remembers, the places in the state that it sees.
    views: Vec<Vec<usize>>,
    /// The first is that of a trace's first event.
    pasts: Vec<Arc<[Value]>>,
    numbers: HashMap<Arc<[Value]>, Past>,
    /// By the number of the fields' values, and the past.
    states: HashMap<(u32, Past), StateId>,
    /// By state, the past of its successors.
    onward: Vec<Past>,
    bytes: usize,
}

impl Histories {
    /// `None` if no agent remembers.
    pub fn new(learning: &Learning) -> Option<Self> {
        let views: Vec<_> = learning.remembering.iter().map(|&agent| learning.agents[agent].1.clone()).collect();
        let start = views.iter().map(|_| Value::from(NOTHING)).collect();
        (!views.is_empty()).then(|| Self {
            views,
            pasts: vec![start],
            numbers: HashMap::new(),
            states: HashMap::new(),
            onward: Vec::new(),
            bytes: 0,
        })
    }

    /// The state that a step from `source` enters. New ones are numbered in order.
    pub fn state(&mut self, source: Option<StateId>, fields: u32, values: impl FnOnce() -> Vec<Value>) -> StateId {
        let past = self.past_after(source);
        if let Some(&known) = self.states.get(&(fields, past)) {
            return known;
        }
        let values = values();
        let before = self.pasts[past as usize].iter();
        let longer: Arc<[Value]> = before.zip(&self.views).map(|(saw, view)| extended(saw, view, &values)).collect();
        self.bytes += STATE_BYTES + longer.iter().filter_map(Value::as_text).map(|text| text.len()).sum::<usize>();
        let onward = *self.numbers.entry(longer).or_insert_with_key(|longer| {
            self.pasts.push(longer.clone());
            self.pasts.len() as Past - 1
        });
        let state = self.onward.len() as StateId;
        self.onward.push(onward);
        self.states.insert((fields, past), state);
        state
    }

    /// What each agent has seen when it leaves `source`.
    pub fn after(&self, source: Option<StateId>) -> &[Value] {
        &self.pasts[self.past_after(source) as usize]
    }

    fn past_after(&self, source: Option<StateId>) -> Past {
        source.map_or(0, |source| self.onward[source as usize])
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// A history with one more view. It depends on nothing but the views, so a rebuilt model has the same states.
fn extended(saw: &Value, view: &[usize], values: &[Value]) -> Value {
    let is_word = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    // Quotes keep a value with a comma or a bracket from passing for two.
    let spell = |value: &Value| match value {
        Value::Text(text) if !is_word(text) => value.literal(),
        _ => words::value(value),
    };
    let seen = view.iter().map(|&place| spell(&values[place])).collect::<Vec<_>>().join(", ");
    let saw = saw.to_string();
    let text = if saw == NOTHING {
        format!("({seen})")
    } else if saw.len() + seen.len() > LONGEST {
        format!("#{} ({seen})", digest(saw.as_bytes(), 12))
    } else {
        format!("{saw} ({seen})")
    };
    Value::from(text.as_str())
}
