//! Cuts piles into blocks of traces, and says which blocks must be in memory together.

/// Of a pile's traces, those whose number leaves `slice` when divided by `slices`.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub pile: usize,
    pub slice: u64,
    pub slices: u64,
}

pub(super) type Block = Vec<Part>;

/// A pile, and the bytes that its traces are expected to take.
pub(super) type Weighed = (usize, f64);

/// Blocks that each weigh at most `most`, as far as a pile's traces weigh alike.
pub(super) fn cut(piles: &[Weighed], most: f64) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut filled = f64::INFINITY;
    for &(pile, weight) in piles {
        let slices = (weight / most).ceil().max(1.0) as u64;
        let share = weight / slices as f64;
        for slice in 0..slices {
            if filled + share > most {
                blocks.push(Block::new());
                filled = 0.0;
            }
            filled += share;
            blocks.last_mut().expect("one was just added").push(Part { pile, slice, slices });
        }
    }
    blocks
}

/// How many of the first piles fit in `most` together, and at least one.
pub(super) fn fitting(piles: &[Weighed], most: f64) -> usize {
    let mut filled = 0.0;
    let fits = |(_, weight): &&Weighed| {
        filled += weight;
        filled <= most
    };
    piles.iter().take_while(fits).count().max(1)
}

/// Moves to the next choice of rising places below `count`, and says whether there was one.
pub(super) fn next_choice(choice: &mut [usize], count: usize) -> bool {
    let size = choice.len();
    let Some(place) = (0..size).rfind(|&place| choice[place] + size - place < count) else { return false };
    choice[place] += 1;
    for later in place + 1..size {
        choice[later] = choice[later - 1] + 1;
    }
    true
}
