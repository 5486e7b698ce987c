//! PGSolver's text formats for games and solutions.

use std::io::{self, Write};

use hypermon_specs::Diagnostic;

use super::{Node, ParityGame, ParitySolution};
use crate::Rows;
use crate::source::{Scanner, Source};

impl ParityGame {
    /// Reads the `bytes` of the PGSolver file at `path`.
    pub fn read(path: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let source = Source::new(path, bytes);
        // Growing these tables step by step would leave as much garbage as they hold.
        let [nodes, commas] = [b';', b','].map(|sign| bytes.iter().filter(|&&byte| byte == sign).count());
        let mut game = Self {
            priorities: Vec::with_capacity(nodes),
            odd_owns: Vec::with_capacity(nodes),
            successors: Rows::with_capacity(nodes, nodes + commas),
            ids: Vec::with_capacity(nodes),
        };
        scan(&source, |node, _| {
            game.ids.push(node.id);
            game.push(node.priority, node.odd_owns, node.successors.iter().copied());
            Ok(())
        })?;
        if game.ids.is_empty() {
            return Err(source.error(0..0, "the game has no nodes"));
        }
        if game.renumber() {
            return Ok(game);
        }
        Err(misplaced_id(&source, game.ids))
    }

    /// Turns successors from ids into positions, unless an id is repeated or missing.
    fn renumber(&mut self) -> bool {
        let count = self.len() as Node;
        if self.ids.iter().copied().eq(0..count) {
            let complete = self.successors.items().iter().all(|&target| target < count);
            if complete {
                self.ids = Vec::new();
            }
            return complete;
        }
        let positions: hashbrown::HashMap<u32, Node> = self.ids.iter().copied().zip(0..).collect();
        if positions.len() != self.len() {
            return false;
        }
        for target in self.successors.items_mut() {
            let Some(&position) = positions.get(target) else { return false };
            *target = position;
        }
        true
    }
}

impl ParitySolution {
    /// Writes PGSolver's format, in order of node id.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let id = |node: Node| self.ids.get(node as usize).copied().unwrap_or(node);
        let mut nodes: Vec<Node> = (0..self.moves.len() as Node).collect();
        nodes.sort_unstable_by_key(|&node| id(node));
        // PGSolver sizes its tables by the largest id.
        writeln!(out, "paritysol {};", nodes.last().map_or(0, |&node| id(node)))?;
        for node in nodes {
            let odd_wins = self.odd_wins.contains(node);
            let winner = if odd_wins { " 1" } else { " 0" };
            if odd_wins == self.odd_owns[node as usize] {
                writeln!(out, "{}{winner} {};", id(node), id(self.moves[node as usize]))?;
            } else {
                writeln!(out, "{}{winner};", id(node))?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Entry {
    start: usize,
    id: u32,
    priority: u32,
    odd_owns: bool,
    successors: Vec<u32>,
}

fn scan(
    source: &Source<'_>,
    mut accept: impl FnMut(&Entry, &Scanner<'_>) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let mut scanner = source.scanner();
    // Tools disagree on whether the header counts the nodes or names the last, and `start` changes no winner.
    for keyword in ["parity", "start"] {
        if scanner.take(keyword) {
            scanner.number("a number", u64::MAX)?;
            scanner.expect(";")?;
        }
    }
    let mut entry = Entry::default();
    while !scanner.is_done() {
        entry.start = scanner.position();
        entry.id = scanner.number("a node's id", u64::MAX)?;
        entry.priority = scanner.number("a priority", u64::MAX)?;
        entry.odd_owns = scanner.number("an owner", 2)? == 1;
        entry.successors.clear();
        while entry.successors.is_empty() || scanner.take(",") {
            entry.successors.push(scanner.number("a successor", u64::MAX)?);
        }
        if scanner.take("\"") {
            scanner.until('"')?;
        }
        scanner.expect(";")?;
        accept(&entry, &scanner)?;
    }
    Ok(())
}

/// Reads the file again to find the line at fault, so that the first reading need not remember places.
fn misplaced_id(source: &Source<'_>, ids: Vec<u32>) -> Diagnostic {
    let defined = hashbrown::HashSet::<u32>::from_iter(ids);
    let mut met = hashbrown::HashSet::new();
    let scanned =
        scan(source, |node, scanner| match node.successors.iter().find(|&target| !defined.contains(target)) {
            _ if !met.insert(node.id) => Err(scanner.since(node.start, format!("node {} is defined twice", node.id))),
            Some(missing) => Err(scanner.since(node.start, format!("the successor {missing} is not a node"))),
            None => Ok(()),
        });
    scanned.expect_err("an id is repeated or missing")
}
