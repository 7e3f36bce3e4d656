//! The backend that loads ONNX Runtime while the program runs.
//!
//! It calls the C API through `ort::sys`. The rest of `ort` runs a session on one thread at a time,
//! refuses text that holds NUL, and keeps one environment that the host program may want to set up.

mod any_model;
mod api;
mod cache;
mod interrupt;
mod library;
mod messages;
mod model;
mod process;
mod providers;
mod search;
mod settings;
mod stop;
mod telemetry;
#[cfg(test)]
mod tests;
mod turns;
mod values;

use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::error::{Result, ensure};
use crate::runtime::RuntimeInfo;
use library::Runtime;

#[cfg(test)]
pub(crate) use cache::SESSIONS_MADE;
pub(crate) use cache::run_cached;
pub(super) use interrupt::listen;
pub(crate) use model::LoadedModel;

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// The runtime of this process, which the first call searches for.
fn runtime() -> Result<&'static Runtime> {
    runtime_or_load(search::everywhere)
}

/// A failure is not remembered, so that a program can install a library and try again.
fn runtime_or_load(load: impl FnOnce() -> Result<Runtime>) -> Result<&'static Runtime> {
    static LOADING: Mutex<()> = Mutex::new(());
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let _alone = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
    match RUNTIME.get() {
        Some(runtime) => Ok(runtime),
        None => load().map(|runtime| RUNTIME.get_or_init(|| runtime)),
    }
}

pub(super) fn load(path: &Path) -> Result<()> {
    let used = &runtime_or_load(|| search::only("the given path", path))?.info.path;
    ensure!(
        search::leads_to(path, used),
        RuntimeUnavailable,
        "cannot load ONNX Runtime from {path:?}: this process already uses {used:?}"
    );
    Ok(())
}

pub(super) fn info() -> Result<RuntimeInfo> {
    Ok(runtime()?.info.clone())
}
