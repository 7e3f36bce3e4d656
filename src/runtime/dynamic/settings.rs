//! [`SessionOptions`] in the runtime's terms.

use std::ffi::{CString, c_int};
use std::ptr;

use ort::sys::{GraphOptimizationLevel, OrtSessionOptions};

use super::api::{Api, Owned, call, get};
use super::library::Runtime;
use super::process;
use crate::error::{Result, ensure, error};
use crate::runtime::SessionOptions;

const CPU: &str = "CPUExecutionProvider";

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
    let (api, available, threads) = (runtime.api, &runtime.info.providers, options.threads);
    ensure!(threads <= MAX_THREADS, Value, "{threads} threads exceed the limit of {MAX_THREADS}");
    for name in &options.providers {
        ensure!(
            available.contains(name),
            Runtime,
            "the execution provider {name:?} is not available: {:?} has {}",
            runtime.info.path,
            available.join(", ")
        );
    }
    // SAFETY: each call gets the live options.
    unsafe {
        let owned = Owned::new(get!(api.CreateSessionOptions())?, api.ReleaseSessionOptions);
        let settings = owned.pointer();
        if !options.optimize {
            let level = GraphOptimizationLevel::ORT_DISABLE_ALL;
            call!(api.SetSessionGraphOptimizationLevel(settings, level))?;
        }
        if threads == 0 && process::generation() == 0 {
            call!(api.DisablePerSessionThreads(settings))?;
        } else {
            call!(api.SetIntraOpNumThreads(settings, threads.max(1) as c_int))?;
        }
        if memory == Memory::Freed {
            call!(api.DisableCpuMemArena(settings))?;
            call!(api.DisableMemPattern(settings))?;
        }
        // The CPU is always the last provider, and leaves nothing to those named after it.
        for name in options.providers.iter().take_while(|&name| name != CPU) {
            append_provider(api, &owned, name)
                .map_err(|error| error.context(format_args!("cannot start {name}")))?;
        }
        Ok(owned)
    }
}

fn append_provider(api: Api, settings: &Owned<OrtSessionOptions>, name: &str) -> Result<()> {
    let settings = settings.pointer();
    // SAFETY: each call gets live objects, and copies what it keeps of them.
    unsafe {
        match name {
            "CUDAExecutionProvider" => {
                let cuda = get!(api.CreateCUDAProviderOptions())?;
                let cuda = Owned::new(cuda, api.ReleaseCUDAProviderOptions);
                call!(api.SessionOptionsAppendExecutionProvider_CUDA_V2(settings, cuda.pointer()))
            }
            "TensorrtExecutionProvider" => {
                let rt = get!(api.CreateTensorRTProviderOptions())?;
                let rt = Owned::new(rt, api.ReleaseTensorRTProviderOptions);
                call!(api.SessionOptionsAppendExecutionProvider_TensorRT_V2(settings, rt.pointer()))
            }
            _ => {
                let name = CString::new(name).map_err(|cause| error!(Value, "{cause}"))?;
                let (name, none) = (name.as_ptr(), ptr::null());
                call!(api.SessionOptionsAppendExecutionProvider(settings, name, none, none, 0))
            }
        }
    }
}
