//! What can be said of a property before any event.

/// What `explain` prints of a property.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub property: String,
    pub formula: String,
    /// Which verdicts it can reach.
    pub verdicts: String,
    pub cost: String,
    /// How a cluster spreads it, or why it cannot.
    pub shard: String,
    pub plan: Vec<String>,
    /// Ways in which it probably does not mean what its author does.
    pub warnings: Vec<String>,
}
