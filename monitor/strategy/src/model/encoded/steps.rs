//! The transition relation, in parts that each change a few fields.

use crate::diagram::{FieldId, Renaming, Set, Space, next};
use crate::model::{AgentId, LabelId};
use crate::{GaveUp, IndexMap, Interner};

/// Some edges with one event.
pub(crate) struct Part {
    pub event: String,
    /// Set if all its edges have this label.
    pub label: Option<LabelId>,
    /// On a state, the step fields of `agents`, and the next copies of `writes`. The other fields stay as they are.
    pub relation: Set,
    pub agents: Vec<AgentId>,
    pub writes: Vec<FieldId>,
}

/// The parts that move the same agents. Following them together takes one pass over a set, not one each.
struct Cluster {
    /// Each with the condition that the cluster's other fields stay as they are.
    parts: Vec<(usize, Set)>,
    source_bits: Set,
    target_bits: Set,
    to_target: Renaming,
    to_source: Renaming,
}

pub(crate) struct Steps {
    pub parts: Vec<Part>,
    clusters: Vec<Cluster>,
    step_bits: Set,
    /// All edges, whatever anybody picks.
    pub all: Vec<Set>,
}

impl Steps {
    pub fn new(space: &Space, parts: Vec<Part>, step_fields: &[FieldId]) -> Result<Self, GaveUp> {
        let mut by_agents: IndexMap<&[AgentId], Vec<usize>> = IndexMap::default();
        for (index, part) in parts.iter().enumerate() {
            by_agents.entry(&part.agents).or_default().push(index);
        }
        let mut clusters = Vec::new();
        for indices in by_agents.into_values() {
            let written: Interner<FieldId> = indices.iter().flat_map(|&index| &parts[index].writes).copied().collect();
            let sources = &Vec::from_iter(written);
            let mut framed = Vec::new();
            for index in indices {
                let kept = sources.iter().copied().filter(|field| !parts[index].writes.contains(field));
                framed.push((index, space.unchanged(&Vec::from_iter(kept))?));
            }
            let targets: Vec<FieldId> = sources.iter().copied().map(next).collect();
            clusters.push(Cluster {
                parts: framed,
                source_bits: space.bits(sources)?,
                target_bits: space.bits(&targets)?,
                to_target: space.renaming(sources, &targets),
                to_source: space.renaming(&targets, sources),
            });
        }
        let mut steps = Self { parts, clusters, step_bits: space.bits(step_fields)?, all: Vec::new() };
        steps.all = steps.select(space, |_| Ok(space.all()))?;
        Ok(steps)
    }

    /// The edges of each part that meet a condition, as one relation for each cluster.
    pub fn select(&self, space: &Space, condition: impl Fn(&Part) -> Result<Set, GaveUp>) -> Result<Vec<Set>, GaveUp> {
        let mut relations = Vec::new();
        for cluster in &self.clusters {
            let mut relation = space.none();
            for (part, frame) in cluster.parts.iter().map(|(index, frame)| (&self.parts[*index], frame)) {
                relation = relation.or(&part.relation.and_exists(&condition(part)?, &self.step_bits)?.and(frame)?)?;
                space.tick()?;
            }
            relations.push(relation);
        }
        Ok(relations)
    }

    /// Where one of the selected `edges` leads into `targets`.
    pub fn before(&self, space: &Space, edges: &[Set], targets: &Set) -> Result<Set, GaveUp> {
        let mut sources = space.none();
        for (cluster, relation) in self.clusters.iter().zip(edges).filter(|(_, relation)| !relation.is_empty()) {
            sources = sources.or(&relation.and_exists(&targets.renamed(&cluster.to_target)?, &cluster.target_bits)?)?;
            space.tick()?;
        }
        Ok(sources)
    }

    /// Where the selected `edges` lead from `sources`.
    pub fn after(&self, space: &Space, edges: &[Set], sources: &Set) -> Result<Set, GaveUp> {
        let mut targets = space.none();
        for (cluster, relation) in self.clusters.iter().zip(edges) {
            targets = targets.or(&cluster.image(relation, sources)?)?;
            space.tick()?;
        }
        Ok(targets)
    }

    /// Each cluster sees what those before it found, which takes far fewer rounds than going breadth first.
    pub fn reachable(&self, space: &Space, initial: &Set) -> Result<Set, GaveUp> {
        let mut reached = initial.clone();
        loop {
            let before = reached.clone();
            for (cluster, relation) in self.clusters.iter().zip(&self.all) {
                reached = reached.or(&cluster.image(relation, &reached)?)?;
                space.tick()?;
            }
            if reached == before {
                return Ok(reached);
            }
        }
    }
}

impl Cluster {
    fn image(&self, relation: &Set, sources: &Set) -> Result<Set, GaveUp> {
        sources.and_exists(relation, &self.source_bits)?.renamed(&self.to_source)
    }
}
