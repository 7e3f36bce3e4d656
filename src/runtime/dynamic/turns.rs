//! Calls of one session that may not overlap.

use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::stop::{TICK, go_on};
use crate::error::Result;
use crate::runtime::Limits;

/// A lock whose waiters can be stopped as a run can.
#[derive(Default)]
pub(super) struct Turns {
    is_taken: Mutex<bool>,
    ended: Condvar,
}

pub(super) struct Turn<'a>(&'a Turns);

impl Turns {
    pub(super) fn take(&self, limits: &Limits) -> Result<Turn<'_>> {
        while !self.take_within_tick() {
            go_on(limits)?;
        }
        Ok(Turn(self))
    }

    fn take_within_tick(&self) -> bool {
        let waited = self.ended.wait_timeout_while(self.lock(), TICK, |is_taken| *is_taken);
        !mem::replace(&mut waited.unwrap_or_else(PoisonError::into_inner).0, true)
    }

    fn lock(&self) -> MutexGuard<'_, bool> {
        self.is_taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.lock() = false;
        self.0.ended.notify_one();
    }
}

#[test]
fn the_wait_for_a_turn_ends_with_the_limits_of_its_run() {
    use std::time::Instant;

    use crate::{Cancellation, ErrorKind};

    let (turns, cancellation) = (Turns::default(), Cancellation::new());
    cancellation.cancel();
    let cancelled = Limits { time: None, cancellation: Some(cancellation) };
    let brief = Limits { time: Some((Instant::now(), TICK * 2)), cancellation: None };
    let failure = |limits| turns.take(limits).err().map(|error| error.kind());

    let first = turns.take(&Limits::default()).unwrap();
    assert_eq!(failure(&brief), Some(ErrorKind::TimedOut));
    assert_eq!(failure(&cancelled), Some(ErrorKind::Cancelled));
    drop(first);
    assert_eq!(failure(&brief), None);
}
