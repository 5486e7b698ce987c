//! Checksummed frames, and telling a torn write from damage.

use std::io::{self, IoSlice, Read, Write};

/// The payload's length and checksum, and a checksum of those two.
const HEADER_BYTES: usize = 16;
/// What a disk writes whole or not at all.
const SECTOR_BYTES: usize = 512;

/// Its payload is the parts, one after another. Returns the bytes that the frame takes.
pub(super) fn write(out: &mut impl Write, parts: &[&[u8]]) -> io::Result<u64> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let mut checksum = crc32fast::Hasher::new();
    parts.iter().for_each(|part| checksum.update(part));
    let mut header = (length as u64).to_le_bytes().to_vec();
    header.extend(checksum.finalize().to_le_bytes());
    header.extend(crc32fast::hash(&header).to_le_bytes());
    // One call for all the parts costs the file system far less than one for each.
    let mut slices: Vec<IoSlice<'_>> =
        [&header[..]].into_iter().chain(parts.iter().copied()).map(IoSlice::new).collect();
    let mut unwritten = &mut slices[..];
    while !unwritten.is_empty() {
        match out.write_vectored(unwritten) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(count) => IoSlice::advance_slices(&mut unwritten, count),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok((HEADER_BYTES + length) as u64)
}

pub(super) enum Frame {
    Whole(Vec<u8>),
    /// The file ends here, or with a write that never finished.
    End,
    Damaged,
}

pub(super) struct Frames<R> {
    pub input: R,
    /// Where the whole frames so far end.
    pub offset: u64,
    pub file_length: u64,
}

impl<R: Read> Frames<R> {
    pub fn next(&mut self) -> io::Result<Frame> {
        let Some(room) = (self.file_length - self.offset).checked_sub(HEADER_BYTES as u64) else {
            return Ok(Frame::End);
        };
        let mut header = [0; HEADER_BYTES];
        self.input.read_exact(&mut header)?;
        let Some((length, checksum)) = parse(&header) else {
            let mut rest = header.to_vec();
            self.input.read_to_end(&mut rest)?;
            let is_last = !rest.windows(HEADER_BYTES).any(|later| parse(later).is_some());
            let unwritten = blank_sectors(&rest, self.offset).any(|start| start < HEADER_BYTES);
            return Ok(if is_last && unwritten { Frame::End } else { Frame::Damaged });
        };
        if length > room {
            return Ok(Frame::End);
        }
        let mut payload = vec![0; length as usize];
        self.input.read_exact(&mut payload)?;
        let start = self.offset + HEADER_BYTES as u64;
        if crc32fast::hash(&payload) != checksum {
            let torn = length == room && blank_sectors(&payload, start).next().is_some();
            return Ok(if torn { Frame::End } else { Frame::Damaged });
        }
        self.offset = start + length;
        Ok(Frame::Whole(payload))
    }
}

fn parse(header: &[u8]) -> Option<(u64, u32)> {
    let (fields, own_checksum) = header.split_last_chunk()?;
    let (length, checksum) = (u64::from_le_bytes(*fields.first_chunk()?), u32::from_le_bytes(*fields.last_chunk()?));
    (crc32fast::hash(fields) == u32::from_le_bytes(*own_checksum)).then_some((length, checksum))
}

/// Where in `bytes`, which lie at `offset`, a sector holds only zeros: what a power cut leaves of an unfinished write.
fn blank_sectors(bytes: &[u8], offset: u64) -> impl Iterator<Item = usize> {
    let (first, rest) = bytes.split_at((SECTOR_BYTES - offset as usize % SECTOR_BYTES).min(bytes.len()));
    let later = rest.chunks(SECTOR_BYTES).zip((first.len()..).step_by(SECTOR_BYTES));
    [(first, 0)].into_iter().chain(later).filter(|(sector, _)| sector.iter().all(|&byte| byte == 0)).map(|(_, at)| at)
}
