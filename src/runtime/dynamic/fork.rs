//! Surviving `fork`, which copies the runtime's thread pools but not their threads.

use std::sync::atomic::{AtomicU32, Ordering};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// The number of forks between the process that loaded the runtime and this one.
pub(super) fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

/// Starts counting forks.
pub(super) fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Ordering::Relaxed);
            super::cache::abandon();
        }
        // SAFETY: the handler only writes atomics, which a child may do straight after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}
