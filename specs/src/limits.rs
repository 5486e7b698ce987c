//! The bounds on a spec. They keep compiling quick and every recursive pass within a small stack.

/// The bytes of a spec, with the files that it uses.
pub(crate) const MAX_BYTES: usize = 1 << 20;
/// The `use` lines followed for one spec.
pub(crate) const MAX_USES: usize = 64;
/// Brackets within brackets.
pub(crate) const MAX_BRACKETS: usize = 100;
/// Operators within operators, once definitions are expanded. A chain of `&` or `|` counts once.
pub(crate) const MAX_DEPTH: usize = 200;
/// The operators and operands of a spec, once definitions are expanded and scopes have their inherited lines.
pub(crate) const MAX_NODES: usize = 200_000;
/// The bytes of a name.
pub(crate) const MAX_NAME: usize = 1000;
/// The distinct regular expressions of a spec.
pub(crate) const MAX_PATTERNS: usize = 1000;
/// Groups and repetitions within one another, in a regular expression.
pub(crate) const MAX_PATTERN_DEPTH: u32 = 50;
/// All regular expressions of a spec together, compiled.
pub(crate) const MAX_PATTERN_BYTES: usize = 100 << 20;
