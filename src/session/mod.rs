//! Running any model on named arrays.

mod info;
mod input;
mod options;
mod origins;
mod outputs;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use self::origins::Origins;
use crate::array::{Array, DType};
use crate::error::{Error, ErrorKind, Result, error};
use crate::graph::PartialType;
use crate::interface::{Interface, Strictness};
use crate::proto::ModelProto;
use crate::proto::whole::folder_of;
use crate::runtime::{Feed, List, LoadedModel, SessionOptions};

pub use self::info::ArrayInfo;
pub use self::input::Input;
pub use self::options::RunOptions;
pub use self::outputs::Outputs;

/// A model that is loaded into ONNX Runtime. Threads may share it, and run it at the same time.
///
/// Where the model's `ndonnx_schema` metadata gives the dtypes, it takes and returns whole arrays:
/// a nullable `x`, and not the tensors `x_values` and `x_null`.
pub struct Session {
    model: LoadedModel,
    interface: Interface,
    origins: Origins,
    /// The positions of the input tensors that have no default.
    required: Vec<usize>,
    output_types: Vec<PartialType>,
    metadata: IndexMap<String, String>,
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
        let graph = model.graph.as_ref().ok_or_else(|| error!(Model, "the model has no graph"))?;
        let interface = Interface::new(model, &graph.input, &graph.output)?;
        let sparse = graph.sparse_initializer.iter().filter_map(|sparse| sparse.values.as_ref());
        let defaults: HashSet<_> =
            graph.initializer.iter().chain(sparse).map(|own| own.name()).collect();
        // An input that is not a tensor may be an optional.
        let required = (interface.inputs.iter().enumerate())
            .filter(|(_, (name, own))| own.format.is_some() && !defaults.contains(name.as_str()))
            .map(|(position, _)| position)
            .collect();
        let origins = if interface.is_own {
            Origins::of(graph, &model.functions)
        } else {
            Origins::default()
        };
        let loaded = LoadedModel::from_proto(model, folder, options);
        let entries = model.metadata_props.iter();
        Ok(Self {
            model: loaded.map_err(|failure| origins.explain(failure))?,
            output_types: graph.output.iter().map(|info| interface.declared(info)).collect(),
            metadata: entries.map(|entry| (entry.key().into(), entry.value().into())).collect(),
            interface,
            origins,
            required,
        })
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
        self.interface.add_dtypes(dtypes);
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
        Self::load_with(path, &SessionOptions::default())
    }

    /// Like [`load`](Self::load), with options.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let options = SessionOptions::default().threads(1);
    /// let session = Session::load_with("tests/models/dense.onnx", &options)?;
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load_with(path: impl AsRef<Path>, options: &SessionOptions) -> Result<Self> {
        // The runtime reads external data itself, so that large weights are in memory once.
        let model = ModelProto::load_without_external_data(&path)?;
        Self::prepare(&model, Some(folder_of(path.as_ref())), options)
    }

    /// Runs the model on values, and returns all of its outputs in its order.
    ///
    /// An input may also be given without nulls if it is nullable, or tensor by tensor.
    ///
    /// Fails if an input is lazy, missing, unknown, or not of the model's dtype and shape. Axes
    /// of one name must be of one size. Other exporters misuse names, so for their models that is
    /// reported only if the run fails.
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
        self.run_with(inputs, &RunOptions::default())?.arrays()
    }

    /// Like [`run`](Self::run), on any [`Input`] and with options. Slices and `ndarray` views go in
    /// without a copy, and the [`Outputs`] can be read without one.
    ///
    /// It also fails if a chosen output is unknown, with [`ErrorKind::TimedOut`], and with
    /// [`ErrorKind::Cancelled`].
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N", 2], DType::FLOAT32)?;
    /// let session = Session::new(&build([("x", &x)], [("sums", &x.sum(1)?)])?)?;
    ///
    /// let batch = ndarray::array![[1_f32, 2.0], [3.0, 4.0]];
    /// let outputs = session.run_with([("x", batch.view())], &RunOptions::default())?;
    /// assert_eq!(outputs.view::<f32>("sums")?.as_slice(), Some(&[3.0, 7.0][..]));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn run_with<'a>(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Input<'a>>)>,
        options: &RunOptions,
    ) -> Result<Outputs<'_>> {
        let mut placed: List<_> = self.interface.inputs.iter().map(|_| None).collect();
        for (name, input) in inputs {
            input.into().place(&self.interface, &mut placed, name.as_ref())?;
        }
        self.run_placed(&placed, options)
    }

    fn run_placed(&self, placed: &[Option<Feed>], options: &RunOptions) -> Result<Outputs<'_>> {
        let (interface, limits) = (&self.interface, options.limits());
        if let Some(&missing) = self.required.iter().find(|&&position| placed[position].is_none()) {
            return Err(error!(Value, "input {:?} is missing", interface.inputs.keys()[missing]));
        }
        let strictness = if interface.is_own { Strictness::All } else { Strictness::AsRuntime };
        interface.check(placed, strictness)?;
        let feeds: List<_> = (interface.inputs.keys().zip(placed))
            .filter_map(|(name, feed)| Some((name.as_str(), feed.as_ref()?)))
            .collect();
        let arrays = options.choose(&interface.output_arrays)?;
        let positions: List<_> = arrays.iter().flat_map(|array| &array.tensors).copied().collect();
        let explained =
            |failure: Error| match (failure.kind(), interface.check(placed, Strictness::All)) {
                (ErrorKind::Cancelled | ErrorKind::TimedOut, _) => failure,
                (_, Ok(_)) => self.origins.explain(failure),
                (_, Err(misfit)) => error!(Shape, "{misfit}, and the run failed: {failure}"),
            };
        let tensors = self.model.run(&feeds, &positions, &limits).map_err(explained)?;
        Ok(Outputs { interface, arrays, tensors })
    }

    /// Ends the profile that [`SessionOptions::profile`] began, and returns the path of its file,
    /// which is in Chrome's trace format. Fails if the session is not profiling.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// # let folder = tempfile::tempdir().unwrap();
    /// let options = SessionOptions::default().profile(folder.path().join("dense"));
    /// let session = Session::load_with("tests/models/dense.onnx", &options)?;
    /// assert!(session.end_profiling()?.is_file());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn end_profiling(&self) -> Result<PathBuf> {
        self.model.end_profiling()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outputs = self.interface.output_arrays.iter().map(|array| &array.name);
        f.debug_struct("Session")
            .field("inputs", &self.interface.input_names())
            .field("outputs", &outputs.collect::<Vec<_>>())
            .finish()
    }
}
