//! Reads the new lines of a followed file.

use std::io;

use hypermon_specs::{Batch, Format, Rejected};
use serde::de::IgnoredAny;

use super::{Follower, Progress, has_news};
use crate::error::too_long;
use crate::tail::checkpoint::Position;
use crate::tail::identity::SPAN;
use crate::tail::mark::Mark;
use crate::window::count_line_ends;
use crate::{LineDecoder, MAX_RECORD_BYTES, Request};

const READ_BYTES: usize = 256 << 10;
/// How much of a file's start shows its format and header.
const HEAD_BYTES: u64 = 64 << 10;

impl Follower {
    /// Decodes the next whole lines. If the file `is_final`, its last line needs no line end.
    pub(super) fn advance(
        &mut self,
        request: &Request,
        is_final: bool,
        batches: &mut Vec<Batch>,
    ) -> io::Result<Progress> {
        let Position { read, line, skipping, .. } = self.position;
        // One read takes the new bytes and those before them, so that no truncation can come between the two.
        let overlap = read.offset.min(SPAN as u64) as usize;
        // A merge by time holds the first lines of every file at once.
        let mut wanted = if self.decoder.is_none() { HEAD_BYTES as usize } else { READ_BYTES };
        let content = self.content()?;
        let head = content.read(0, SPAN)?;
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
                let whole_lines = memchr::memrchr(b'\n', new).map_or(0, |end| end + 1);
                to_decode = if ends || is_whole_object(&new[whole_lines..], request) { new.len() } else { whole_lines };
                to_decode
            }
        };
        let line_ends = count_line_ends(&new[..length]);
        if to_decode > 0 || (ends && self.position.unfinished.is_some()) {
            let modified = self.content()?.metadata()?.modified().ok();
            let goes_on = self.successor.is_at_opening;
            let decoder = self.decoder(request)?;
            decoder.set_modified(modified);
            batches.extend(Some(decoder.push_counted(&new[..to_decode], line, line_ends)).filter(has_news));
            if ends && !(goes_on && decoder.has_split_message()) {
                batches.extend(Some(decoder.finish()).filter(has_news));
            }
            let is_waiting = decoder.is_waiting() || self.has_lent;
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
        self.has_open_line = at_end && !new[length..].trim_ascii().is_empty();
        self.position.line += line_ends as u64;
        Ok(match length {
            0 => Progress::Idle,
            _ if at_end && (to_decode > 0 || length == new.len()) => Progress::CaughtUp,
            _ => Progress::Behind,
        })
    }

    /// After a restart, the decoder reads the header and the unfinished lines again, and its records are dropped.
    pub(super) fn decoder(&mut self, request: &Request) -> io::Result<&mut LineDecoder> {
        if let Some(decoder) = self.decoder.take() {
            return Ok(self.decoder.insert(decoder));
        }
        let mut decoder = LineDecoder::new(request, &self.position.name).map_err(io::Error::other)?.among_siblings();
        let Position { read, line, unfinished, .. } = self.position;
        let (start, first_line) = unfinished.unwrap_or((read.offset, line));
        let head = self.content()?.read(0, start.min(HEAD_BYTES) as usize)?;
        decoder.push(&head[..memchr::memrchr(b'\n', &head).map_or(0, |end| end + 1)], 1);
        decoder.finish();
        decoder.inherit(self.borrowed.take().unwrap_or_default());
        decoder.push(&self.content()?.read(start, (read.offset - start) as usize)?, first_line);
        Ok(self.decoder.insert(decoder))
    }
}

/// A JSON object shows its own end, so it need not wait for a line end.
fn is_whole_object(line: &[u8], request: &Request) -> bool {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    matches!(request.0.format, None | Some(Format::Jsonl | Format::Otlp | Format::Docker))
        && matches!(line, [b'{', .., b'}'])
        && serde_json::from_slice::<IgnoredAny>(line).is_ok()
}
