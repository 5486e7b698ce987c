//! The fields that `redact` hides, by name.

use std::collections::HashSet;

/// How much of a secret a slot can hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    Plain,
    /// Text with a secret somewhere in it. What `capture` cuts from it is another matter.
    Contains,
    Secret,
}

/// The names that are redacted throughout the spec, each in its [`Secrets::plain_name`].
#[derive(Clone, Debug)]
pub struct Secrets {
    pub(crate) named: HashSet<String>,
    pub(crate) containers: HashSet<String>,
    /// What may stand before a field's name without making it another field.
    pub(crate) prefixes: Vec<String>,
}

impl Secrets {
    /// Whether a field could give a secret away, whether or not the spec reads it.
    pub fn cover(&self, field: &str) -> bool {
        self.exposure(field) != Exposure::Plain
    }

    /// The name that all ways of reading one field share.
    pub(crate) fn plain_name(&self, name: &str) -> String {
        let name = name.trim().to_lowercase();
        let name = self.prefixes.iter().fold(name.as_str(), |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        // A container's output goes by both names.
        if name == "log" { "message" } else { name }.to_owned()
    }

    pub(crate) fn exposure(&self, name: &str) -> Exposure {
        if ancestors(name).chain([name]).any(|name| self.named.contains(&self.plain_name(name))) {
            Exposure::Secret
        } else if self.containers.contains(&self.plain_name(name)) {
            Exposure::Contains
        } else {
            Exposure::Plain
        }
    }
}

/// `a` and `a.b`, for `a.b.c`.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('.').map(|(at, _)| &path[..at])
}
