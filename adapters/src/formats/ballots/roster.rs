//! The candidates' names, which end a BLT file and are followed by its title.

use hashbrown::HashMap;

/// The lines after the ballots, each cut into its strings.
#[derive(Default)]
pub(super) struct Roster {
    lines: Vec<Vec<String>>,
}

#[derive(Default)]
pub(super) struct Candidates {
    pub names: HashMap<u32, String>,
    /// Why they may have slipped by a line.
    pub misfit: Option<String>,
}

impl Roster {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn add(&mut self, line: &str) {
        self.lines.extend(Some(strings(line)).filter(|strings| !strings.is_empty()));
    }

    /// Names stand one on a line, perhaps with a party after each, or else several on a line.
    pub fn candidates(&self, count: u32) -> Result<Candidates, String> {
        let wanted = count as usize;
        let all: Vec<&String> = self.lines.iter().flatten().collect();
        let first_of_each: Vec<&String> = self.lines.iter().map(|strings| &strings[0]).collect();
        let names = if self.lines.len() >= wanted && (all.len() != wanted + 1) { first_of_each } else { all };
        let found = names.len();
        let misfit = format!("the header declares {count} candidates, but the names and the title are {found} in all");
        let is_unclear = found < wanted || (self.lines.len() < wanted && found > wanted + 1);
        if found > 0 && is_unclear {
            return Err(misfit + "; write one name a line, and then the title");
        }
        let names = (1..=count).zip(names.into_iter().cloned()).collect();
        Ok(Candidates { names, misfit: (found > 0 && found != wanted + 1).then_some(misfit) })
    }
}

/// The quoted strings of a line up to its comment, or else the line itself.
fn strings(line: &str) -> Vec<String> {
    let mut strings = Vec::new();
    let mut rest = line.trim_start();
    if !rest.starts_with('"') {
        let is_comment = |&(at, _): &(usize, &str)| at == 0 || rest[..at].ends_with([' ', '\t']);
        let end = rest.match_indices('#').find(is_comment).map_or(rest.len(), |(at, _)| at);
        let name = rest[..end].trim_end_matches([' ', '\t', ',']);
        return if name.is_empty() { strings } else { vec![name.into()] };
    }
    while let Some(inside) = rest.strip_prefix('"') {
        let end = closing_quote(inside).unwrap_or(inside.len());
        strings.push(inside[..end].replace("\"\"", "\""));
        rest = inside.get(end + 1..).unwrap_or_default().trim_start_matches([' ', '\t', ',']);
    }
    strings
}

/// Not the quotes around a nickname, as in `"Ann "Nan" Lee"`, whether they are doubled or not.
fn closing_quote(text: &str) -> Option<usize> {
    let mut quotes = text.match_indices('"').map(|(at, _)| at);
    let mut last = None;
    while let Some(at) = quotes.next() {
        let after = &text[at + 1..];
        let next = after.trim_start_matches([' ', '\t', ',']);
        if after.starts_with('"') {
            last = quotes.next();
        } else if next.is_empty() || next.starts_with(['"', '#']) {
            return Some(at);
        } else {
            last = Some(at);
        }
    }
    last
}
