//! Providers, on a library that has none of them. Its refusals tell which entry point was called.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use ort::sys::{OrtApi, OrtDnnlProviderOptions, OrtSessionOptions, OrtStatusPtr};

use super::super::library::Runtime;
use super::super::settings::{Memory, translate};
use super::super::{providers, runtime};
use super::*;

/// The real runtime with another table of functions, as if it were built with a provider.
fn claiming(provider: &str, change: impl FnOnce(&mut OrtApi)) -> Runtime {
    let real = runtime().unwrap();
    let (mut api, mut info) = (real.api.clone(), real.info.clone());
    change(&mut api);
    info.providers.push(provider.into());
    Runtime { api: Box::leak(Box::new(api)), info, ..*real }
}

fn refusal(short_name: &str, options: &[(&str, &str)]) -> String {
    let name = format!("{short_name}ExecutionProvider");
    let options = SessionOptions::default().provider(&name, options.iter().copied());
    translate(&claiming(&name, |_| ()), &options, Memory::Reused).err().expect(&name).to_string()
}

#[test]
fn every_provider_reaches_an_entry_point_that_knows_it() {
    let names = "CUDA Tensorrt NvTensorRTRTX ROCM MIGraphX OpenVINO Dnnl CANN VitisAI QNN Nnapi \
        VSINPU Js CoreML ACL ArmNN Dml Rknpu WebNN WebGpu Xnnpack";
    for name in names.split(' ') {
        let error = refusal(name, &[]);
        assert!(error.starts_with(&format!("cannot start {name}")), "{error}");
        assert!(!error.contains("Unknown provider"), "{error}");
    }
    assert!(refusal("Abacus", &[]).contains("Unknown provider"));
}

#[test]
fn options_reach_the_provider() {
    static CALLS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    fn note(call: impl Into<String>) -> OrtStatusPtr {
        CALLS.lock().unwrap().push(call.into());
        OrtStatusPtr::default()
    }
    type Strings = *const *const c_char;
    type Dnnl = OrtDnnlProviderOptions;
    extern "system" fn create(_: *mut *mut Dnnl) -> OrtStatusPtr {
        note("create")
    }
    extern "system" fn update(
        _: *mut Dnnl,
        keys: Strings,
        values: Strings,
        n: usize,
    ) -> OrtStatusPtr {
        // SAFETY: the lists hold `n` C strings, and the test gives at least one.
        let (key, value) = unsafe { (CStr::from_ptr(*keys), CStr::from_ptr(*values)) };
        note(format!("{n}: {key:?} = {value:?}"))
    }
    extern "system" fn append(_: *mut OrtSessionOptions, _: *const Dnnl) -> OrtStatusPtr {
        note("append")
    }
    extern "system" fn release(_: *mut Dnnl) {
        let _ = note("release");
    }
    let name = "DnnlExecutionProvider";
    let runtime = claiming(name, |api| {
        (api.CreateDnnlProviderOptions, api.UpdateDnnlProviderOptions) = (create, update);
        api.SessionOptionsAppendExecutionProvider_Dnnl = append;
        api.ReleaseDnnlProviderOptions = release;
    });
    let options = SessionOptions::default().providers([name]).provider(name, [("use_arena", 0)]);
    translate(&runtime, &options, Memory::Reused).unwrap();
    assert_eq!(*CALLS.lock().unwrap(), ["create", r#"1: "use_arena" = "0""#, "append", "release"]);
}

#[test]
fn options_that_cannot_work_are_refused() {
    for (name, option, cause) in [
        ("CPU", ("device_id", "0"), "takes no options"),
        ("CUDA", ("enable_cuda_graph", "True"), "stay at one address"),
        ("NvTensorRTRTX", ("enable_cuda_graph", "1"), "stay at one address"),
        ("WebGpu", ("enableGraphCapture", "1"), "stay at one address"),
        ("Nnapi", ("fp16", "1"), r#"no option "fp16"; its options are ["use_fp16", "#),
        ("Nnapi", ("use_fp16", "yes"), r#"0 or 1, not "yes""#),
        ("Azure", ("key", "a\0b"), "NUL"),
    ] {
        let error = refusal(name, &[option]);
        assert!(error.contains(cause), "{error}");
    }
    let options = SessionOptions::default().provider("Nnapi", [("c", 1), ("b", 0), ("a", 1)]);
    assert_eq!(options.providers[0].flags(&["a", "b", "c", "d"]).unwrap(), 0b101);
}

#[test]
fn runs_take_turns_on_a_provider_that_forbids_two_at_once() {
    static INSIDE: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    type Strings = *const *const c_char;
    extern "system" fn append(
        _: *mut OrtSessionOptions,
        _: *const c_char,
        _: Strings,
        _: Strings,
        _: usize,
    ) -> OrtStatusPtr {
        OrtStatusPtr::default()
    }
    extern "system" fn run(
        _: *mut ort::sys::OrtSession,
        _: *const ort::sys::OrtRunOptions,
        _: Strings,
        _: *const *const ort::sys::OrtValue,
        _: usize,
        _: Strings,
        _: usize,
        _: *mut *mut ort::sys::OrtValue,
    ) -> OrtStatusPtr {
        MOST.fetch_max(INSIDE.fetch_add(1, SeqCst) + 1, SeqCst);
        thread::sleep(Duration::from_millis(20));
        INSIDE.fetch_sub(1, SeqCst);
        OrtStatusPtr::default()
    }
    let name = "DmlExecutionProvider";
    let runtime =
        claiming(name, |api| (api.SessionOptionsAppendExecutionProvider, api.Run) = (append, run));
    let (bytes, options) =
        (subtraction().to_bytes().unwrap(), SessionOptions::default().providers([name]));
    let runtime = Box::leak(Box::new(runtime));
    let model =
        LoadedModel::create(runtime, &bytes, &options, Memory::Reused, &|_, _| Ok(())).unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| model.run(&[], &[], &Limits::default()).unwrap());
        }
    });
    assert_eq!(MOST.load(SeqCst), 1);
    let after_cpu = options.providers(["CPUExecutionProvider", name]);
    assert!(!providers::forbid_concurrent_runs(&after_cpu.providers));
}
