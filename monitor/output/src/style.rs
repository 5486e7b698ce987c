//! How text is laid out for a terminal.

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub colour: bool,
    /// The columns to stay within.
    pub width: usize,
}
