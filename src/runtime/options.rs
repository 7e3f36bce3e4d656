//! The settings of a session.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// How ONNX Runtime prepares and runs a model.
///
/// By default it optimizes the graph, and runs it on the CPU with the threads that the whole
/// process shares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct SessionOptions {
    pub(super) optimization: Optimization,
    pub(super) threads: usize,
    pub(super) providers: Vec<Provider>,
    pub(super) custom_ops: Vec<PathBuf>,
    pub(super) profile: Option<PathBuf>,
}

/// How much the runtime's optimizer rewrites a graph. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Optimization {
    /// The graph runs as it is written.
    Off,
    /// Constants are folded, and redundant nodes removed.
    Basic,
    /// Nodes are fused into the runtime's own operators.
    Extended,
    /// Data is laid out for the processor.
    #[default]
    All,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Provider {
    pub(super) name: String,
    pub(super) options: BTreeMap<String, String>,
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
        self.optimization(if optimize { Optimization::All } else { Optimization::Off })
    }

    /// Sets the level of the runtime's graph optimizer.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let unfused = SessionOptions::default().optimization(Optimization::Basic);
    /// ```
    pub fn optimization(self, optimization: Optimization) -> Self {
        Self { optimization, ..self }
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
        let plain = |name: &str| Provider { name: name.into(), options: BTreeMap::new() };
        Self { providers: names.into_iter().map(|name| plain(name.as_ref())).collect(), ..self }
    }

    /// Gives options to an execution provider, and adds it after the others if it is not named yet.
    ///
    /// The keys are those of the provider's page in ONNX Runtime's manual. Making the session fails
    /// as for [`providers`](Self::providers), or if the provider refuses an option.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let options = SessionOptions::default()
    ///     .provider("TensorrtExecutionProvider", [("trt_engine_cache_path", "engines")])
    ///     .provider("CUDAExecutionProvider", [("device_id", 1)]);
    /// ```
    pub fn provider(
        mut self,
        name: impl AsRef<str>,
        options: impl IntoIterator<Item = (impl Into<String>, impl ToString)>,
    ) -> Self {
        let name = name.as_ref();
        let options = options.into_iter().map(|(key, value)| (key.into(), value.to_string()));
        match self.providers.iter_mut().find(|provider| provider.name == name) {
            Some(provider) => provider.options.extend(options),
            None => self.providers.push(Provider { name: name.into(), options: options.collect() }),
        }
        self
    }

    /// Adds a shared library of custom operators, whose code the session loads and runs.
    ///
    /// Making the session fails if the library cannot be loaded, or lacks `RegisterCustomOps`.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let options = SessionOptions::default().custom_ops("vendor/libortextensions.so");
    /// ```
    pub fn custom_ops(mut self, library: impl Into<PathBuf>) -> Self {
        self.custom_ops.push(library.into());
        self
    }

    /// Records how long each node of each run takes, until
    /// [`Session::end_profiling`](crate::Session::end_profiling) or the session's end. Its runs
    /// take turns.
    ///
    /// The file's path is `prefix`, the date and time, and `.json`. Making the session fails if
    /// the folder cannot be written.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let options = SessionOptions::default().profile("profiles/scoring");
    /// ```
    pub fn profile(self, prefix: impl Into<PathBuf>) -> Self {
        Self { profile: Some(prefix.into()), ..self }
    }
}
