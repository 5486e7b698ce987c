//! Evidence as indented text.

use std::fmt::{self, Display};

use hypermon_specs::{Value, printable};

use super::{Confusion, Evidence, Path, PathEnd, Reason, StateId, Step, Strategy};
use crate::words::{assignments, number};

/// The most rows of a table or steps of a run shown, unless the format is `{:#}`.
const BRIEF: usize = 30;

impl Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = if out.alternate() { usize::MAX } else { BRIEF };
        let mut writer = Writer { evidence: self, out, most, indent: 0 };
        self.reasons.iter().try_for_each(|reason| writer.reason(reason))
    }
}

struct Writer<'a, 'f> {
    evidence: &'a Evidence,
    out: &'a mut fmt::Formatter<'f>,
    most: usize,
    indent: usize,
}

impl Writer<'_, '_> {
    fn line(&mut self, level: usize, text: &str) -> fmt::Result {
        writeln!(self.out, "{}{}", "  ".repeat(self.indent + level), printable(text.trim_end()))
    }

    fn name(&self, state: StateId) -> &str {
        &self.evidence.states[&state].name
    }

    fn values(&self, state: StateId) -> impl Iterator<Item = (&str, &Value)> + Clone {
        self.evidence.states[&state].values.iter().map(|(name, value)| (name.as_str(), value))
    }

    fn seen_at(&self, state: StateId) -> String {
        self.evidence.states[&state].seen_at.clone().unwrap_or_default()
    }

    /// What is different in `state`, compared with `other`.
    fn changes(&self, other: StateId, state: StateId) -> String {
        let changed = self.values(state).filter(|pair| !self.values(other).any(|old| old == *pair));
        let unset = self.values(other).filter(|(name, _)| !self.values(state).any(|(new, _)| new == *name));
        let changed = changed.map(|(name, value)| format!("{name}={value}"));
        changed.chain(unset.map(|(name, _)| format!("no {name}"))).collect::<Vec<_>>().join(", ")
    }

    /// Aligned columns; a long table loses its middle.
    fn table<const COLUMNS: usize>(&mut self, mut rows: Vec<[String; COLUMNS]>) -> fmt::Result {
        let hidden = rows.len().saturating_sub(self.most);
        let gap = if hidden > 0 { self.most - self.most / 4 } else { rows.len() };
        rows.drain(gap..gap + hidden);
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60);
        let widths: [usize; COLUMNS] = std::array::from_fn(width);
        for (index, row) in rows.iter().enumerate() {
            if index == gap {
                self.line(2, &format!("... {} more", number(hidden as u64)))?;
            }
            self.line(2, &row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>())?;
        }
        Ok(())
    }

    fn reason(&mut self, reason: &Reason) -> fmt::Result {
        self.indent = reason.depth;
        let verdict = if reason.holds { "holds" } else { "fails" };
        self.line(
            0,
            &format!("`{}` {verdict} in state {}: {}.", reason.formula, self.name(reason.state), reason.summary),
        )?;
        reason.strategy.iter().try_for_each(|strategy| self.strategy(strategy))?;
        self.cuts(&reason.cuts)?;
        reason.path.iter().try_for_each(|path| self.path(reason.state, path))?;
        reason.confusion.iter().try_for_each(|confusion| self.confusion(confusion))
    }

    fn strategy(&mut self, strategy: &Strategy) -> fmt::Result {
        if strategy.rows.is_empty() {
            return Ok(());
        }
        self.line(1, if strategy.abridged { "strategy (its first rows):" } else { "strategy:" })?;
        let rows = strategy.rows.iter().map(|row| [row.agent.clone(), row.action.clone(), row.when.clone()]);
        self.table([["agent", "does", "when"].map(str::to_owned)].into_iter().chain(rows).collect())
    }

    fn cuts(&mut self, cuts: &[Step]) -> fmt::Result {
        if cuts.is_empty() {
            return Ok(());
        }
        self.line(1, "cuts:")?;
        let row = |cut: &Step| {
            let ends = format!("{} -> {}", self.name(cut.edge.source), self.name(cut.edge.target));
            [ends, cut.event.clone(), cut.seen_at.clone().unwrap_or_default()]
        };
        self.table(cuts.iter().map(row).collect())
    }

    fn path(&mut self, start: StateId, path: &Path) -> fmt::Result {
        self.line(1, "run:")?;
        let first =
            ["start".to_owned(), self.name(start).to_owned(), assignments(self.values(start)), self.seen_at(start)];
        let row = |(step, number): (&Step, usize)| {
            let (source, target) = (step.edge.source, step.edge.target);
            [
                format!("{number}. {}", step.event),
                self.name(target).to_owned(),
                self.changes(source, target),
                step.seen_at.clone().unwrap_or_default(),
            ]
        };
        self.table([first].into_iter().chain(path.steps.iter().zip(1..).map(row)).collect())?;
        match path.end {
            PathEnd::Decided => Ok(()),
            PathEnd::Loops(first) => self.line(2, &format!("and again from step {}, for ever", first + 1)),
            PathEnd::DeadEnd => self.line(2, "and there it stays: that state has no successor"),
            PathEnd::Stalls => self.line(2, "and there it stalls: the choices made allow no step"),
        }
    }

    fn confusion(&mut self, confusion: &Confusion) -> fmt::Result {
        let Confusion { agent, sees, states, total } = confusion;
        let count = if *total == 1 { "1 state".to_owned() } else { format!("{} states", number(*total as u64)) };
        self.line(
            1,
            &format!("{agent} sees {sees} in {count}{}:", if *total > states.len() { ", such as" } else { "" }),
        )?;
        let row = |&state: &StateId| match states[0] {
            first if first == state => {
                [self.name(state).to_owned(), assignments(self.values(state)), self.seen_at(state)]
            }
            first => [
                self.name(state).to_owned(),
                format!("the same but {}", self.changes(first, state)),
                self.seen_at(state),
            ],
        };
        self.table(states.iter().map(row).collect())
    }
}
