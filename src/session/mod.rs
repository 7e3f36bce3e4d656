//! Running any model on named arrays.

mod arrays;
mod schema;

use std::fmt;
use std::path::Path;

use indexmap::IndexMap;

use self::arrays::Output;
use self::schema::Schema;
use crate::array::{Array, DType};
use crate::dtypes::built_in;
use crate::error::Result;
use crate::proto::whole::folder_of;
use crate::proto::{ModelProto, ValueInfoProto};
use crate::runtime::{LoadedModel, SessionOptions};

/// A model that is loaded into ONNX Runtime. Threads may share it, and run it at the same time.
///
/// Where the model's `ndonnx_schema` metadata gives the dtypes, it takes and returns whole arrays:
/// a nullable `x`, and not the tensors `x_values` and `x_null`.
pub struct Session {
    model: LoadedModel,
    /// The names of the tensors.
    inputs: Vec<String>,
    outputs: Vec<String>,
    schema: Schema,
    /// The dtypes that the schema may name.
    dtypes: Vec<DType>,
    arrays: Vec<Output>,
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
        Self::prepare(model, None, options)
    }

    /// `folder` holds the model's external data, if that is not loaded.
    fn prepare(
        model: &ModelProto,
        folder: Option<&Path>,
        options: &SessionOptions,
    ) -> Result<Self> {
        let names = |values: &[ValueInfoProto]| {
            values.iter().map(|value| value.name().to_owned()).collect()
        };
        let (inputs, outputs) = model
            .graph
            .as_ref()
            .map(|graph| (names(&graph.input), names(&graph.output)))
            .unwrap_or_default();
        let (schema, model) =
            (Schema::of(model)?, LoadedModel::from_proto(model, folder, options)?);
        let (dtypes, arrays) = (Vec::new(), Vec::new());
        Ok(Self { model, inputs, outputs, schema, dtypes, arrays }.with_dtypes(built_in()))
    }

    /// Lets it return arrays of your own dtypes, and of their nullable forms. Until it knows an
    /// output's dtype, it returns that output's tensors one by one.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// # struct Metres;
    /// # impl CustomDType for Metres {
    /// #     fn name(&self) -> String { "metres".into() }
    /// #     fn fields(&self) -> Vec<(String, DType)> { vec![("length".into(), DType::FLOAT64)] }
    /// # }
    /// let metres = DType::new(Metres);
    /// let model = build::<&str>([], [("y", &zeros([2], metres.clone())?)])?;
    /// let session = Session::new(&model)?.with_dtypes([metres.clone()]);
    /// assert_eq!(session.run::<&str>([])?["y"].dtype(), metres);
    /// # Ok::<(), ox::Error>(())
    /// ```
    #[must_use]
    pub fn with_dtypes(mut self, dtypes: impl IntoIterator<Item = DType>) -> Self {
        self.dtypes.extend(dtypes.into_iter().flat_map(|dtype| [dtype.nullable(), dtype]));
        self.arrays = self.group_outputs();
        self
    }

    /// Loads a model from a file. Fails as [`ModelProto::load`] and [`new`](Self::new) do.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(Session::load("absent.onnx").unwrap_err().kind(), ErrorKind::Io);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        // The runtime reads external data itself, so that large weights are in memory once.
        let model = ModelProto::load_without_external_data(&path)?;
        Self::prepare(&model, Some(folder_of(path.as_ref())), &SessionOptions::default())
    }

    /// Runs the model on values, and returns all of its outputs in its order.
    ///
    /// An input may also be given without nulls if it is nullable, or tensor by tensor.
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
            self.feed(name.as_ref(), array, &mut tensors)?;
        }
        let outputs = self.model.run(
            &tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect::<Vec<_>>(),
        )?;
        self.arrays.iter().map(|array| array.assemble(&outputs)).collect()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("inputs", &self.input_names())
            .field("outputs", &self.arrays.iter().map(Output::name).collect::<Vec<_>>())
            .finish()
    }
}
