//! Fast paths begin at sizes that a quick test never reaches, so tests shrink those sizes.

/// With the feature `release-thresholds`, the same tests run at the sizes that users get.
pub(crate) const ARE_TINY: bool = cfg!(test) && !cfg!(feature = "release-thresholds");
