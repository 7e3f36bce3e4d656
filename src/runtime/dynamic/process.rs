//! Surviving `fork` and `exit`, for neither of which the runtime is prepared.
//!
//! A fork copies its thread pools but not their threads. An exit destroys its C++ statics while
//! other threads may still be using them, so those threads are first brought out and kept out.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::api::call;
use super::library::Runtime;
use super::{RUNTIME, search};
use crate::error::{Result, error};

static GENERATION: AtomicU32 = AtomicU32::new(0);
static EXITING: AtomicBool = AtomicBool::new(false);
static THREADS_INSIDE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// The number of forks between the process that loaded the runtime and this one.
pub(super) fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

pub(super) fn is_exiting() -> bool {
    EXITING.load(SeqCst)
}

pub(super) fn watch_forks() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Relaxed);
            THREADS_INSIDE.store(0, SeqCst);
            super::cache::abandon();
        }
        // SAFETY: the handler only writes atomics, which a child may do straight after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// Does something with the runtime, which an exit waits for, unless the exit has already begun.
pub(super) fn unless_exiting<T>(work: impl FnOnce() -> T) -> Option<T> {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            IS_INSIDE.set(false);
            THREADS_INSIDE.fetch_sub(1, SeqCst);
        }
    }
    if IS_INSIDE.replace(true) {
        return Some(work());
    }
    THREADS_INSIDE.fetch_add(1, SeqCst);
    let _leave = Leave;
    (!is_exiting()).then(work)
}

/// Like [`unless_exiting`], for work whose caller expects a result.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match unless_exiting(work) {
        Some(result) if result.is_ok() || !is_exiting() => result,
        _ => {
            // The process should end before the caller sees an error that it might panic on. The
            // wait is finite, in case an exit handler joins this thread.
            thread::sleep(Duration::from_secs(1));
            Err(error!(RuntimeUnavailable, "the process is exiting"))
        }
    }
}

/// Puts the exit handler ahead of the destructors of all statics that the runtime has made so far.
///
/// Handlers run last to first, and the runtime makes statics on first use, so each new session and
/// each first run call this. A handler cannot be removed, so later calls are thinned out.
pub(super) fn watch_exit() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let calls = CALLS.fetch_add(1, Relaxed);
    // Windows ends the other threads before it runs a library's destructors.
    if cfg!(unix) && (calls < 4096 || calls.is_power_of_two()) {
        // SAFETY: the handler may run at any time, and any number of times.
        unsafe { libc::atexit(before_exit) };
    }
}

extern "C" fn before_exit() {
    let Some(runtime) = RUNTIME.get() else { return };
    if EXITING.swap(true, SeqCst) {
        return;
    }
    let api = runtime.api;
    // SAFETY: the options are live, and this call exists to stop the runs of other threads.
    let _ = unsafe { call!(api.RunOptionsSetTerminate(runtime.run_options)) };
    while THREADS_INSIDE.load(SeqCst) > usize::from(IS_INSIDE.get()) {
        thread::sleep(Duration::from_millis(1));
    }
    if generation() > 0 && search::numbers(&runtime.info.version) < vec![1, 23] {
        detach_environment(runtime);
    }
}

/// Keeps a forked child of ONNX Runtime 1.22 from hanging in `exit`.
///
/// There a static owns the environment, whose destructor waits for the threads that the fork lost.
/// Releasing the environment empties the static first, so a spare thread can do the waiting.
fn detach_environment(runtime: &'static Runtime) {
    let (sender, progress) = mpsc::channel();
    let _detached = thread::Builder::new().spawn(move || {
        let _ = sender.send(());
        // SAFETY: no thread is inside the runtime, and none enters it again.
        unsafe { (runtime.api.ReleaseEnv)(runtime.environment) };
    });
    let _started = progress.recv();
    let _finished = progress.recv_timeout(Duration::from_millis(250));
}
