//! Keeps track of one file: where it is, and whether it may still grow.

mod lines;

use std::io;
use std::path::{Path, PathBuf};

use hypermon_specs::Batch;

use super::checkpoint::Position;
use super::content::Content;
use super::discovery::{Found, find_by_id};
use super::identity::{SECOND, Stamp, is_deleted, now};
use super::mark::Mark;
use crate::formats::container::Joiner;
use crate::rotation::Rotation;
use crate::{LineDecoder, Request};

/// A file that has not changed for this long is closed, and opened again when it changes.
const IDLE: i64 = 300 * SECOND;
/// A program may still write for a while to a file that was deleted or rotated.
const GRACE: i64 = 2 * SECOND;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Idle,
    CaughtUp,
    Behind,
    /// The file is not where it was, or no longer holds what was read.
    Displaced,
}

/// What has come after a file in its family.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Successor {
    /// If so, the writer has moved on.
    pub has_text: bool,
    /// If so, the next file may still finish a message that this one began.
    pub is_at_opening: bool,
}

pub(super) struct Follower {
    pub position: Position,
    /// Whether it may have more to read right now.
    pub is_behind: bool,
    /// Where the last listing had it.
    path: Option<PathBuf>,
    content: Option<Content>,
    decoder: Option<LineDecoder>,
    /// The file as it was when it last had no whole line left.
    drained: Option<Stamp>,
    /// Whether that was so long after its last change that a further one must alter the stamp.
    settled: bool,
    /// How many listings in a row have not found what was read.
    misses: u8,
    last_fault: Option<io::ErrorKind>,
    successor: Successor,
    /// Whether the last read left a line that has no line end yet.
    has_open_line: bool,
    /// The first parts of messages from the file before, until the decoder takes them.
    borrowed: Option<Joiner>,
    /// Whether the next file has this one's unfinished messages. They stay in the position until they are records.
    has_lent: bool,
}

impl Follower {
    pub fn new(found: &Found) -> Self {
        let position = Position {
            name: found.path.to_string_lossy().into(),
            family: found.family.clone(),
            rotated: found.rotated,
            id: found.id,
            modified: found.stamp.modified,
            read: Mark::default(),
            line: 1,
            unfinished: None,
            skipping: false,
            complete: false,
        };
        let is_active = now() - found.stamp.modified < IDLE;
        let content = is_active.then(|| Content::open(&found.path, found.id).ok()).flatten();
        Self { path: Some(found.path.clone()), content, ..Self::restore(position) }
    }

    pub fn restore(mut position: Position) -> Self {
        // Fewer names counted as rotated when the first checkpoints were stored.
        position.family = Rotation::of(&position.family).family;
        Self {
            position,
            is_behind: true,
            path: None,
            content: None,
            decoder: None,
            drained: None,
            settled: false,
            misses: 0,
            last_fault: None,
            successor: Successor::default(),
            has_open_line: false,
            borrowed: None,
            has_lent: false,
        }
    }

    pub fn is_open(&self) -> bool {
        self.content.is_some()
    }

    /// Whether it is open, and no longer as it was when it had no whole line left.
    pub fn has_changed(&self) -> bool {
        let metadata = self.content.as_ref().and_then(|content| content.metadata().ok());
        metadata.is_some_and(|metadata| self.drained != Some(Stamp::of(&metadata)))
    }

    pub fn is_lost(&self) -> bool {
        self.misses > 0
    }

    pub fn is_newly_lost(&self) -> bool {
        self.misses == 1
    }

    pub fn needs_heir(&self) -> bool {
        self.is_lost() || (self.path.is_none() && self.is_deleted())
    }

    /// What an heir must hold: all of a deleted file that is still open, or else what was read.
    pub fn legacy(&mut self) -> Mark {
        let whole = |content: &mut Content| content.length().and_then(|length| Mark::at(content, length)).ok()?;
        self.content.as_mut().and_then(whole).unwrap_or(self.position.read)
    }

    fn is_deleted(&self) -> bool {
        self.content.as_ref().is_some_and(|content| content.metadata().is_ok_and(|metadata| is_deleted(&metadata)))
    }

    /// Notes where a listing has the file, and checks that it still holds what was read.
    pub fn locate(&mut self, found: Option<&Found>) {
        let path = found.map(|found| found.path.clone());
        if path != self.path {
            self.reconsider_open_line();
        }
        self.path = path;
        self.position.rotated = found.map_or(self.position.rotated, |found| found.rotated);
        let unchanged = found.is_some_and(|found| self.settled && self.drained == Some(found.stamp));
        if unchanged
            || (self.position.complete && found.is_some_and(|found| found.stamp.modified == self.position.modified))
        {
            self.misses = 0;
            return;
        }
        let was_open = self.is_open();
        if !was_open {
            match self.path.clone().or_else(|| self.find_renamed()).map(|path| Content::open(&path, self.position.id)) {
                Some(Ok(content)) => self.content = Some(content),
                Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => return self.fault(&error),
                _ => {}
            }
        }
        let read = self.position.read;
        // An error is no sign that the file has changed.
        let holds =
            |content: &mut Content| (was_open && content.is_compressed()) || read.holds_in(content).unwrap_or(true);
        if self.content.as_mut().is_some_and(holds) {
            self.misses = 0;
            // A compressed file that has changed may have gained a member.
            (self.position.complete, self.drained) = (false, self.drained.filter(|_| was_open));
        } else {
            self.misses = self.misses.saturating_add(1);
            self.drained = self.drained.filter(|_| self.content.is_none());
        }
        // Many old files must not all be open while they wait their turn.
        if self.is_lost()
            || found.is_some_and(|found| {
                self.drained.is_none() && now() - found.stamp.modified > IDLE && self.decoder.is_none()
            })
        {
            self.content = None;
        }
    }

    /// Looks for a file that has more to give, under a name that no listing has.
    fn find_renamed(&self) -> Option<PathBuf> {
        let name = &self.position.name;
        let path = self.drained.is_none().then(|| find_by_id(Path::new(name), self.position.id))??;
        if !self.position.rotated && path != Path::new(name) {
            tracing::warn!(
                "{name}: is now {}, which is read on; if it was rotated again since, name those files too",
                path.display()
            );
        }
        Some(path)
    }

    pub fn set_successor(&mut self, successor: Successor) {
        if successor != self.successor {
            self.reconsider_open_line();
        }
        self.successor = successor;
    }

    /// A last line without a line end is read once the file is known to be finished, so it needs another look.
    fn reconsider_open_line(&mut self) {
        if self.has_open_line {
            self.drained = None;
            self.settled = false;
        }
    }

    /// Whether it may need the messages that the file before it left unfinished.
    pub fn is_at_opening(&self) -> bool {
        self.position.read.offset == 0 || matches!(self.position.unfinished, Some((0, _)))
    }

    /// Hands the unfinished messages to the next file, once the writer has begun that.
    pub fn lend_to(&mut self, next: &mut Self, request: &Request) {
        let is_begun = |content: &mut Content| content.metadata().is_ok_and(|metadata| metadata.len() > 0);
        if !self.has_lent && next.decoder.is_none() && next.content().is_ok_and(is_begun) {
            next.borrowed = self.decoder(request).ok().and_then(LineDecoder::hand_on);
            self.has_lent = next.borrowed.is_some();
        }
    }

    pub fn end_loan(&mut self) {
        if std::mem::take(&mut self.has_lent) {
            self.position.unfinished = None;
        }
    }

    pub fn stop(&mut self, resumes: bool, request: &Request, batches: &mut Vec<Batch>) {
        let is_waiting = self.position.unfinished.is_some() && !self.has_lent;
        if !self.has_open_line && !is_waiting {
            return;
        }
        if resumes {
            let Position { name, line, unfinished, .. } = &self.position;
            let line = unfinished.map_or(*line, |(_, line)| line);
            tracing::warn!(
                "{name}:{line}: the last record has no end yet, so it is not read; the next start reads on from it"
            );
            return;
        }
        self.successor = Successor::default();
        if let Err(error) = self.advance(request, true, batches) {
            self.fault(&error);
        }
    }

    pub fn move_to(&mut self, heir: &Found, content: Content, read: Mark) {
        (self.position.id, self.position.rotated, self.position.read) = (heir.id, heir.rotated, read);
        self.position.unfinished = self.position.unfinished.filter(|&(offset, _)| offset <= read.offset);
        (self.path, self.content) = (Some(heir.path.clone()), Some(content));
        (self.drained, self.settled, self.misses, self.position.complete) = (None, false, 0, false);
    }

    /// Closes the file if it is idle. Says whether it is still to be followed.
    pub fn tidy(&mut self, request: &Request, batches: &mut Vec<Batch>) -> bool {
        if self.is_lost() {
            if self.is_newly_lost() {
                return true;
            }
            if self.has_open_line || (self.drained.is_none() && !self.position.rotated) {
                let Position { name, line, .. } = &self.position;
                tracing::warn!(
                    "{name}: was truncated or removed, and no copy was found; any lines from {line} on were not read"
                );
            }
            batches.extend(self.decoder.as_mut().map(LineDecoder::finish).filter(has_news));
            return false;
        }
        let stamp =
            self.content.as_ref().and_then(|content| content.metadata().ok()).map(|metadata| Stamp::of(&metadata));
        let Some(stamp) = stamp.filter(|&stamp| self.drained == Some(stamp)) else { return true };
        let patience = if self.is_deleted() { GRACE } else { IDLE };
        if now() - stamp.modified < patience {
            return true;
        }
        if (self.path.is_none() || self.position.rotated) && self.advance(request, true, batches).is_err() {
            return true;
        }
        self.content = None;
        self.path.is_some()
    }

    pub fn read(&mut self, request: &Request, batches: &mut Vec<Batch>) -> Progress {
        if self.is_lost() || self.position.complete || (self.content.is_none() && self.drained.is_some()) {
            return Progress::Idle;
        }
        match self.read_if_changed(request, batches) {
            Ok(progress) => {
                self.last_fault = None;
                progress
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Progress::Displaced,
            Err(error) => {
                self.fault(&error);
                Progress::Idle
            }
        }
    }

    fn fault(&mut self, error: &io::Error) {
        if self.last_fault.replace(error.kind()) != Some(error.kind()) {
            tracing::warn!("cannot read {} from line {}: {error}", self.position.name, self.position.line);
        }
    }

    fn content(&mut self) -> io::Result<&mut Content> {
        let content = match self.content.take() {
            Some(content) => content,
            None => Content::open(self.path.as_ref().ok_or(io::ErrorKind::NotFound)?, self.position.id)?,
        };
        Ok(self.content.insert(content))
    }

    fn read_if_changed(&mut self, request: &Request, batches: &mut Vec<Batch>) -> io::Result<Progress> {
        let (stamp, started) = (Stamp::of(&self.content()?.metadata()?), now());
        if self.settled && self.drained == Some(stamp) {
            return Ok(Progress::Idle);
        }
        let is_compressed = self.content()?.is_compressed();
        // A damaged archive is not unpacked again until it changes.
        (self.drained, self.settled) = (Some(stamp).filter(|_| is_compressed), is_compressed);
        let before = self.position.read.offset;
        let is_rotated = self.position.rotated || self.path.is_none();
        let quiet = started - stamp.modified;
        let is_final = is_rotated && quiet > if self.successor.has_text { GRACE } else { IDLE };
        let progress = self.advance(request, is_compressed || is_final, batches)?;
        if self.has_open_line && is_rotated && quiet > GRACE {
            let Position { name, line, .. } = &self.position;
            tracing::warn!("{name}:{line}: has no line end; it is read once the next file begins, or after 5 minutes");
        }
        self.drained = matches!(progress, Progress::Idle | Progress::CaughtUp).then_some(stamp);
        self.settled = quiet > GRACE;
        if self.position.read.offset != before || is_compressed {
            self.position.modified = stamp.modified;
        }
        self.position.complete = is_compressed && self.drained.is_some();
        let is_old = quiet > IDLE && self.position.read.offset == stamp.length;
        if self.position.complete || (is_old && self.drained.is_some() && self.path.is_some()) {
            self.content = None;
        }
        Ok(progress)
    }
}

fn has_news(batch: &Batch) -> bool {
    !batch.lines.is_empty() || !batch.rejected.is_empty()
}
