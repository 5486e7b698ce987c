//! Fast paths begin at sizes that a quick test never reaches, so tests shrink those sizes.

/// With the feature `release-thresholds`, the same tests run at the sizes that users get.
pub(crate) const ARE_TINY: bool = cfg!(test) && !cfg!(feature = "release-thresholds");

/// How many events are taken together. They are few enough that what they touch stays in the cache.
pub(crate) const BATCH: usize = if ARE_TINY { 3 } else { 256 };
