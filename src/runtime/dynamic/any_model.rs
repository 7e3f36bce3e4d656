//! Sessions for models from any exporter: of any size, and with values that no array can hold.

use std::ffi::c_char;
use std::path::Path;
use std::time::{Duration, Instant};

use bytes::Bytes;
use ort::sys::{OrtSessionOptions, OrtValue};
use prost::Message;

use super::api::{Api, Owned, c_string, call, get};
use super::model::LoadedModel;
use super::settings::Memory;
use super::{messages, process};
use crate::error::{Error, Result, error};
use crate::proto::attribute_proto::AttributeType;
use crate::proto::type_proto::Value as Type;
use crate::proto::value::Value;
use crate::proto::walk::Tensors;
use crate::proto::whole::MAX_MESSAGE_BYTES;
use crate::proto::{
    AttributeProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TypeProto,
    ValueInfoProto, external,
};
use crate::runtime::{Limits, SessionOptions};

const FOLDER_SETTING: &std::ffi::CStr = c"session.model_external_initializers_file_folder_path";

impl LoadedModel {
    /// Loads a model, whose external data, if it has any, is in `folder`.
    pub(crate) fn from_proto(
        model: &ModelProto,
        folder: Option<&Path>,
        options: &SessionOptions,
    ) -> Result<Self> {
        // The copy shares the raw data.
        let mut model = model.clone();
        let mut tensors = Tensors::of(&mut model).all();
        tensors.retain(|tensor| tensor.is_external());
        let has_external = !tensors.is_empty();
        let folder = match (folder, tensors.first()) {
            (Some(folder), Some(_)) => {
                // The runtime cannot infer shapes from a small tensor that is external.
                let (large, small) = tensors
                    .into_iter()
                    .partition(|tensor| external::is_large(tensor).unwrap_or(true));
                external::locate(large, folder)?;
                external::read(small, folder)?;
                Some(c_string(
                    folder.to_str().ok_or_else(|| error!(Io, "{folder:?} is not UTF-8"))?,
                )?)
            }
            // The runtime would look for the data in the working directory.
            (None, Some(tensor)) => {
                return Err(error!(
                    Model,
                    "tensor {:?}: its external data is not loaded",
                    tensor.name()
                ));
            }
            (_, None) => None,
        };
        let is_too_large = !has_external && model.encoded_len() > MAX_MESSAGE_BYTES;
        let weights = if is_too_large { detach_weights(&mut model)? } else { Vec::new() };
        Self::load_with(&model.to_bytes()?, options, Memory::Reused, &|api, settings| {
            if let Some(folder) = &folder {
                // SAFETY: the settings are live, and copy both strings.
                unsafe {
                    call!(api.AddSessionConfigEntry(
                        settings.pointer(),
                        FOLDER_SETTING.as_ptr(),
                        folder.as_ptr()
                    ))?
                };
            }
            lend_files(api, settings, &weights)
        })
    }

    /// Runs once for the outputs, then `repeats` times more for `timed`. An absent optional is
    /// given by leaving it out.
    pub(crate) fn run_values(
        &self,
        inputs: &[(&ValueInfoProto, &Value)],
        repeats: usize,
        timed: &mut dyn FnMut(Duration),
    ) -> Result<Vec<Value>> {
        let about = |role: &str, name: &str| {
            let place = format!("{role} {name:?}");
            move |error: Error| error.context(place)
        };
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for (input, value) in inputs {
            let written = match value.present() {
                None => continue,
                Some(Value::Sequence(items)) if items.is_empty() => {
                    empty_sequence(input.r#type.as_ref())
                }
                Some(value) => self.guarded(|| messages::write(self.runtime, value)),
            };
            names.push(c_string(input.name())?);
            values.push(written.map_err(about("input", input.name()))?);
        }
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let pointers: Vec<_> = values.iter().map(|value| value.pointer().cast_const()).collect();
        let (all, limits) = (Vec::from_iter(0..self.outputs.len()), Limits::default());
        // SAFETY: both lists are equally long, and their owners outlive the runs.
        let run = || self.guarded(|| unsafe { self.run_raw(&names, &pointers, &all, &limits) });
        let outputs = run()?.into_iter().zip(&self.outputs).map(|(value, name)| {
            self.guarded(|| messages::read(self.runtime, &value))
                .map_err(about("output", &name.to_string_lossy()))
        });
        let outputs = outputs.collect::<Result<_>>()?;
        for _ in 0..repeats {
            let start = Instant::now();
            run()?;
            timed(start.elapsed());
        }
        Ok(outputs)
    }

    /// The types that the runtime inferred for the outputs. A scalar has no shape in them.
    pub(crate) fn output_types(&self) -> Result<Vec<TypeProto>> {
        let api = self.runtime.api;
        let read = |index| {
            // SAFETY: the index is in range, and the description is a new object.
            let info = unsafe {
                let info = get!(api.SessionGetOutputTypeInfo(self.session.pointer(), index))?;
                Owned::new(info, api.ReleaseTypeInfo)
            };
            messages::read_type(api, &info)
        };
        process::guarded(|| (0..self.outputs.len()).map(read).collect())
    }
}

/// The C API cannot make an empty sequence, but a model can.
fn empty_sequence(declared: Option<&TypeProto>) -> Result<Owned<OrtValue>> {
    let element = match declared.and_then(|declared| declared.value.as_ref()) {
        Some(Type::OptionalType(inner)) => return empty_sequence(inner.elem_type.as_deref()),
        Some(Type::SequenceType(list)) => return empty_sequence(list.elem_type.as_deref()),
        Some(Type::TensorType(tensor)) => tensor.elem_type(),
        _ => {
            return Err(error!(Runtime, "ONNX Runtime can take an empty sequence only of tensors"));
        }
    };
    let (name, r#type) = (Some("dtype".into()), Some(AttributeType::Int as i32));
    let attribute =
        vec![AttributeProto { name, r#type, i: Some(element.into()), ..Default::default() }];
    let (op_type, output) = (Some("SequenceEmpty".into()), vec!["y".into()]);
    let node = vec![NodeProto { op_type, output, attribute, ..Default::default() }];
    let output = vec![ValueInfoProto { name: Some("y".into()), ..Default::default() }];
    let model = ModelProto {
        ir_version: Some(6),
        opset_import: vec![OperatorSetIdProto { domain: None, version: Some(11) }],
        graph: Some(GraphProto { node, output, ..Default::default() }),
        ..Default::default()
    };
    let maker = LoadedModel::from_proto(&model, None, &SessionOptions::default())?;
    // SAFETY: both lists are empty. The result does not depend on its session.
    Ok(maker.guarded(|| unsafe { maker.run_raw(&[], &[], &[0], &Limits::default()) })?.remove(0))
}

/// Makes each large initializer of the main graph refer to a file that exists only in memory.
fn detach_weights(model: &mut ModelProto) -> Result<Vec<(String, Bytes)>> {
    let mut files = Vec::new();
    for tensor in model.graph.iter_mut().flat_map(|graph| &mut graph.initializer) {
        if external::is_large(tensor)? {
            let name = files.len().to_string();
            let items = external::detach(tensor, &name, 0)?;
            files.push((name, items));
        }
    }
    Ok(files)
}

fn lend_files(
    api: Api,
    settings: &Owned<OrtSessionOptions>,
    files: &[(String, Bytes)],
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    // The names are digits, so they are the same in the narrow and the wide characters of paths.
    let widen = |name: &str| name.bytes().chain([0]).map(|byte| byte as _).collect::<Vec<_>>();
    let names: Vec<_> = files.iter().map(|(name, _)| widen(name)).collect();
    let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let starts: Vec<*mut c_char> =
        files.iter().map(|(_, items)| items.as_ptr().cast_mut().cast()).collect();
    let lengths: Vec<_> = files.iter().map(|(_, items)| items.len()).collect();
    // SAFETY: the lists are equally long. The runtime only reads the files, and copies them while
    // it makes the session, which they outlive. In the C header, the function's name has `Files`.
    unsafe {
        call!(api.AddExternalInitializersFromMemory(
            settings.pointer(),
            names.as_ptr(),
            starts.as_ptr(),
            lengths.as_ptr(),
            files.len(),
        ))
    }
}
