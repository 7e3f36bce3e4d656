//! Hearing Ctrl-C for an interpreter, whose own handler only takes a note that it reads later.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use crate::error::Result;

/// Whether an interrupt may have come that the interpreter has not been asked about.
static PENDING: AtomicBool = AtomicBool::new(false);

type Ask = fn() -> Result<()>;

thread_local! {
    static ASK: Cell<Option<Ask>> = const { Cell::new(None) };
}

pub(in crate::runtime) fn listen(ask: Ask) {
    #[cfg(unix)]
    handler::install();
    ASK.set(cfg!(unix).then_some(ask));
}

pub(super) fn is_heard_here() -> bool {
    ASK.get().is_some()
}

pub(super) fn is_pending() -> bool {
    PENDING.load(SeqCst)
}

/// Fails if this thread hears interrupts, and one has come that is to end its work.
pub(super) fn answer() -> Result<()> {
    match ASK.get() {
        // A caller may go on after a failed run, so the next one asks again.
        Some(ask) if is_pending() && PENDING.swap(false, SeqCst) => {
            ask().inspect_err(|_| PENDING.store(true, SeqCst))
        }
        _ => Ok(()),
    }
}

#[cfg(unix)]
mod handler {
    use std::ffi::{c_int, c_void};
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicUsize};
    use std::{mem, ptr};

    use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, SIGINT, sigaction, siginfo_t};

    type WithInfo = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

    const SLOTS: usize = 8;

    /// We have a handler for each one that we displace, and it passes the signal on to that one for
    /// good. So a library that saves ours, puts in its own, and later restores ours gets what it saved.
    static OURS: [WithInfo; SLOTS] = [
        on_interrupt::<0>,
        on_interrupt::<1>,
        on_interrupt::<2>,
        on_interrupt::<3>,
        on_interrupt::<4>,
        on_interrupt::<5>,
        on_interrupt::<6>,
        on_interrupt::<7>,
    ];
    static DISPLACED: [Displaced; SLOTS] = [const { Displaced::new() }; SLOTS];

    /// Puts a handler of ours in front of the present one, unless the signal is ignored or kills.
    pub(super) fn install() {
        // SAFETY: the action is plain data, and our handler does only what a handler may.
        unsafe {
            let mut action: sigaction = mem::zeroed();
            libc::sigaction(SIGINT, ptr::null(), &mut action);
            let (present, ours) = (action.sa_sigaction, OURS.map(|own| own as usize));
            if ours.contains(&present) || [SIG_DFL, SIG_IGN].contains(&present) {
                return;
            }
            let suits = |own: &Displaced| [0, present].contains(&own.address.load(SeqCst));
            let Some(slot) = DISPLACED.iter().position(suits) else { return };
            DISPLACED[slot].set(&action);
            (action.sa_sigaction, action.sa_flags) = (ours[slot], action.sa_flags | SA_SIGINFO);
            libc::sigaction(SIGINT, &action, ptr::null_mut());
        }
        // One may have come while we were not listening.
        super::PENDING.store(true, SeqCst);
    }

    extern "C" fn on_interrupt<const SLOT: usize>(
        signal: c_int,
        info: *mut siginfo_t,
        context: *mut c_void,
    ) {
        let displaced = &DISPLACED[SLOT];
        if displaced.is_running.swap(true, SeqCst) {
            // It has put itself in front of ours again, and passes the signal back.
            DISPLACED[0].call(signal, info, context);
        } else {
            displaced.call(signal, info, context);
            displaced.is_running.store(false, SeqCst);
        }
        super::PENDING.store(true, SeqCst);
    }

    struct Displaced {
        address: AtomicUsize,
        takes_info: AtomicBool,
        is_running: AtomicBool,
    }

    impl Displaced {
        const fn new() -> Self {
            Self {
                address: AtomicUsize::new(0),
                takes_info: AtomicBool::new(false),
                is_running: AtomicBool::new(false),
            }
        }

        fn set(&self, action: &sigaction) {
            self.takes_info.store(action.sa_flags & SA_SIGINFO != 0, SeqCst);
            self.address.store(action.sa_sigaction, SeqCst);
        }

        fn call(&self, signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
            let address = self.address.load(SeqCst);
            // SAFETY: it was set to a handler of this type before ours was installed.
            unsafe {
                if self.takes_info.load(SeqCst) {
                    mem::transmute::<usize, WithInfo>(address)(signal, info, context);
                } else {
                    mem::transmute::<usize, extern "C" fn(c_int)>(address)(signal);
                }
            }
        }
    }
}
