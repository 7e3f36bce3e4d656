//! The settings of one run.

use std::time::{Duration, Instant};

use indexmap::IndexSet;

use crate::error::{Result, ensure, error};
use crate::interface::OutputArray;
use crate::runtime::{Cancellation, Limits, List};

/// Which outputs a run returns, and what may end it early. By default all, and nothing.
///
/// The runtime stops between nodes, also those of a loop's body. It finishes the node that it has
/// begun, and if that is the last one, the run succeeds.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # use std::time::Duration;
/// let x = argument(shape!["N"], DType::INT32)?;
/// let session = Session::new(&build([("x", &x)], [("min", &x.min(..)?), ("max", &x.max(..)?)])?)?;
///
/// let options = RunOptions::default().outputs(["max"]).timeout(Duration::from_secs(60));
/// let outputs = session.run_with([("x", &[3, 7])], &options)?.arrays()?;
/// assert_eq!((outputs.len(), outputs["max"].item::<i32>()?), (1, 7));
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RunOptions {
    outputs: Option<IndexSet<String>>,
    timeout: Option<Duration>,
    cancellation: Option<Cancellation>,
}

impl RunOptions {
    /// Returns only these outputs, in this order. The runtime still runs every node; cut the model
    /// with [`model::extract`](crate::model::extract) to save that work.
    pub fn outputs(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { outputs: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Makes each run fail with [`TimedOut`](crate::ErrorKind::TimedOut) once it has taken this long.
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(limit), ..self }
    }

    /// Makes each run fail with [`Cancelled`](crate::ErrorKind::Cancelled) once that is cancelled.
    pub fn cancellation(self, cancellation: &Cancellation) -> Self {
        Self { cancellation: Some(cancellation.clone()), ..self }
    }

    /// The limits of a run that starts now.
    pub(super) fn limits(&self) -> Limits {
        let time = self.timeout.map(|limit| (Instant::now(), limit));
        Limits { time, cancellation: self.cancellation.clone() }
    }

    pub(super) fn choose<'a>(&self, all: &'a [OutputArray]) -> Result<List<&'a OutputArray>> {
        let Some(names) = &self.outputs else { return Ok(all.iter().collect()) };
        ensure!(!names.is_empty(), Value, "no output is chosen");
        let find = |name: &String| {
            all.iter().find(|array| array.name == *name).ok_or_else(|| {
                let known = Vec::from_iter(all.iter().map(|array| &array.name));
                error!(Value, "the model has no output {name:?}; its outputs are {known:?}")
            })
        };
        names.iter().map(find).collect()
    }
}
