//! How many of each thing a test tells apart, which bounds its memory.

pub const MOST_CLASSES: u16 = 256;
pub const MOST_STRATA: u16 = 512;
pub const MOST_GROUPS: usize = 2048;
pub const MOST_TEXTS: u16 = 47;
pub const MOST_COMPARISONS: usize = 2048;
/// Under `within`, this many classes are also compared two by two: two can be too far apart while each is near the rest.
pub const MOST_PAIRED: u16 = 8;
