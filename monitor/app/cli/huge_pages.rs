//! Turns this process's transparent huge pages on and off. The allocator asks for them wherever they are allowed.

/// Returns whether they were on. Where the system refuses, only speed and memory differ.
#[cfg(target_os = "linux")]
pub(super) fn turn(on: bool) -> bool {
    let were_off = rustix::thread::transparent_huge_pages_are_disabled().unwrap_or(true);
    _ = rustix::thread::disable_transparent_huge_pages(!on);
    !were_off
}

#[cfg(not(target_os = "linux"))]
pub(super) fn turn(_on: bool) -> bool {
    false
}
