//! The order of a diagram's bits, which decides its size.

/// Operations recurse once per bit, so this bounds the stack.
pub(crate) const MAX_BITS: usize = 4096;

/// A variable with the codes from 0 up to its size.
pub(crate) type FieldId = usize;

/// A code for each field.
pub(crate) type Point = Vec<u32>;

/// The copy of a state's field that holds its code after a step.
pub(crate) fn next(field: FieldId) -> FieldId {
    field + 1
}

/// Fields in the order in which they are added.
#[derive(Default)]
pub(crate) struct Layout {
    pub(super) sizes: Vec<usize>,
    /// Each field's bits, the most significant first.
    pub(super) levels: Vec<Vec<u32>>,
    /// Each bit's field, and its weight there.
    pub(super) bits: Vec<(FieldId, u32)>,
}

impl Layout {
    /// Adds a field of a state, interleaved with its [`next`] copy.
    pub fn state_field(&mut self, size: usize) -> FieldId {
        self.add(size, 2)
    }

    /// Adds a field that describes a step.
    pub fn step_field(&mut self, size: usize) -> FieldId {
        self.add(size, 1)
    }

    pub fn bit_count(&self) -> usize {
        self.bits.len()
    }

    fn add(&mut self, size: usize, copies: usize) -> FieldId {
        let first = self.sizes.len();
        self.sizes.resize(first + copies, size);
        self.levels.resize(first + copies, Vec::new());
        for place in (0..size.next_power_of_two().ilog2()).rev() {
            for field in first..first + copies {
                self.levels[field].push(self.bits.len() as u32);
                self.bits.push((field, 1 << place));
            }
        }
        first
    }
}
