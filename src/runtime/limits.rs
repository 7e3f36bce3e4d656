//! What may end a run early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Stops runs from another thread. Its clones are the same switch, and it cannot be reset.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # let x = argument([2], DType::INT32)?;
/// # let session = Session::new(&build([("x", &x)], [("y", &-&x)])?)?;
/// let shutdown = Cancellation::new();
/// let options = RunOptions::default().cancellation(&shutdown);
/// shutdown.cancel();
/// let error = session.run_with([("x", &[1, 2])], &options).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Cancelled);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// One that is not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes every run that is given this fail, now or later. It does not wait for them.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Release);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

/// The limits of one run.
#[derive(Clone, Default)]
#[cfg_attr(not(feature = "runtime"), expect(dead_code))]
pub(crate) struct Limits {
    /// When the run was asked for, and how long it may take.
    pub(crate) time: Option<(Instant, Duration)>,
    pub(crate) cancellation: Option<Cancellation>,
}
