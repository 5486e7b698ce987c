//! Many short lists in one allocation.

const BATCH: usize = 512;

/// Lists numbered from 0.
#[derive(Clone, Debug)]
pub(crate) struct Rows<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Rows<T> {
    /// The most items in all rows together.
    pub const CAPACITY: usize = u32::MAX as usize;

    pub fn with_capacity(rows: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        Self { starts, items: Vec::with_capacity(items) }
    }

    /// Sorts items into `rows` rows, keeping their order. `pairs` is called twice.
    pub fn grouping<I: Iterator<Item = (u32, T)>>(rows: usize, pairs: impl Fn() -> I) -> Self
    where
        T: Copy + Default,
    {
        let mut starts = vec![0u32; rows + 2];
        pairs().for_each(|(row, _)| starts[row as usize + 2] += 1);
        for row in 2..starts.len() {
            starts[row] += starts[row - 1];
        }
        let mut items = vec![T::default(); starts[rows + 1] as usize];
        // Finding many places before filling any lets their cache misses overlap.
        let mut batch = Vec::with_capacity(BATCH.min(items.len()));
        let mut place = |batch: &mut Vec<(u32, T)>| {
            for (row, _) in batch.iter_mut() {
                let next = &mut starts[*row as usize + 1];
                // From here on, the pair holds its place in `items`.
                *row = *next;
                *next += 1;
            }
            for (at, item) in batch.drain(..) {
                items[at as usize] = item;
            }
        };
        pairs().for_each(|pair| {
            batch.push(pair);
            if batch.len() == BATCH {
                place(&mut batch);
            }
        });
        place(&mut batch);
        starts.pop();
        Self { starts, items }
    }

    #[inline]
    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.starts.push(self.items.len() as u32);
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[T] {
        &self.items[self.starts[row as usize] as usize..self.starts[row as usize + 1] as usize]
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        self.starts.windows(2).map(|ends| &self.items[ends[0] as usize..ends[1] as usize])
    }

    /// All rows, end to end.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    pub fn bytes(&self) -> usize {
        4 * self.starts.len() + size_of::<T>() * self.items.len()
    }
}
