//! Opening one library file, and starting the runtime in it.

use std::error::Error as _;
use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::{ptr, slice, thread};

use libloading::Library;
use ort::sys::{
    ORT_API_VERSION, OrtAllocator, OrtAllocatorType, OrtApiBase, OrtEnv, OrtLoggingLevel,
    OrtMemType, OrtMemoryInfo, OrtRunOptions,
};

use super::api::{Api, Owned, call, get, text};
use super::{process, telemetry};
use crate::error::{Result, ensure, error};
use crate::runtime::RuntimeInfo;

/// A started runtime. Nothing in it is ever released: tensors and other threads may outlive `main`.
pub(super) struct Runtime {
    pub(super) library: &'static Library,
    pub(super) api: Api,
    pub(super) environment: *mut OrtEnv,
    pub(super) allocator: *mut OrtAllocator,
    pub(super) host_memory: *mut OrtMemoryInfo,
    /// The runs that nothing watches share these, so that an exit can stop them.
    pub(super) run_options: *mut OrtRunOptions,
    pub(super) info: RuntimeInfo,
}

// SAFETY: the environment, the allocator and the run options are thread-safe, and the rest is only read.
unsafe impl Send for Runtime {}
// SAFETY: as for `Send`.
unsafe impl Sync for Runtime {}

type EntryPoint = unsafe extern "system" fn() -> *const OrtApiBase;

impl Runtime {
    /// Opens an absolute path, or a bare name on the system's library path.
    pub(super) fn open(path: &Path) -> Result<Self> {
        if path.is_absolute() {
            check_whole(path).map_err(|cause| error!(RuntimeUnavailable, "{cause}"))?;
        }
        telemetry::disable();
        // SAFETY: loading runs the library's initializers, which the user trusts by installing it.
        let library = unsafe { Library::new(path) }
            .map_err(|cause| error!(RuntimeUnavailable, "{}", cause.source().unwrap_or(&cause)))?;
        // SAFETY: every release exports this function with this type, and its result is static.
        let base = unsafe {
            library.get::<EntryPoint>("OrtGetApiBase").ok().and_then(|entry| entry().as_ref())
        };
        let base = base.ok_or_else(|| error!(RuntimeUnavailable, "it is not ONNX Runtime"))?;
        // SAFETY: the function returns a static C string.
        let version = unsafe { text((base.GetVersionString)()) };
        // `GetApi` would refuse an old release too, but it prints when it does.
        ensure!(
            super::search::numbers(&version) >= vec![1, ORT_API_VERSION],
            RuntimeUnavailable,
            "version {version} is too old"
        );
        // SAFETY: the result is null, or a static table with the layout of this API version.
        let api = unsafe { (base.GetApi)(ORT_API_VERSION).as_ref() }.ok_or_else(|| {
            error!(RuntimeUnavailable, "version {version} lacks API {ORT_API_VERSION}")
        })?;
        let library = Box::leak(Box::new(library));

        let path = file_of(base).unwrap_or_else(|| path.to_owned());
        let path = path.canonicalize().unwrap_or(path);
        Self::start(library, api, RuntimeInfo { path, version, providers: providers(api)? })
    }

    fn start(library: &'static Library, api: Api, info: RuntimeInfo) -> Result<Self> {
        // Left to itself, the runtime ignores a container's limits and pins its threads to cores.
        let threads = thread::available_parallelism().map_or(1, |count| count.get() as c_int);
        process::watch_forks();
        // SAFETY: each call gets live objects of the types that it declares.
        unsafe {
            let pool = Owned::new(get!(api.CreateThreadingOptions())?, api.ReleaseThreadingOptions);
            call!(api.SetGlobalIntraOpNumThreads(pool.pointer(), threads))?;
            call!(api.SetGlobalInterOpNumThreads(pool.pointer(), 1))?;
            call!(api.SetGlobalSpinControl(pool.pointer(), 0))?;
            let environment = get!(api.CreateEnvWithCustomLoggerAndGlobalThreadPools(
                discard_log,
                ptr::null_mut(),
                OrtLoggingLevel::ORT_LOGGING_LEVEL_FATAL,
                c"onnxarray".as_ptr(),
                pool.pointer(),
            ))?;
            call!(api.DisableTelemetryEvents(environment))?;
            let allocator = get!(api.GetAllocatorWithDefaultOptions())?;
            let host_memory = get!(api.CreateCpuMemoryInfo(
                OrtAllocatorType::OrtDeviceAllocator,
                OrtMemType::OrtMemTypeDefault,
            ))?;
            let run_options = get!(api.CreateRunOptions())?;
            process::watch_exit();
            Ok(Self { library, api, environment, allocator, host_memory, run_options, info })
        }
    }
}

/// Every failure also comes back as a status, so the log adds nothing.
extern "system" fn discard_log(
    _state: *mut c_void,
    _level: OrtLoggingLevel,
    _category: *const c_char,
    _logger: *const c_char,
    _location: *const c_char,
    _message: *const c_char,
) {
}

fn providers(api: Api) -> Result<Vec<String>> {
    let (mut list, mut count) = (ptr::null_mut(), 0);
    // SAFETY: the runtime returns `count` C strings, which live until they are released.
    unsafe {
        call!(api.GetAvailableProviders(&mut list, &mut count))?;
        let names = slice::from_raw_parts(list, count as usize).iter().map(|&name| text(name));
        let names = names.collect();
        call!(api.ReleaseAvailableProviders(list, count))?;
        Ok(names)
    }
}

/// Refuses a 64-bit ELF file whose segments are cut short, on which the loader dies of SIGBUS.
/// The loader itself judges every other file.
fn check_whole(path: &Path) -> io::Result<()> {
    let length = path.metadata()?.len();
    if !path.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut file = File::open(path)?;
    let mut word = |offset: u64| {
        let mut bytes = [0; 8];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(u64::from_le_bytes(bytes))
    };
    if word(0).is_none_or(|magic| !magic.to_le_bytes().starts_with(b"\x7fELF\x02\x01")) {
        return Ok(());
    }
    let mut end_of_segments = || {
        let (table, count) = (word(32)?, word(56)? & 0xffff); // e_phoff, e_phnum
        (0..count).try_fold(0, |end: u64, index| {
            let entry = table.min(length) + 56 * index;
            Some(end.max(word(entry + 8)?.checked_add(word(entry + 32)?)?)) // p_offset, p_filesz
        })
    };
    match end_of_segments() {
        Some(end) if end <= length => Ok(()),
        _ => Err(io::Error::other("the file is truncated")),
    }
}

/// The file that the system's loader chose.
#[cfg(unix)]
fn file_of(base: &OrtApiBase) -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: `Dl_info` is plain data, and on success its name is a C string of the loader's.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(ptr::from_ref(base).cast(), &mut found) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

#[cfg(not(unix))]
fn file_of(_base: &OrtApiBase) -> Option<PathBuf> {
    None
}
