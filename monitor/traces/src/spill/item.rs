//! What a pile holds. An item is a head of fixed size, so that a reader skips it quickly, and then a *body* of bytes.

use anyhow::{Result, bail};

use super::values::{put_word, take_bytes, take_slice, take_word};
use crate::store::Position;

/// `trace` numbers the traces of one pile from 0. The body is as a rule the item's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Item {
    Begin { trace: u32, id: u64 },
    Step { trace: u32, position: Position, interval: Option<u64> },
    End { trace: u32 },
    Pad { interval: u64 },
    StopClock { now: f64 },
    Sightings { values: u32, points: u64 },
}

const BEGIN: u8 = 0;
const STEP: u8 = 1;
/// Its interval follows the head.
const STEP_IN_INTERVAL: u8 = 2;
const END: u8 = 3;
const PAD: u8 = 4;
const STOP_CLOCK: u8 = 5;
const SIGHTINGS: u8 = 6;

/// A head is the length of the body, the kind of item, a small number and a large one.
const HEAD_BYTES: usize = 4 + 1 + 4 + 8;

impl Item {
    /// Returns whether the body was short enough for its length to be noted.
    #[inline(always)]
    pub fn put(self, put_body: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) -> bool {
        let (kind, small, large) = match self {
            Self::Begin { trace, id } => (BEGIN, trace, id),
            Self::Step { trace, position, interval: None } => (STEP, trace, position.0),
            Self::Step { trace, position, interval: Some(_) } => (STEP_IN_INTERVAL, trace, position.0),
            Self::End { trace } => (END, trace, 0),
            Self::Pad { interval } => (PAD, 0, interval),
            Self::StopClock { now } => (STOP_CLOCK, 0, now.to_bits()),
            Self::Sightings { values, points } => (SIGHTINGS, values, points),
        };
        let start = out.len();
        let mut head = [0; HEAD_BYTES];
        head[4] = kind;
        head[5..9].copy_from_slice(&small.to_le_bytes());
        head[9..].copy_from_slice(&large.to_le_bytes());
        out.extend_from_slice(&head);
        if let Self::Step { interval: Some(interval), .. } = self {
            put_word(interval, out);
        }
        put_body(out);
        let Ok(length) = u32::try_from(out.len() - start - HEAD_BYTES) else { return false };
        out[start..][..4].copy_from_slice(&length.to_le_bytes());
        true
    }

    /// Takes the first item and its body off `bytes`.
    #[inline(always)]
    pub fn take<'a>(bytes: &mut &'a [u8]) -> Result<(Self, &'a [u8])> {
        let length = u32::from_le_bytes(take_bytes(bytes)?);
        let [kind] = take_bytes(bytes)?;
        let small = u32::from_le_bytes(take_bytes(bytes)?);
        let large = take_word(bytes)?;
        let mut body = take_slice(bytes, length as usize)?;
        let item = match kind {
            BEGIN => Self::Begin { trace: small, id: large },
            STEP => Self::Step { trace: small, position: Position(large), interval: None },
            STEP_IN_INTERVAL => {
                Self::Step { trace: small, position: Position(large), interval: Some(take_word(&mut body)?) }
            }
            END => Self::End { trace: small },
            PAD => Self::Pad { interval: large },
            STOP_CLOCK => Self::StopClock { now: f64::from_bits(large) },
            SIGHTINGS => Self::Sightings { values: small, points: large },
            _ => bail!("a pile is damaged"),
        };
        Ok((item, body))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_back_as_they_were_put_and_a_cut_is_an_error() {
        let position = Position::new(3, 1 << 37);
        let items = [
            Item::Begin { trace: u32::MAX, id: u64::MAX },
            Item::Step { trace: 1, position, interval: None },
            Item::Step { trace: 2, position, interval: Some(0) },
            Item::End { trace: 3 },
            Item::Pad { interval: u64::MAX },
            Item::StopClock { now: -0.5 },
            Item::Sightings { values: 4, points: 5 },
        ];
        let mut written = Vec::new();
        for (length, item) in items.into_iter().enumerate() {
            assert!(item.put(|out| out.extend(vec![7; length]), &mut written));
        }
        let mut rest = &written[..];
        for (length, item) in items.into_iter().enumerate() {
            let before = rest;
            assert_eq!(Item::take(&mut rest).unwrap(), (item, &vec![7; length][..]));
            for cut in 0..before.len() - rest.len() {
                assert!(Item::take(&mut &before[..cut]).is_err());
            }
        }
        assert!(rest.is_empty());
    }
}
