//! A model that the runtime has prepared, which it calls a session.

use std::ffi::{CStr, CString, c_char};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use ort::sys::{OrtAllocator, OrtSession, OrtSessionOptions, OrtStatusPtr, OrtValue};
use smallvec::{SmallVec, smallvec};

use super::api::{Api, Owned, call, check, get};
use super::library::Runtime;
use super::settings::{self, Memory};
use super::values::{self, Input};
use super::{process, runtime};
use crate::error::{Error, Result, ensure};
use crate::runtime::SessionOptions;
use crate::tensor::Tensor;

/// An entry for each input or output. A typical run keeps these lists off the heap.
type List<T> = SmallVec<[T; 8]>;

/// A last change to the settings of a session.
type Configure<'a> = &'a dyn Fn(Api, &Owned<OrtSessionOptions>) -> Result<()>;

/// A model that any number of threads can run at once.
pub(crate) struct LoadedModel {
    pub(super) runtime: &'static Runtime,
    pub(super) session: ManuallyDrop<Owned<OrtSession>>,
    inputs: Vec<CString>,
    pub(super) outputs: Vec<CString>,
    generation: u32,
    has_run: AtomicBool,
}

// SAFETY: a session belongs to no thread.
unsafe impl Send for LoadedModel {}
// SAFETY: a shared session is only given to `Run`, which is thread-safe.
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

    fn create(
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
        Ok(Self {
            runtime,
            session,
            inputs,
            outputs,
            generation: process::generation(),
            has_run: false.into(),
        })
    }

    /// Computes all outputs, in the model's order.
    pub(crate) fn run(&self, inputs: &[(&str, &Tensor)]) -> Result<Vec<Tensor>> {
        let mut text = SmallVec::<[u8; 128]>::new();
        for (name, _) in inputs {
            ensure!(!name.contains('\0'), Value, "the input name {name:?} holds NUL");
            text.extend_from_slice(name.as_bytes());
            text.push(0);
        }
        let names = text.split_inclusive(|&byte| byte == 0);
        let names = names.map(|name| CStr::from_bytes_until_nul(name).unwrap_or_default());
        self.execute(names.zip(inputs.iter().map(|&(_, tensor)| tensor)))
    }

    /// Like [`run`](Self::run), with the inputs in the model's order.
    pub(crate) fn run_in_order(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let (needed, given) = (self.inputs.len(), inputs.len());
        ensure!(needed == given, Value, "the model takes {needed} inputs, but got {given}");
        self.execute(self.inputs.iter().map(CString::as_c_str).zip(inputs))
    }

    fn execute<'a>(
        &self,
        feeds: impl Iterator<Item = (&'a CStr, &'a Tensor)>,
    ) -> Result<Vec<Tensor>> {
        self.guarded(|| self.compute(feeds))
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

    fn compute<'a>(
        &self,
        feeds: impl Iterator<Item = (&'a CStr, &'a Tensor)>,
    ) -> Result<Vec<Tensor>> {
        let api = self.runtime.api;
        let (mut input_names, mut inputs) = (List::new(), List::new());
        for (name, tensor) in feeds {
            input_names.push(name.as_ptr());
            inputs.push(Input::new(self.runtime, tensor)?);
        }
        let input_values: List<_> = inputs.iter().map(Input::pointer).collect();
        // SAFETY: there is a name for each value, and both outlive the call.
        let outputs = unsafe { self.run_raw(&input_names, &input_values)? };
        let mut tensors = Vec::with_capacity(outputs.len());
        for (value, name) in outputs.into_iter().zip(&self.outputs) {
            let in_context =
                |error: Error| error.context(format_args!("output {:?}", name.to_string_lossy()));
            tensors.push(values::output(api, value, &inputs).map_err(in_context)?);
        }
        Ok(tensors)
    }

    /// # Safety
    /// The lists are equally long, and hold live C strings and values.
    pub(super) unsafe fn run_raw(
        &self,
        input_names: &[*const c_char],
        input_values: &[*const OrtValue],
    ) -> Result<List<Owned<OrtValue>>> {
        let api = self.runtime.api;
        let output_names: List<_> = self.outputs.iter().map(|name| name.as_ptr()).collect();
        let mut outputs: List<_> = smallvec![ptr::null_mut(); output_names.len()];
        // SAFETY: the caller's promise. On success each output is a new value that the caller owns.
        unsafe {
            call!(api.Run(
                self.session.pointer(),
                self.runtime.run_options,
                input_names.as_ptr(),
                input_values.as_ptr(),
                input_values.len(),
                output_names.as_ptr(),
                output_names.len(),
                outputs.as_mut_ptr(),
            ))?;
            Ok(outputs.iter().map(|&value| Owned::new(value, api.ReleaseValue)).collect())
        }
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
