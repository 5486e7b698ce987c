//! When to go without transparent huge pages, which the allocator asks for since they make large tables faster.

/// They take some 20 MB more, which a lower limit of memory cannot spare.
const LEAST_LIMIT: usize = 1 << 30;
/// A virtual machine may have given its free huge pages back to its host. Fetching them again doubles the time of a
/// short run, for which the small pages at hand would do.
const LEAST_INPUT_BYTES: u64 = 2 << 30;

pub(super) fn fit_within(limit: usize) -> bool {
    limit >= LEAST_LIMIT
}

pub(super) fn refuse_for_a_short_run(input_bytes: u64) {
    if input_bytes < LEAST_INPUT_BYTES {
        refuse();
    }
}

pub(super) fn refuse() {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::thread::disable_transparent_huge_pages(true) {
        tracing::debug!("huge pages stay on: {error}");
    }
}
