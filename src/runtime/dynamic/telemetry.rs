//! Keeping the runtime's telemetry off.
//!
//! Microsoft's builds send a first event before the API can turn telemetry off. Only a variable in
//! the environment comes early enough.

use std::env;

const VARIABLE: &str = "ORT_DISABLE_TELEMETRY";

pub(super) fn disable() {
    if env::var_os(VARIABLE).is_none_or(|value| value != "1") {
        set_variable();
    }
}

/// `setenv` may free the list of variables while another thread reads it. POSIX also lets a program
/// point `environ` to a list of its own. Done in one store, that leaves each reader with a whole
/// list, the old or the new.
#[cfg(target_os = "linux")]
fn set_variable() {
    use std::ffi::{CStr, c_char};
    use std::ptr;
    use std::sync::atomic::{AtomicPtr, Ordering};

    unsafe extern "C" {
        safe static environ: AtomicPtr<*const c_char>;
    }
    let prefix = format!("{VARIABLE}=");
    let mut entries = vec![format!("{prefix}1\0").leak().as_ptr().cast()];
    let mut next = environ.load(Ordering::Acquire);
    // SAFETY: the list is null, or C strings up to a null one. This reads it as `getenv` does.
    unsafe {
        while let Some(&entry) = next.as_ref().filter(|entry| !entry.is_null()) {
            if !CStr::from_ptr(entry).to_bytes().starts_with(prefix.as_bytes()) {
                entries.push(entry);
            }
            next = next.add(1);
        }
    }
    entries.push(ptr::null());
    environ.store(entries.leak().as_mut_ptr(), Ordering::Release);
}

#[cfg(not(target_os = "linux"))]
fn set_variable() {
    // SAFETY: Windows locks its environment. Elsewhere `std::env` locks out other Rust code, but C
    // code that reads the environment on another thread could race; docs/runtime.md tells such
    // programs to set the variable themselves, and then nothing is written.
    unsafe { env::set_var(VARIABLE, "1") }
}
