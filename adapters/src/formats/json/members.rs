//! Finds the values in a line, so that it can stand for the lines that are like it.

use jiter::{Jiter, Peek};

use super::plain;
use crate::names::{Names, Wanted};

/// Objects nested deeper than this count as one value.
pub(super) const MAX_DEPTH: usize = 8;

/// A value, and where it stands in its line.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub start: usize,
    pub end: usize,
    pub wanted: Wanted,
}

/// Takes a valid line. `None` if lines like it need the general parser.
pub(super) fn find(line: &str, names: &Names) -> Option<Vec<Member>> {
    let (prefix, object) = line.split_at(line.find('{')?);
    if names.is_survey() || (plain::prefix_field(prefix).is_some() && names.wanted("prefix").column.is_some()) {
        return None;
    }
    let mut finder = Finder { offset: prefix.len(), json: plain::parser(object), names, members: Vec::new() };
    finder.object(&mut String::new(), 0)?;
    Some(finder.members)
}

struct Finder<'a> {
    /// Where in the line the parser began.
    offset: usize,
    json: Jiter<'a>,
    names: &'a Names,
    members: Vec<Member>,
}

impl Finder<'_> {
    fn object(&mut self, path: &mut String, depth: usize) -> Option<()> {
        let parent = path.len();
        let mut next = self.json.next_object().ok()?;
        while let Some(key) = next {
            path.push_str(key);
            let (peek, wanted) = (self.json.peek().ok()?, self.names.wanted(path));
            if peek == Peek::Object && wanted.column.is_none() && depth < MAX_DEPTH {
                path.push('.');
                self.object(path, depth + 1)?;
            } else {
                let repeats =
                    wanted.column.is_some() && self.members.iter().any(|other| other.wanted.column == wanted.column);
                if repeats || (wanted.children && (peek == Peek::Object || peek == Peek::Array)) {
                    return None;
                }
                let start = self.offset + self.json.current_index();
                self.json.known_skip(peek).ok()?;
                let end = self.offset + self.json.current_index();
                self.members.push(Member { start, end, wanted });
            }
            path.truncate(parent);
            next = self.json.next_key().ok()?;
        }
        Some(())
    }
}
