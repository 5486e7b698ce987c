//! Where an event was read, in 8 bytes.

const LINE_BITS: u32 = 38;
const LINE_MASK: u64 = (1 << LINE_BITS) - 1;

/// The number of a source, and a line in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Position(pub u64);

impl Position {
    #[inline(always)]
    pub fn new(source: usize, line: u64) -> Self {
        Self((source as u64) << LINE_BITS | line & LINE_MASK)
    }

    #[inline]
    pub fn source(self) -> usize {
        (self.0 >> LINE_BITS) as usize
    }

    #[inline]
    pub fn line(self) -> u64 {
        self.0 & LINE_MASK
    }
}
