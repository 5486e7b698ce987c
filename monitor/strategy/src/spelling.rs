//! Offering the names that could have been meant.

/// The most names that a message lists.
const LISTED: usize = 12;

/// The first few names, joined by commas.
pub(crate) fn listed(names: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut names: Vec<String> = names.into_iter().take(LISTED + 1).map(Into::into).collect();
    if let Some(surplus) = names.get_mut(LISTED) {
        *surplus = "...".to_owned();
    }
    names.join(", ")
}
