//! Ending a run early: at its time limit, when it is cancelled, or on Ctrl-C.
//!
//! The runtime looks at a flag in a run's options between nodes, and only another thread can raise
//! it. One thread does so for all runs. It looks at them in ticks, so that a short run pays for no
//! system call, and it sleeps while there are none.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use ort::sys::OrtRunOptions;

use super::api::{Api, Owned, call, get};
use super::library::Runtime;
use super::{interrupt, process};
use crate::error::{Result, ensure, error};
use crate::runtime::{Cancellation, Limits};

pub(super) const TICK: Duration = Duration::from_millis(5);

/// Calls `run` with options that stop it when its limits or an interrupt say so.
pub(super) fn stoppable<T>(
    runtime: &Runtime,
    limits: &Limits,
    mut run: impl FnMut(*const OrtRunOptions) -> Result<T>,
) -> Result<T> {
    let is_limited = limits.time.is_some() || limits.cancellation.is_some();
    let hears_interrupts = interrupt::is_heard_here();
    if !is_limited && !hears_interrupts {
        return run(runtime.run_options);
    }
    loop {
        go_on(limits)?;
        let watch = match Watchdog::get().watch(runtime.api, limits, hears_interrupts) {
            // Nobody asked for a thread, so a process that can have no more goes on without.
            Err(_) if !is_limited => return run(runtime.run_options),
            watch => watch?,
        };
        let result = run(watch.options);
        let was_stopped = watch.end();
        if result.is_ok() || !was_stopped || process::is_exiting() {
            return result;
        }
        // The next round tells why. If it was an interrupt that means nothing, the run starts anew.
    }
}

/// Fails if this thread is to give up its run.
pub(super) fn go_on(limits: &Limits) -> Result<()> {
    interrupt::answer()?;
    check(limits)
}

fn check(limits: &Limits) -> Result<()> {
    let is_cancelled = limits.cancellation.as_ref().is_some_and(Cancellation::is_cancelled);
    ensure!(!is_cancelled, Cancelled, "the run was cancelled");
    if let Some((start, limit)) = limits.time {
        ensure!(start.elapsed() < limit, TimedOut, "the run exceeded its time limit of {limit:?}");
    }
    Ok(())
}

struct Watchdog {
    generation: u32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    thread: Option<Thread>,
    runs: Vec<Run>,
    /// Options whose flag was never raised.
    spare: Vec<Owned<OrtRunOptions>>,
}

// SAFETY: a run's options belong to no thread.
unsafe impl Send for State {}

struct Run {
    options: Owned<OrtRunOptions>,
    limits: Limits,
    hears_interrupts: bool,
    is_stopped: bool,
}

/// A run that is being watched. Its options live until it ends.
struct Watch {
    watchdog: &'static Watchdog,
    options: *const OrtRunOptions,
}

impl Watchdog {
    /// A forked child gets a new one, since it has lost the thread, which may have held the lock.
    fn get() -> &'static Self {
        static CURRENT: AtomicPtr<Watchdog> = AtomicPtr::new(ptr::null_mut());
        loop {
            let (current, generation) = (CURRENT.load(Ordering::Acquire), process::generation());
            // SAFETY: a watchdog is never freed.
            match unsafe { current.as_ref() } {
                Some(watchdog) if watchdog.generation == generation => return watchdog,
                _ => {
                    // A thread that loses this race leaks an empty one.
                    let new = Box::into_raw(Box::new(Self { generation, state: Mutex::default() }));
                    let _ =
                        CURRENT.compare_exchange(current, new, Ordering::AcqRel, Ordering::Acquire);
                }
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn watch(&'static self, api: Api, limits: &Limits, hears_interrupts: bool) -> Result<Watch> {
        let mut state = self.lock();
        match &state.thread {
            Some(thread) => thread.unpark(),
            None => {
                let builder = thread::Builder::new().name("onnxarray-watch".into());
                let spawned = (builder.spawn(move || self.patrol(api))).map_err(|cause| {
                    error!(Runtime, "cannot watch the run: {cause}").caused_by(cause)
                })?;
                state.thread = Some(spawned.thread().clone());
            }
        }
        let options = match state.spare.pop() {
            Some(options) => options,
            // SAFETY: the options are a new object.
            None => unsafe { Owned::new(get!(api.CreateRunOptions())?, api.ReleaseRunOptions) },
        };
        let watch = Watch { watchdog: self, options: options.pointer() };
        state.runs.push(Run {
            options,
            limits: limits.clone(),
            hears_interrupts,
            is_stopped: false,
        });
        Ok(watch)
    }

    fn patrol(&self, api: Api) {
        loop {
            thread::sleep(TICK);
            let mut state = self.lock();
            for run in state.runs.iter_mut().filter(|run| run.is_due()) {
                // SAFETY: the options are live, and this call exists to stop another thread's run.
                // An exit waits for that run, which needs the lock to end.
                let _ = unsafe { call!(api.RunOptionsSetTerminate(run.options.pointer())) };
                run.is_stopped = true;
            }
            if state.runs.is_empty() {
                drop(state);
                thread::park();
            }
        }
    }
}

impl Run {
    fn is_due(&self) -> bool {
        let is_interrupted = self.hears_interrupts && interrupt::is_pending();
        !self.is_stopped
            && (is_interrupted || process::is_exiting() || check(&self.limits).is_err())
    }
}

impl Watch {
    /// Tells whether the run was told to stop.
    fn end(self) -> bool {
        let mut state = self.watchdog.lock();
        let position =
            state.runs.iter().position(|run| ptr::eq(run.options.pointer(), self.options));
        let run = state.runs.swap_remove(position.expect("a run is listed until it ends"));
        if !run.is_stopped {
            state.spare.push(run.options);
        }
        run.is_stopped
    }
}
