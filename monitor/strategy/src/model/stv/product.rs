//! Exploring the agents' asynchronous product, breadth first.

use hypermon_specs::Diagnostic;

use super::automaton::{Automaton, Events, FAULTY, LocalId, LocalMove};
use super::packing::{Field, Numbering};
use crate::model::{AgentId, Choice, Graph, Label, LabelId, Labels};
use crate::wording::grouped;
use crate::{Error, GaveUp, Limits};

/// How many successors are looked up together.
const BATCH: usize = 256;
/// The most edges that leave one state.
const MAX_DEGREE: usize = 1 << 17;
/// More would overflow the numbers in the table of states.
const MAX_STATES: u32 = 3_000_000_000;

/// The reachable global states.
pub(super) struct Product {
    pub graph: Graph,
    pub fields: Vec<Field>,
    /// `words` for each state.
    pub keys: Vec<u64>,
    pub words: usize,
}

pub(super) struct Explorer<'a, 'm> {
    automata: &'a mut [Automaton<'m>],
    events: &'a Events,
    labels: &'a mut Labels,
    fields: Vec<Field>,
    /// A trie whose root for each shared event has that event's index, and whose paths are its agents' choices.
    trie: Vec<TrieNode>,
    /// The events that one agent can fire alone, as a bit set.
    solo: Vec<u64>,
    /// The state being expanded.
    locals: Vec<LocalId>,
    parties: Vec<Party>,
}

#[derive(Clone, Default)]
struct TrieNode {
    children: Vec<(Choice, usize)>,
    label: Option<LabelId>,
}

/// An agent that takes part in an event: the range of its shared moves for it, and the one being tried.
struct Party {
    agent: AgentId,
    first: usize,
    end: usize,
    current: usize,
}

/// The edges of the states expanded since the last lookup.
struct Pending<const WORDS: usize> {
    /// Each edge's label, and whether it leaves its state.
    labels: Vec<(LabelId, bool)>,
    /// The targets of the edges that do.
    keys: Vec<[u64; WORDS]>,
    /// For each state, where its edges end.
    ends: Vec<usize>,
}

impl<const WORDS: usize> Pending<WORDS> {
    #[inline]
    fn push(&mut self, source: &[u64; WORDS], label: LabelId, target: [u64; WORDS]) {
        self.labels.push((label, target != *source));
        if target != *source {
            self.keys.push(target);
        }
    }
}

impl<'a, 'm> Explorer<'a, 'm> {
    pub fn explore(
        automata: &'a mut [Automaton<'m>],
        events: &'a Events,
        labels: &'a mut Labels,
        limits: &Limits,
        progress: &dyn Fn(usize),
    ) -> Result<Product, Error> {
        let (fields, words) = Field::lay_out(automata.iter_mut().map(Automaton::survey));
        let mut solo = vec![0; events.words()];
        for (event, _) in events.quorums.iter().enumerate().filter(|&(_, &quorum)| quorum == 1) {
            solo[event / 64] |= 1 << (event % 64);
        }
        let trie = vec![TrieNode::default(); events.names.len()];
        let locals = vec![0; automata.len()];
        let explorer = Self { automata, events, labels, fields, trie, solo, locals, parties: Vec::new() };
        match words {
            1 => explorer.run::<1>(limits, progress),
            2 => explorer.run::<2>(limits, progress),
            3..=6 => explorer.run::<6>(limits, progress),
            7..=64 => explorer.run::<64>(limits, progress),
            _ => Err(explorer.too_large("a state of these agents takes more than 4,096 bits").into()),
        }
    }

    fn too_large(&self, message: &str) -> Diagnostic {
        Diagnostic::new(message, self.automata[0].module.name.span.clone())
    }

    fn run<const WORDS: usize>(mut self, limits: &Limits, progress: &dyn Fn(usize)) -> Result<Product, Error> {
        let (mut numbering, mut numbers, mut graph) = (Numbering::<WORDS>::new(), Vec::new(), Graph::default());
        numbering.number_all(&[[0; WORDS]], &mut numbers);
        let mut pending = Pending { labels: Vec::new(), keys: Vec::new(), ends: Vec::new() };
        let mut reported = 0;
        while graph.state_count() < numbering.keys.len() {
            for key in &numbering.keys[graph.state_count()..] {
                self.expand(key, &mut pending)?;
                if pending.labels.len() >= BATCH {
                    break;
                }
            }
            numbering.number_all(&pending.keys, &mut numbers);
            let (mut targets, mut start) = (numbers.iter().copied(), 0);
            for end in pending.ends.drain(..) {
                let source = graph.state_count() as u32;
                let mut target = |leaves: bool| if leaves { targets.next().unwrap_or(source) } else { source };
                graph.push(pending.labels[start..end].iter().map(|&(label, leaves)| (label, target(leaves))));
                start = end;
            }
            pending.labels.clear();
            pending.keys.clear();

            let found = numbering.keys.len();
            if found > limits.states.min(MAX_STATES) as usize {
                return Err(GaveUp::states(limits.states.min(MAX_STATES)).into());
            }
            let tables = self.automata.iter().map(Automaton::bytes).sum::<usize>() + 256 * self.trie.len();
            if graph.bytes() + numbering.bytes() + tables > limits.memory {
                let extent = format!(
                    ": it has {} states and {} transitions so far",
                    grouped(found),
                    grouped(graph.edge_count())
                );
                return Err(GaveUp::memory("the model", limits.memory).adding(&extent).into());
            }
            if found >= reported + (1 << 16) {
                reported = found;
                progress(found);
            }
        }
        Ok(Product { graph, fields: self.fields, keys: numbering.keys.into_flattened(), words: WORDS })
    }

    #[inline]
    fn expand<const WORDS: usize>(
        &mut self,
        key: &[u64; WORDS],
        pending: &mut Pending<WORDS>,
    ) -> Result<(), Diagnostic> {
        for ((automaton, field), local) in self.automata.iter_mut().zip(&self.fields).zip(&mut self.locals) {
            *local = field.get(key);
            automaton.reach(*local)?;
            for private in automaton.private.row(*local) {
                if private.target == FAULTY {
                    return Err(automaton.fault(*local, private));
                }
                automaton.fired[private.transition as usize] = true;
                let mut target = *key;
                field.set(&mut target, private.target);
                pending.push(key, private.event, target);
            }
        }
        for word in 0..self.solo.len() {
            let (mut once, mut twice) = (0, 0);
            for (automaton, &local) in self.automata.iter().zip(&self.locals) {
                let enabled = automaton.enabled.items()[local as usize * self.solo.len() + word];
                twice |= once & enabled;
                once |= enabled;
            }
            let mut candidates = twice | once & self.solo[word];
            while candidates != 0 {
                self.fire(64 * word + candidates.trailing_zeros() as usize, key, pending)?;
                candidates &= candidates - 1;
            }
        }
        pending.ends.push(pending.labels.len());
        Ok(())
    }

    /// Fires a shared event in every combination of its agents' moves, if enough agents have it enabled.
    #[inline]
    fn fire<const WORDS: usize>(
        &mut self,
        event: usize,
        key: &[u64; WORDS],
        pending: &mut Pending<WORDS>,
    ) -> Result<(), Diagnostic> {
        let is_enabled = |&&agent: &&AgentId| {
            self.automata[agent].enabled.items()[self.locals[agent] as usize * self.solo.len() + event / 64]
                >> (event % 64)
                & 1
                == 1
        };
        let agents = self.events.agents[event].iter().filter(is_enabled);
        if agents.clone().count() < self.events.quorums[event] {
            return Ok(());
        }
        self.parties.clear();
        for &agent in agents {
            let moves = self.automata[agent].shared.row(self.locals[agent]);
            let first = moves.partition_point(|shared| (shared.event as usize) < event);
            let end = first + moves[first..].iter().take_while(|shared| shared.event as usize == event).count();
            self.parties.push(Party { agent, first, end, current: first });
        }
        loop {
            let (mut target, mut node) = (*key, event);
            for index in 0..self.parties.len() {
                let (agent, shared) = self.current_move(&self.parties[index]);
                if shared.target == FAULTY {
                    return Err(self.automata[agent].fault(self.locals[agent], &shared));
                }
                self.automata[agent].fired[shared.transition as usize] = true;
                self.fields[agent].set(&mut target, shared.target);
                node = self.descend(node, self.automata[agent].choices[shared.transition as usize]);
            }
            pending.push(key, self.trie[node].label.unwrap_or_else(|| self.new_label(event, node)), target);
            if pending.labels.len() > MAX_DEGREE + BATCH {
                return Err(self.too_large(&format!("a state has more than {} transitions", grouped(MAX_DEGREE))));
            }
            let Some(carry) = self.parties.iter().position(|party| party.current + 1 < party.end) else {
                return Ok(());
            };
            self.parties[carry].current += 1;
            self.parties[..carry].iter_mut().for_each(|party| party.current = party.first);
        }
    }

    #[inline]
    fn current_move(&self, party: &Party) -> (AgentId, LocalMove) {
        (party.agent, self.automata[party.agent].shared.row(self.locals[party.agent])[party.current])
    }

    #[inline]
    fn descend(&mut self, node: usize, choice: Choice) -> usize {
        if let Some(&(_, child)) = self.trie[node].children.iter().find(|(known, _)| *known == choice) {
            return child;
        }
        let child = self.trie.len();
        self.trie.push(TrieNode::default());
        self.trie[node].children.push((choice, child));
        child
    }

    #[cold]
    fn new_label(&mut self, event: usize, node: usize) -> LabelId {
        let moves = self.parties.iter().map(|party| self.current_move(party));
        let choices = moves.map(|(agent, shared)| self.automata[agent].choices[shared.transition as usize]).collect();
        let label = self.labels.label(Label { event: self.events.names[event].clone(), choices, costs: Vec::new() });
        *self.trie[node].label.insert(label)
    }
}
