//! [`SessionOptions`] in the runtime's terms.

use std::ffi::c_int;
use std::path::{self, Path, PathBuf};

use ort::sys::{GraphOptimizationLevel, OrtSessionOptions};

use super::api::{Owned, c_path, call, get};
use super::library::Runtime;
use super::{process, providers};
use crate::error::{Result, ensure, error};
use crate::runtime::{Optimization, SessionOptions};

/// More threads are surely a mistake, and could use up all that the system allows.
const MAX_THREADS: usize = 1024;

/// What a session does with a run's working memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    /// It keeps the memory for the next run, in an arena that never shrinks.
    Reused,
    Freed,
}

pub(super) fn translate(
    runtime: &Runtime,
    options: &SessionOptions,
    memory: Memory,
) -> Result<Owned<OrtSessionOptions>> {
    let (api, threads) = (runtime.api, options.threads);
    ensure!(threads <= MAX_THREADS, Value, "{threads} threads exceed the limit of {MAX_THREADS}");
    let level = match options.optimization {
        Optimization::Off => GraphOptimizationLevel::ORT_DISABLE_ALL,
        Optimization::Basic => GraphOptimizationLevel::ORT_ENABLE_BASIC,
        Optimization::Extended => GraphOptimizationLevel::ORT_ENABLE_EXTENDED,
        Optimization::All => GraphOptimizationLevel::ORT_ENABLE_ALL,
    };
    // SAFETY: each call gets the live options, and copies the paths.
    unsafe {
        let owned = Owned::new(get!(api.CreateSessionOptions())?, api.ReleaseSessionOptions);
        let settings = owned.pointer();
        call!(api.SetSessionGraphOptimizationLevel(settings, level))?;
        if threads == 0 && process::generation() == 0 {
            call!(api.DisablePerSessionThreads(settings))?;
        } else {
            call!(api.SetIntraOpNumThreads(settings, threads.max(1) as c_int))?;
        }
        if memory == Memory::Freed {
            call!(api.DisableCpuMemArena(settings))?;
        }
        // DirectML's manual asks for no memory pattern either.
        if memory == Memory::Freed || providers::forbid_concurrent_runs(&options.providers) {
            call!(api.DisableMemPattern(settings))?;
        }
        if let Some(prefix) = &options.profile {
            call!(api.EnableProfiling(settings, c_path(&profile_prefix(prefix)?)?.as_ptr()))?;
        }
        for library in &options.custom_ops {
            // The system's loader would not look for a bare name in the working directory.
            let path = c_path(&library.canonicalize().unwrap_or_else(|_| library.clone()))?;
            call!(api.RegisterCustomOpsLibrary_V2(settings, path.as_ptr())).map_err(|error| {
                error.context(format_args!("cannot load the custom operators in {library:?}"))
            })?;
        }
        providers::append_all(runtime, &owned, &options.providers)?;
        Ok(owned)
    }
}

/// The prefix as an absolute path. The runtime says nothing if it cannot create the file.
fn profile_prefix(prefix: &Path) -> Result<PathBuf> {
    let writable = || {
        let absolute = path::absolute(prefix)?;
        let mut file = absolute.clone().into_os_string();
        file.push("_");
        tempfile::tempfile_in(Path::new(&file).parent().unwrap_or(&absolute)).map(|_| absolute)
    };
    writable().map_err(|cause| {
        error!(Io, "cannot write a profile to {prefix:?}: {cause}").caused_by(cause)
    })
}
