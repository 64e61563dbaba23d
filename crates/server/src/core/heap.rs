//! Has glibc's allocator return memory that it would otherwise keep. Elsewhere these do nothing.

#![cfg_attr(
    all(target_os = "linux", target_env = "gnu"),
    expect(unsafe_code, reason = "these calls take only numbers and their own lock, and have no safe wrapper")
)]

/// Once glibc has freed one attachment, it keeps room for several on every thread: 280 MB after eight screenshots.
pub fn give_back_large_buffers() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 4 << 20), (libc::M_TRIM_THRESHOLD, 8 << 20)] {
        unsafe { libc::mallopt(setting, bytes) };
    }
}

/// Returns the free pages that lie between those in use.
pub(crate) fn give_back_gaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
