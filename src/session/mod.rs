//! Running any model on named arrays.

mod origins;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use indexmap::IndexMap;

use self::origins::Origins;
use crate::array::{Array, DType};
use crate::error::{Result, error};
use crate::interface::{Interface, Strictness};
use crate::proto::ModelProto;
use crate::proto::whole::folder_of;
use crate::runtime::{LoadedModel, SessionOptions};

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
        let model = LoadedModel::from_proto(model, folder, options);
        Ok(Self {
            model: model.map_err(|failure| origins.explain(failure))?,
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
        // The runtime reads external data itself, so that large weights are in memory once.
        let model = ModelProto::load_without_external_data(&path)?;
        Self::prepare(&model, Some(folder_of(path.as_ref())), &SessionOptions::default())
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
        let interface = &self.interface;
        let placed = interface.place(inputs)?;
        if let Some(&missing) = self.required.iter().find(|&&position| placed[position].is_none()) {
            return Err(error!(Value, "input {:?} is missing", interface.inputs.keys()[missing]));
        }
        interface.check(
            &placed,
            if interface.is_own { Strictness::All } else { Strictness::AsRuntime },
        )?;
        let mut feeds = Vec::with_capacity(placed.len());
        for (name, var) in interface.inputs.keys().zip(&placed) {
            let Some(var) = var else { continue };
            let mut tensors = (Array::of_var(var.clone()).tensors())
                .map_err(|error| error.context(format_args!("input {name:?}")))?;
            feeds.push((name.as_str(), tensors.remove(0)));
        }
        let feeds: Vec<_> = feeds.iter().map(|(name, tensor)| (*name, tensor)).collect();
        let explained = |failure| match interface.check(&placed, Strictness::All) {
            Ok(_) => self.origins.explain(failure),
            Err(misfit) => error!(Shape, "{misfit}, and the run failed: {failure}"),
        };
        let tensors: Vec<_> =
            self.model.run(&feeds).map_err(explained)?.into_iter().map(Array::constant).collect();
        let arrays = interface.output_arrays.iter();
        arrays.map(|array| Ok((array.name.clone(), array.assemble(&tensors)?))).collect()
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
