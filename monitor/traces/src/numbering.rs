//! Numbers distinct tuples of codes in order of first sight, a batch at a time.

use crate::directory::Directory;

pub struct Numbering {
    width: usize,
    directory: Directory,
    /// Tuple after tuple.
    codes: Vec<u64>,
}

impl Numbering {
    /// For tuples of `width` codes, which is not 0.
    pub fn new(width: usize) -> Self {
        Self { width, directory: Directory::default(), codes: Vec::new() }
    }

    /// The number of each of the tuples in `codes`.
    pub fn numbers(&mut self, codes: &[u64]) -> Vec<u32> {
        let tuples = codes.chunks_exact(self.width);
        let mut numbers = self.directory.guess(tuples.clone().map(Codes));
        for (tuple, number) in tuples.zip(&mut numbers) {
            if !self.has(*number, tuple) {
                *number = self.find_or_add(tuple);
            }
        }
        numbers
    }

    #[inline(always)]
    fn has(&self, number: u32, tuple: &[u64]) -> bool {
        let known = self.codes.get(number as usize * self.width..).filter(|known| !known.is_empty());
        known.is_some_and(|known| tuple.iter().zip(known).all(|(own, other)| own == other))
    }

    #[inline(never)]
    fn find_or_add(&mut self, tuple: &[u64]) -> u32 {
        if let Some(known) = self.directory.find(Codes(tuple), |number| self.has(number, tuple)) {
            return known;
        }
        let number = (self.codes.len() / self.width) as u32;
        self.directory.add(Codes(tuple), number);
        self.codes.extend_from_slice(tuple);
        number
    }

    pub fn bytes(&self) -> usize {
        self.directory.bytes() + size_of_val(&self.codes[..])
    }
}

/// Hashes word by word, which is quicker than as bytes.
struct Codes<'a>(&'a [u64]);

impl std::hash::Hash for Codes<'_> {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        for &code in self.0 {
            state.write_u64(code);
        }
    }
}
