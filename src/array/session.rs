//! Running any model on named arrays.

use std::fmt;
use std::path::Path;

use indexmap::IndexMap;

use super::Array;
use crate::error::{Result, ensure};
use crate::proto::{ModelProto, ValueInfoProto};
use crate::runtime::{LoadedModel, SessionOptions};

/// A model that is loaded into ONNX Runtime. Threads may share it, and run it at the same time.
pub struct Session {
    model: LoadedModel,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

impl Session {
    /// Loads a model with the runtime's defaults. Fails if there is no runtime, or it refuses the model.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N"], DType::INT32)?;
    /// let session = Session::new(&build([("x", &x)], [("y", &-&x)])?)?;
    /// assert_eq!(session.run([("x", &asarray([1, 2])?)])?["y"].to_vec::<i32>()?, [-1, -2]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn new(model: &ModelProto) -> Result<Self> {
        Self::with_options(model, &SessionOptions::default())
    }

    /// Like [`new`](Self::new), with options.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let model = build::<&str>([], [("y", &asarray(7)?)])?;
    /// let session = Session::with_options(&model, &SessionOptions::default().threads(1))?;
    /// assert_eq!(session.run::<&str>([])?["y"].item::<i32>()?, 7);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn with_options(model: &ModelProto, options: &SessionOptions) -> Result<Self> {
        let names = |values: &[ValueInfoProto]| {
            values.iter().map(|value| value.name().to_owned()).collect()
        };
        let (inputs, outputs) = model
            .graph
            .as_ref()
            .map(|graph| (names(&graph.input), names(&graph.output)))
            .unwrap_or_default();
        Ok(Self { model: LoadedModel::load(&model.to_bytes()?, options)?, inputs, outputs })
    }

    /// Loads a model from a file. Fails as [`ModelProto::load`] and [`new`](Self::new) do.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(Session::load("absent.onnx").unwrap_err().kind(), ErrorKind::Io);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&ModelProto::load(path)?)
    }

    /// Runs the model on values, and returns all of its outputs in its order.
    ///
    /// Fails if an input is lazy, missing, unknown, or not of the model's dtype and shape.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument([2], DType::INT32)?;
    /// let session = Session::new(&build([("x", &x)], [("y", &x)])?)?;
    /// let error = session.run([("z", &asarray([1, 2])?)]).unwrap_err();
    /// assert!(error.to_string().contains(r#"no input "z""#));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn run<'a, Name: AsRef<str>>(
        &self,
        inputs: impl IntoIterator<Item = (Name, &'a Array)>,
    ) -> Result<IndexMap<String, Array>> {
        let mut tensors = IndexMap::new();
        for (name, array) in inputs {
            let name = name.as_ref();
            let fields =
                array.tensors().map_err(|error| error.context(format_args!("input {name:?}")))?;
            for ((suffix, _), tensor) in array.dtype.tensors().into_iter().zip(fields) {
                let name = format!("{name}{suffix}");
                ensure!(
                    self.inputs.contains(&name),
                    Value,
                    "the model has no input {name:?}; its inputs are {:?}",
                    self.inputs
                );
                ensure!(!tensors.contains_key(&name), Value, "input {name:?} is given twice");
                tensors.insert(name, tensor);
            }
        }
        let outputs = self.model.run(
            &tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect::<Vec<_>>(),
        )?;
        Ok(self.outputs.iter().cloned().zip(outputs.into_iter().map(Array::constant)).collect())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("inputs", &self.inputs)
            .field("outputs", &self.outputs)
            .finish()
    }
}
