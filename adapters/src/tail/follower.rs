//! Reads the new lines of one file.

use std::io;
use std::path::{Path, PathBuf};

use hypermon_specs::{Batch, Rejected};

use super::checkpoint::Position;
use super::content::Content;
use super::discovery::{Found, find_by_id};
use super::identity::{Mark, SECOND, SPAN, Stamp, is_deleted, now};
use crate::error::too_long;
use crate::window::count_line_ends;
use crate::{LineDecoder, MAX_RECORD_BYTES, Request};

const READ_BYTES: usize = 256 << 10;
/// How much of a file's start shows its format and header.
const HEAD_BYTES: u64 = 64 << 10;
/// A file that has not changed for this long is closed, and opened again when it changes.
const IDLE: i64 = 300 * SECOND;
/// A program may still write to a file that was deleted.
const IDLE_WHEN_DELETED: i64 = 2 * SECOND;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Idle,
    CaughtUp,
    Behind,
    /// The file is not where it was, or no longer holds what was read.
    Displaced,
}

pub(super) struct Follower {
    pub position: Position,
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

    pub fn restore(position: Position) -> Self {
        Self {
            position,
            path: None,
            content: None,
            decoder: None,
            drained: None,
            settled: false,
            misses: 0,
            last_fault: None,
        }
    }

    pub fn is_open(&self) -> bool {
        self.content.is_some()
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
        self.path = found.map(|found| found.path.clone());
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
            let folder = Path::new(&self.position.name).parent();
            let moved =
                || folder.filter(|_| self.drained.is_none()).and_then(|folder| find_by_id(folder, self.position.id));
            match self.path.clone().or_else(moved).map(|path| Content::open(&path, self.position.id)) {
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
            if self.drained.is_none() && !self.position.rotated {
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
        let patience = if self.is_deleted() { IDLE_WHEN_DELETED } else { IDLE };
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
        let progress = self.advance(request, is_compressed, batches)?;
        self.drained = matches!(progress, Progress::Idle | Progress::CaughtUp).then_some(stamp);
        self.settled = started - stamp.modified > 2 * SECOND;
        if self.position.read.offset != before || is_compressed {
            self.position.modified = stamp.modified;
        }
        self.position.complete = is_compressed && self.drained.is_some();
        let is_old = self.settled && started - stamp.modified > IDLE && self.position.read.offset == stamp.length;
        if self.position.complete || (is_old && self.drained.is_some() && self.path.is_some()) {
            self.content = None;
        }
        Ok(progress)
    }

    /// Decodes the next whole lines. If the file `is_final`, its last line needs no line end.
    fn advance(&mut self, request: &Request, is_final: bool, batches: &mut Vec<Batch>) -> io::Result<Progress> {
        let Position { read, line, skipping, .. } = self.position;
        // One read takes the new bytes and those before them, so that no truncation can come between the two.
        let overlap = read.offset.min(SPAN as u64) as usize;
        let content = self.content()?;
        let head = content.read(0, SPAN)?;
        let mut wanted = READ_BYTES;
        let bytes = loop {
            let bytes = content.read(read.offset - overlap as u64, overlap + wanted)?;
            if bytes.len() < overlap + wanted
                || skipping
                || wanted > MAX_RECORD_BYTES
                || bytes[overlap] == 0
                || bytes[overlap..].contains(&b'\n')
            {
                break bytes;
            }
            wanted = (wanted * 4).min(MAX_RECORD_BYTES + 1);
        };
        let head = if read.offset <= SPAN as u64 { &bytes } else { &head };
        if bytes.len() < overlap || Mark::new(read.offset, head, &bytes[..overlap]) != read {
            return Ok(Progress::Displaced);
        }
        let new = &bytes[overlap..];
        let at_end = new.len() < wanted;
        let ends = is_final && at_end;

        let mut to_decode = 0;
        let length = match memchr::memchr(b'\n', new) {
            // A writer that does not append leaves a hole where the truncated text was.
            _ if new.first() == Some(&0) => new.iter().take_while(|&&byte| byte == 0).count(),
            Some(end) if skipping => end + 1,
            None if skipping || !at_end => new.len(),
            _ => {
                to_decode = if ends { new.len() } else { memchr::memrchr(b'\n', new).map_or(0, |end| end + 1) };
                to_decode
            }
        };
        if to_decode > 0 || (ends && self.position.unfinished.is_some()) {
            let decoder = self.decoder(request)?;
            batches.extend(Some(decoder.push(&new[..to_decode], line)).filter(has_news));
            batches.extend(ends.then(|| decoder.finish()).filter(has_news));
            let is_waiting = decoder.is_waiting();
            self.position.unfinished = self.position.unfinished.or(Some((read.offset, line))).filter(|_| is_waiting);
        } else if length > 0 && new[0] != 0 {
            if !skipping {
                let mut batch = self.decoder(request)?.finish();
                batch.rejected.push(Rejected { line, reason: too_long() });
                batches.push(batch);
            }
            (self.position.skipping, self.position.unfinished) = (new[length - 1] != b'\n', None);
        }
        self.position.read = Mark::new(read.offset + length as u64, head, &bytes[..overlap + length]);
        self.position.line += count_line_ends(&new[..length]) as u64;
        Ok(match length {
            0 => Progress::Idle,
            _ if at_end && (to_decode > 0 || length == new.len()) => Progress::CaughtUp,
            _ => Progress::Behind,
        })
    }

    /// After a restart, the decoder reads the header and the unfinished lines again, and its records are dropped.
    fn decoder(&mut self, request: &Request) -> io::Result<&mut LineDecoder> {
        if let Some(decoder) = self.decoder.take() {
            return Ok(self.decoder.insert(decoder));
        }
        let mut decoder = LineDecoder::new(request, &self.position.name).map_err(io::Error::other)?;
        let Position { read, line, unfinished, .. } = self.position;
        let (start, first_line) = unfinished.unwrap_or((read.offset, line));
        let head = self.content()?.read(0, start.min(HEAD_BYTES) as usize)?;
        decoder.push(&head[..memchr::memrchr(b'\n', &head).map_or(0, |end| end + 1)], 1);
        decoder.finish();
        decoder.push(&self.content()?.read(start, (read.offset - start) as usize)?, first_line);
        Ok(self.decoder.insert(decoder))
    }
}

fn has_news(batch: &Batch) -> bool {
    !batch.lines.is_empty() || !batch.rejected.is_empty()
}
