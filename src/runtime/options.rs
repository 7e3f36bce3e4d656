//! The settings of a session.

/// How ONNX Runtime prepares and runs a model.
///
/// By default it optimizes the graph, and runs it on the CPU with the threads that the whole
/// process shares.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct SessionOptions {
    pub(super) optimize: bool,
    pub(super) threads: usize,
    pub(super) providers: Vec<String>,
}

impl Default for SessionOptions {
    fn default() -> Self {
        Self { optimize: true, threads: 0, providers: Vec::new() }
    }
}

impl SessionOptions {
    /// Turns the runtime's graph optimizer on or off.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let as_written = SessionOptions::default().optimize(false);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn optimize(self, optimize: bool) -> Self {
        Self { optimize, ..self }
    }

    /// Gives the session threads of its own, counting the caller's: with 1, a run stays on the
    /// thread that starts it. 0, the default, means the shared threads.
    ///
    /// Making the session fails if the count is above 1024.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let serial = SessionOptions::default().threads(1);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Names the execution providers, most preferred first. The CPU runs the nodes that they leave.
    ///
    /// Making the session fails if the runtime lacks one of them, or cannot start it.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let on_gpu = SessionOptions::default().providers(["CUDAExecutionProvider"]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn providers(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { providers: names.into_iter().map(|name| name.as_ref().to_owned()).collect(), ..self }
    }
}
