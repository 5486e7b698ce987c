//! The length that the file had at its last commit, kept at its start. It tells a file that was cut from a torn write.
//!
//! It is written after the commit's sync, and reaches the disk with the next. So it may lag, but never runs ahead.

pub(super) const BYTES: usize = 12;

pub(super) fn encode(length: u64) -> Vec<u8> {
    let length = length.to_le_bytes();
    [&length[..], &crc32fast::hash(&length).to_le_bytes()].concat()
}

pub(super) fn decode(bytes: &[u8]) -> Option<u64> {
    let length = u64::from_le_bytes(*bytes.first_chunk()?);
    (encode(length) == bytes).then_some(length)
}
