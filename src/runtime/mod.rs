//! ONNX Runtime: finding its library, and running models on tensors.
//!
//! The two backends have the same interface, so no other layer knows whether the crate was built
//! with the `runtime` feature.

#[cfg_attr(feature = "runtime", path = "dynamic/mod.rs")]
#[cfg_attr(not(feature = "runtime"), path = "absent.rs")]
mod backend;
mod feed;
mod limits;
mod options;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::error::Result;

#[cfg(all(test, feature = "runtime"))]
pub(crate) use backend::SESSIONS_MADE;
pub(crate) use backend::{LoadedModel, run_cached};
pub(crate) use feed::Feed;
pub use limits::Cancellation;
pub(crate) use limits::Limits;
pub use options::{Optimization, SessionOptions};

/// An entry for each input or output. A typical run keeps these lists off the heap.
pub(crate) type List<T> = smallvec::SmallVec<[T; 4]>;

/// What [`runtime_info`] knows about the ONNX Runtime in use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuntimeInfo {
    /// The library's file.
    pub path: PathBuf,
    /// Its release, such as `1.22.1`.
    pub version: String,
    /// The execution providers that it was built with, such as `CPUExecutionProvider`.
    pub providers: Vec<String>,
}

/// Loads ONNX Runtime from a library file, or from the folder that holds one, instead of searching.
///
/// A process uses one runtime, so call this before anything is evaluated. Fails if the library is
/// missing, broken or older than 1.22, and another path can then be tried. Also fails if a
/// different library is already in use.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let error = load_runtime("no/such/libonnxruntime.so").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::RuntimeUnavailable);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn load_runtime(path: impl AsRef<Path>) -> Result<()> {
    backend::load(path.as_ref())
}

/// Names a library file, or its folder, for the search to try right after `ORT_DYLIB_PATH`.
///
/// Unlike [`load_runtime`] it loads nothing, so a program that only traces pays nothing. The first
/// call counts, and only if no runtime is in use yet.
///
/// ```
/// onnxarray::prefer_runtime("vendor/onnxruntime/lib");
/// ```
pub fn prefer_runtime(path: impl Into<PathBuf>) {
    PREFERRED.get_or_init(|| path.into());
}

static PREFERRED: OnceLock<PathBuf> = OnceLock::new();

/// Describes the ONNX Runtime in use, and loads it first if need be.
///
/// Unless [`load_runtime`] named a library, it is the one that `ORT_DYLIB_PATH` names. Without that
/// variable it is the first usable one in the active virtual environment, in
/// `$XDG_CACHE_HOME/onnxarray` or on the system's library path. Fails if there is none, with an
/// error that lists where it looked.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let info = runtime_info()?;
/// assert!(info.providers.iter().any(|name| name == "CPUExecutionProvider"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn runtime_info() -> Result<RuntimeInfo> {
    backend::info()
}

/// For the binding of an interpreter: lets Ctrl-C stop the runs of the calling thread, on Unix.
///
/// After the signal `ask` is called on that thread. Its error ends the run, and otherwise the run
/// starts anew. Call this again whenever the program may have replaced its handler of the signal.
#[doc(hidden)]
pub fn stop_on_interrupt(ask: fn() -> Result<()>) {
    backend::listen(ask);
}
