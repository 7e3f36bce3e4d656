//! The conventions of the C API: statuses, results through a last pointer, and owned objects.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;

use ort::sys::{OrtApi, OrtStatusPtr, os_char};

use super::process;
use crate::error::{Error, ErrorKind, Result, ensure, error};

/// The runtime's table of functions. The library is never unloaded.
pub(super) type Api = &'static OrtApi;

/// Calls a function of the API, and turns its status into a `Result`. This needs `unsafe`.
macro_rules! call {
    ($api:ident.$function:ident($($argument:expr),* $(,)?)) => {
        super::api::check($api, ($api.$function)($($argument),*))
    };
}

/// Like [`call`], for a function that writes its result through its last parameter.
macro_rules! get {
    ($api:ident.$function:ident($($argument:expr),* $(,)?)) => {{
        let mut result = std::mem::zeroed();
        super::api::call!($api.$function($($argument,)* &raw mut result)).map(|()| result)
    }};
}

pub(super) use {call, get};

/// # Safety
/// `status` comes straight from a function of `api`.
#[inline]
pub(super) unsafe fn check(api: Api, status: OrtStatusPtr) -> Result<()> {
    if status.0.is_null() {
        return Ok(());
    }
    // SAFETY: the caller hands over the status, which owns the message.
    let message = unsafe {
        let status = Owned::new(status.0, api.ReleaseStatus);
        text((api.GetErrorMessage)(status.pointer()))
    };
    Err(failure(&message))
}

#[cold]
fn failure(message: &str) -> Error {
    // The API has no code for a failed allocation.
    let signs = ["bad_alloc", "bad allocation", "Failed to allocate memory"];
    let out_of_memory = signs.iter().any(|sign| message.contains(sign));
    let kind = if out_of_memory { ErrorKind::Memory } else { ErrorKind::Runtime };
    Error::new(kind, format!("ONNX Runtime: {}", message.trim_end()))
}

/// # Safety
/// `pointer` leads to a C string.
pub(super) unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

pub(super) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| error!(Value, "{text:?} holds NUL"))
}

/// A path in the system's characters, ended by NUL.
pub(super) fn c_path(path: &Path) -> Result<Vec<os_char>> {
    #[cfg(windows)]
    let units = std::os::windows::ffi::OsStrExt::encode_wide(path.as_os_str());
    #[cfg(not(windows))]
    let units = path.as_os_str().as_encoded_bytes().iter().map(|&byte| byte as os_char);
    ensure!(units.clone().all(|unit| unit != 0), Value, "{path:?} holds NUL");
    Ok(units.chain([0]).collect())
}

/// An object of the runtime that is released on drop.
pub(super) struct Owned<T> {
    pointer: *mut T,
    release: unsafe extern "system" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    /// `release` is the function that frees `pointer`, and nothing else frees it.
    pub(super) unsafe fn new(pointer: *mut T, release: unsafe extern "system" fn(*mut T)) -> Self {
        Self { pointer, release }
    }

    pub(super) fn pointer(&self) -> *mut T {
        self.pointer
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        process::unless_exiting(|| unsafe { (self.release)(self.pointer) });
    }
}
