//! Tells whether a file still holds what was read from it.

use std::io;

use serde::{Deserialize, Serialize};

use super::content::Content;
use super::identity::SPAN;

/// An offset, with checksums of the file's first line, its first bytes and the bytes just before the offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub offset: u64,
    first_line: u32,
    head: u32,
    tail: u32,
}

impl Mark {
    /// `None` if the file is shorter.
    pub fn at(content: &mut Content, offset: u64) -> io::Result<Option<Self>> {
        let span = offset.min(SPAN as u64) as usize;
        let (head, tail) = (content.read(0, span)?, content.read(offset - span as u64, span)?);
        Ok((tail.len() == span).then(|| Self::new(offset, &head, &tail)))
    }

    /// Takes the start of the file, and bytes that end at the offset.
    pub fn new(offset: u64, head: &[u8], before: &[u8]) -> Self {
        let head = &head[..head.len().min(offset.min(SPAN as u64) as usize)];
        let tail = &before[before.len().saturating_sub(SPAN)..];
        Self { offset, first_line: first_line(head), head: checksum(head), tail: checksum(tail) }
    }

    pub fn holds_in(&self, content: &mut Content) -> io::Result<bool> {
        // The head alone rules most files out, which saves decompressing them.
        let head = content.read(0, self.offset.min(SPAN as u64) as usize)?;
        Ok(checksum(&head) == self.head && Self::at(content, self.offset)? == Some(*self))
    }

    /// Whether this looks like a copy that was taken before the offset was reached.
    pub fn is_past_the_end_of(&self, content: &mut Content) -> io::Result<bool> {
        let head = content.read(0, SPAN)?;
        let begins_alike =
            if head.len() == SPAN { checksum(&head) == self.head } else { first_line(&head) == self.first_line };
        Ok(begins_alike && Self::at(content, self.offset)?.is_none())
    }
}

fn first_line(head: &[u8]) -> u32 {
    checksum(head.split(|&byte| byte == b'\n').next().unwrap_or_default())
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}
