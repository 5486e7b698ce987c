//! What a sample of records says about a file, for someone who has yet to write a spec.

mod profile;
mod starter;
mod summary;

pub use profile::Profile;
pub use starter::starter;
pub use summary::summary;

/// A field's name as a spec must spell it.
fn spelled(name: &str) -> String {
    const NEED_QUOTES: [&str; 14] =
        ["null", "true", "false", "if", "not", "next", "always", "eventually", "X", "WX", "F", "G", "p", "q"];
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let first = name.split('.').next().unwrap_or_default();
    if name.split('.').all(is_word) && !NEED_QUOTES.contains(&first) { name.into() } else { format!("[{name:?}]") }
}
