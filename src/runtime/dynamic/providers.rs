//! Starting execution providers, for which the C API has three conventions.

use std::ffi::c_int;

use ort::sys::{OrtSessionOptions, OrtStatusPtr};

use super::api::{Owned, c_string, call, check, get};
use super::library::Runtime;
use super::search;
use crate::error::{Result, ensure, error};
use crate::runtime::options::Provider;

const CPU: &str = "CPUExecutionProvider";
const REPLAY_OPTIONS: [&str; 4] =
    ["enable_cuda_graph", "trt_cuda_graph_enable", "enable_hip_graph", "enableGraphCapture"];

/// Adds providers to a session's settings, most preferred first.
pub(super) fn append_all(
    runtime: &Runtime,
    settings: &Owned<OrtSessionOptions>,
    providers: &[Provider],
) -> Result<()> {
    let available = &runtime.info.providers;
    for Provider { name, options } in providers {
        ensure!(
            available.contains(name),
            Runtime,
            "the execution provider {name:?} is not available: {:?} has {}",
            runtime.info.path,
            available.join(", ")
        );
        ensure!(name != CPU || options.is_empty(), Value, "{CPU} takes no options");
    }
    used(providers).try_for_each(|provider| {
        append(runtime, settings, provider)
            .map_err(|error| error.context(format_args!("cannot start {}", provider.name)))
    })
}

/// The CPU is always the last provider, and leaves nothing to those named after it.
fn used(providers: &[Provider]) -> impl Iterator<Item = &Provider> {
    providers.iter().take_while(|provider| provider.name != CPU)
}

/// DirectML's manual forbids two runs of a session at once. The other providers that cannot have
/// them, such as XNNPACK and WebGPU, tell the runtime, which then takes a lock itself.
pub(super) fn forbid_concurrent_runs(providers: &[Provider]) -> bool {
    used(providers).any(|provider| provider.name == "DmlExecutionProvider")
}

fn append(
    runtime: &Runtime,
    settings: &Owned<OrtSessionOptions>,
    provider: &Provider,
) -> Result<()> {
    provider.refuse_replay()?;
    let (api, settings, name) = (runtime.api, settings.pointer(), provider.name.as_str());
    let strings = (provider.options.iter())
        .map(|(key, value)| Ok((c_string(key)?, c_string(value)?)))
        .collect::<Result<Vec<_>>>()?;
    let (keys, values): (Vec<_>, Vec<_>) =
        strings.iter().map(|(key, value)| (key.as_ptr(), value.as_ptr())).unzip();
    let (keys, values, count) = (keys.as_ptr(), values.as_ptr(), strings.len());

    // The provider has an object for its options, and four functions in the API.
    macro_rules! through_object {
        ($create:ident, $update:ident, $release:ident, $append:ident) => {{
            let object = Owned::new(get!(api.$create())?, api.$release);
            if count > 0 {
                call!(api.$update(object.pointer(), keys, values, count))?;
            }
            call!(api.$append(settings, object.pointer()))
        }};
    }
    // The library exports a function, with at most one number for all options.
    macro_rules! through_export {
        ($suffix:literal $(, $argument:expr => $kind:ty)?) => {{
            type Append = unsafe extern "system" fn(*mut OrtSessionOptions $(, $kind)?) -> OrtStatusPtr;
            let symbol = concat!("OrtSessionOptionsAppendExecutionProvider_", $suffix);
            $(let argument: $kind = $argument;)?
            let append = (runtime.library.get::<Append>(symbol))
                .map_err(|_| error!(Runtime, "the library lacks {symbol}"))?;
            check(api, append(settings $(, argument as $kind)?))
        }};
    }
    // SAFETY: each call gets live objects and equally long lists, and copies what it keeps of them.
    // The exported functions have the types that the providers' headers declare.
    unsafe {
        match name.strip_suffix("ExecutionProvider").unwrap_or(name) {
            "CUDA" => {
                through_object!(
                    CreateCUDAProviderOptions,
                    UpdateCUDAProviderOptions,
                    ReleaseCUDAProviderOptions,
                    SessionOptionsAppendExecutionProvider_CUDA_V2
                )
            }
            "Tensorrt" => {
                through_object!(
                    CreateTensorRTProviderOptions,
                    UpdateTensorRTProviderOptions,
                    ReleaseTensorRTProviderOptions,
                    SessionOptionsAppendExecutionProvider_TensorRT_V2
                )
            }
            "ROCM" => {
                through_object!(
                    CreateROCMProviderOptions,
                    UpdateROCMProviderOptions,
                    ReleaseROCMProviderOptions,
                    SessionOptionsAppendExecutionProvider_ROCM
                )
            }
            "Dnnl" => through_object!(
                CreateDnnlProviderOptions,
                UpdateDnnlProviderOptions,
                ReleaseDnnlProviderOptions,
                SessionOptionsAppendExecutionProvider_Dnnl
            ),
            "CANN" => through_object!(
                CreateCANNProviderOptions,
                UpdateCANNProviderOptions,
                ReleaseCANNProviderOptions,
                SessionOptionsAppendExecutionProvider_CANN
            ),
            "Nnapi" => {
                let names = ["use_fp16", "use_nchw", "cpu_disabled", "cpu_only"];
                through_export!("Nnapi", provider.flags(&names)? => u32)
            }
            "ACL" => through_export!("ACL", provider.flags(&["enable_fast_math"])? != 0 => bool),
            "ArmNN" => through_export!("ArmNN", provider.flags(&["use_arena"])? as c_int => c_int),
            "Rknpu" => provider.flags(&[]).and_then(|_| through_export!("Rknpu")),
            "VSINPU" => provider.flags(&[]).and_then(|_| through_export!("VSINPU")),
            "MIGraphX" if search::numbers(&runtime.info.version) < vec![1, 23] => {
                through_export!("MIGraphX", provider.device()? => c_int)
            }
            _ => {
                let name = c_string(name)?;
                call!(api.SessionOptionsAppendExecutionProvider(
                    settings,
                    name.as_ptr(),
                    keys,
                    values,
                    count
                ))
            }
        }
    }
}

impl Provider {
    /// A graph that the device replays reads the addresses of its first run, and not the new inputs.
    fn refuse_replay(&self) -> Result<()> {
        for key in REPLAY_OPTIONS {
            ensure!(
                !self.is_on(key)?,
                Value,
                "{key} needs inputs that stay at one address on the device"
            );
        }
        Ok(())
    }

    fn allow_only(&self, names: &[&str]) -> Result<()> {
        match self.options.keys().find(|key| !names.contains(&key.as_str())) {
            Some(key) => Err(error!(Value, "it has no option {key:?}; its options are {names:?}")),
            None => Ok(()),
        }
    }

    /// The options as bits, of which the first name's is the lowest.
    pub(super) fn flags(&self, names: &[&str]) -> Result<u32> {
        self.allow_only(names)?;
        let bit = |(place, name): (usize, &&str)| Ok(u32::from(self.is_on(name)?) << place);
        names.iter().enumerate().map(bit).sum()
    }

    fn device(&self) -> Result<c_int> {
        self.allow_only(&["device_id"])?;
        let Some(value) = self.options.get("device_id") else { return Ok(0) };
        value.parse().map_err(|_| error!(Value, "device_id is a number, not {value:?}"))
    }

    fn is_on(&self, key: &str) -> Result<bool> {
        match self.options.get(key).map_or("0", String::as_str) {
            "1" | "true" | "True" => Ok(true),
            "0" | "false" | "False" => Ok(false),
            value => Err(error!(Value, "{key} is 0 or 1, not {value:?}")),
        }
    }
}
