//! A model that the runtime has prepared, which it calls a session.

use std::ffi::{CStr, CString, c_char};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use ort::sys::{OrtAllocator, OrtSession, OrtSessionOptions, OrtStatusPtr, OrtValue};
use smallvec::{SmallVec, smallvec};

use super::api::{Api, Owned, call, check, get, text};
use super::library::Runtime;
use super::settings::{self, Memory};
use super::stop::stoppable;
use super::turns::Turns;
use super::values::{self, Input};
use super::{process, providers, runtime};
use crate::error::{Result, ensure};
use crate::runtime::{Feed, Limits, List, SessionOptions};
use crate::tensor::Tensor;

/// A last change to the settings of a session.
type Configure<'a> = &'a dyn Fn(Api, &Owned<OrtSessionOptions>) -> Result<()>;

/// A model that any number of threads can run at once.
pub(crate) struct LoadedModel {
    pub(super) runtime: &'static Runtime,
    pub(super) session: ManuallyDrop<Owned<OrtSession>>,
    inputs: Vec<CString>,
    pub(super) outputs: Vec<CString>,
    /// Each run takes one, if a provider forbids two at once or if a profile may be ended.
    turns: Option<Turns>,
    generation: u32,
    has_run: AtomicBool,
}

// SAFETY: a session belongs to no thread.
unsafe impl Send for LoadedModel {}
// SAFETY: `Run` is thread-safe, and `turns` keeps apart the calls that are not.
unsafe impl Sync for LoadedModel {}

impl LoadedModel {
    #[cfg(test)]
    pub(crate) fn load(bytes: &[u8], options: &SessionOptions) -> Result<Self> {
        Self::load_with(bytes, options, Memory::Reused, &|_, _| Ok(()))
    }

    pub(super) fn load_with(
        bytes: &[u8],
        options: &SessionOptions,
        memory: Memory,
        configure: Configure,
    ) -> Result<Self> {
        let runtime = runtime()?;
        process::guarded(|| {
            let model = Self::create(runtime, bytes, options, memory, configure);
            process::watch_exit();
            model
        })
    }

    pub(super) fn create(
        runtime: &'static Runtime,
        bytes: &[u8],
        options: &SessionOptions,
        memory: Memory,
        configure: Configure,
    ) -> Result<Self> {
        let api = runtime.api;
        ensure!(
            i32::try_from(bytes.len()).is_ok(),
            Model,
            "the model exceeds ONNX's limit of 2 GiB"
        );
        let create = |options: &SessionOptions| {
            let settings = settings::translate(runtime, options, memory)?;
            configure(api, &settings)?;
            let (model, settings) = (bytes.as_ptr().cast(), settings.pointer());
            // SAFETY: the session copies what it needs of the bytes and the settings.
            unsafe {
                get!(api.CreateSessionFromArray(runtime.environment, model, bytes.len(), settings))
                    .map(|session| Owned::new(session, api.ReleaseSession))
            }
        };
        let session = create(options).or_else(|error| {
            // A library has one environment. If the host program made it, it may have no pool.
            let lacks_pool = error.to_string().contains("CreateEnvWithGlobalThreadPools");
            if lacks_pool { create(&options.clone().threads(1)) } else { Err(error) }
        })?;
        let inputs = names(runtime, &session, api.SessionGetInputCount, api.SessionGetInputName)?;
        let outputs =
            names(runtime, &session, api.SessionGetOutputCount, api.SessionGetOutputName)?;
        let session = ManuallyDrop::new(session);
        let takes_turns =
            options.profile.is_some() || providers::forbid_concurrent_runs(&options.providers);
        Ok(Self {
            runtime,
            session,
            inputs,
            outputs,
            turns: takes_turns.then(Turns::default),
            generation: process::generation(),
            has_run: false.into(),
        })
    }

    /// Computes the outputs at some positions.
    pub(crate) fn run(
        &self,
        inputs: &[(&str, &Feed)],
        outputs: &[usize],
        limits: &Limits,
    ) -> Result<List<Tensor>> {
        let mut text = SmallVec::<[u8; 128]>::new();
        for (name, _) in inputs {
            ensure!(!name.contains('\0'), Value, "the input name {name:?} holds NUL");
            text.extend_from_slice(name.as_bytes());
            text.push(0);
        }
        let names = text.split_inclusive(|&byte| byte == 0).map(|name| name.as_ptr().cast());
        let values = inputs.iter().map(|(_, feed)| Input::new(self.runtime, feed));
        // SAFETY: each name ends with its only NUL.
        self.guarded(|| unsafe { self.compute(names.zip(values), outputs, limits) })
    }

    /// Computes all outputs, from inputs in the model's order.
    pub(crate) fn run_in_order(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let (needed, given) = (self.inputs.len(), inputs.len());
        ensure!(needed == given, Value, "the model takes {needed} inputs, but got {given}");
        let names = self.inputs.iter().map(|name| name.as_ptr());
        let values = inputs.iter().map(|tensor| Input::of_tensor(self.runtime, tensor));
        let all: List<_> = (0..self.outputs.len()).collect();
        // SAFETY: the names are C strings.
        self.guarded(|| unsafe { self.compute(names.zip(values), &all, &Limits::default()) })
            .map(List::into_vec)
    }

    /// Does work that runs the model.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        process::guarded(|| {
            let outputs = work();
            if !self.has_run.load(Ordering::Relaxed) {
                self.has_run.store(true, Ordering::Relaxed);
                process::watch_exit();
            }
            outputs
        })
    }

    /// # Safety
    /// The names are live C strings.
    unsafe fn compute<'a>(
        &self,
        feeds: impl Iterator<Item = (*const c_char, Result<Input<'a>>)>,
        outputs: &[usize],
        limits: &Limits,
    ) -> Result<List<Tensor>> {
        let (mut input_names, mut inputs) = (List::new(), List::new());
        for (name, input) in feeds {
            input_names.push(name);
            inputs.push(input?);
        }
        let input_values: List<_> = inputs.iter().map(Input::pointer).collect();
        // SAFETY: there is a name for each value, and both outlive the call.
        let values = unsafe { self.run_raw(&input_names, &input_values, outputs, limits)? };
        let take_over = |(value, &position): (_, &usize)| {
            values::output(self.runtime.api, value, &inputs).map_err(|error| {
                error.context(format_args!("output {:?}", self.outputs[position].to_string_lossy()))
            })
        };
        values.into_iter().zip(outputs).map(take_over).collect()
    }

    /// # Safety
    /// The lists of inputs are equally long, and hold live C strings and values.
    pub(super) unsafe fn run_raw(
        &self,
        input_names: &[*const c_char],
        input_values: &[*const OrtValue],
        outputs: &[usize],
        limits: &Limits,
    ) -> Result<List<Owned<OrtValue>>> {
        let api = self.runtime.api;
        let output_names: List<_> = outputs.iter().map(|&at| self.outputs[at].as_ptr()).collect();
        stoppable(self.runtime, limits, |options| {
            let _turn = self.turns.as_ref().map(|turns| turns.take(limits)).transpose()?;
            let mut outputs: List<_> = smallvec![ptr::null_mut(); output_names.len()];
            // SAFETY: the caller's promise. On success each output is a new value that we own.
            unsafe {
                call!(api.Run(
                    self.session.pointer(),
                    options,
                    input_names.as_ptr(),
                    input_values.as_ptr(),
                    input_values.len(),
                    output_names.as_ptr(),
                    output_names.len(),
                    outputs.as_mut_ptr(),
                ))?;
                Ok(outputs.iter().map(|&value| Owned::new(value, api.ReleaseValue)).collect())
            }
        })
    }

    /// Writes the profile, and returns its path.
    pub(crate) fn end_profiling(&self) -> Result<PathBuf> {
        let (api, allocator) = (self.runtime.api, self.runtime.allocator);
        let path = process::guarded(|| {
            let Some(turns) = &self.turns else { return Ok(String::new()) };
            let _turn = turns.take(&Limits::default())?;
            // SAFETY: no run is under way, and the path is a C string from the given allocator.
            unsafe {
                let pointer = get!(api.SessionEndProfiling(self.session.pointer(), allocator))?;
                let path = text(pointer);
                call!(api.AllocatorFree(allocator, pointer.cast())).map(|()| path)
            }
        })?;
        ensure!(!path.is_empty(), Value, "the session is not profiling; load it with `profile`");
        Ok(path.into())
    }
}

impl Drop for LoadedModel {
    fn drop(&mut self) {
        // Releasing a session waits for its threads, and a forked child does not have them.
        if self.generation == process::generation() {
            // SAFETY: this is the field's last use.
            unsafe { ManuallyDrop::drop(&mut self.session) }
        }
    }
}

type Count = unsafe extern "system" fn(*const OrtSession, *mut usize) -> OrtStatusPtr;
type Name = unsafe extern "system" fn(
    *const OrtSession,
    usize,
    *mut OrtAllocator,
    *mut *mut c_char,
) -> OrtStatusPtr;

/// The names of a session's inputs or outputs, from the API's pair of functions for either.
fn names(
    runtime: &Runtime,
    session: &Owned<OrtSession>,
    get_count: Count,
    get_name: Name,
) -> Result<Vec<CString>> {
    let (api, session, mut count) = (runtime.api, session.pointer(), 0);
    // SAFETY: the indices are in range, and each name is a C string from the given allocator.
    unsafe {
        check(api, get_count(session, &mut count))?;
        let name_at = |index| {
            let mut pointer = ptr::null_mut();
            check(api, get_name(session, index, runtime.allocator, &mut pointer))?;
            let name = CStr::from_ptr(pointer).to_owned();
            call!(api.AllocatorFree(runtime.allocator, pointer.cast())).map(|()| name)
        };
        (0..count).map(name_at).collect()
    }
}
