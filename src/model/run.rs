//! Running any model.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use super::given::{Ends, as_declared};
use super::inputs::Inputs;
use super::show::counted;
use super::values::NamedValue;
use crate::error::{ErrorKind, Result, error};
use crate::proto::ModelProto;
use crate::proto::flat::Flat;
use crate::proto::whole::{folder_of, write_folder};
use crate::runtime::{LoadedModel, SessionOptions};

/// A model that is ready to run on [`Value`](super::Value)s of any type.
pub struct Runner {
    loaded: LoadedModel,
    pub(super) inputs: Ends,
    pub(super) outputs: Ends,
    /// An output may be listed more than once.
    output_names: Vec<String>,
}

/// The values of one run. It prints as its outputs and its timing.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Run {
    /// The inputs, given or random.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub inputs: Vec<NamedValue>,
    /// The outputs, in the model's order.
    pub outputs: Vec<NamedValue>,
    /// How long the repeated runs took, if there were any.
    pub timing: Option<Timing>,
}

/// The times of repeated runs, in seconds.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Timing {
    /// How many runs were timed.
    pub runs: usize,
    /// The shortest.
    pub min: f64,
    /// The median.
    pub median: f64,
    /// The mean.
    pub mean: f64,
    /// The longest.
    pub max: f64,
}

impl Runner {
    /// Prepares a model that is in memory.
    ///
    /// Fails as [`validate`](super::validate) does, if external data is not loaded, or if ONNX
    /// Runtime is missing or refuses the model.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let dense = proto::ModelProto::load("tests/models/dense.onnx")?;
    /// let runner = model::Runner::new(&dense, &SessionOptions::default().optimize(false))?;
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn new(model: &ModelProto, options: &SessionOptions) -> Result<Self> {
        Self::prepare(model, None, options)
    }

    /// Prepares a model from its file. The runtime reads any external data itself, so that large
    /// weights are in memory once.
    ///
    /// Fails as [`ModelProto::load`] and [`new`](Self::new) do.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let runner = model::Runner::open("tests/models/dense.onnx", &SessionOptions::default())?;
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>, options: &SessionOptions) -> Result<Self> {
        let path = path.as_ref();
        let model = ModelProto::load_without_external_data(path)?;
        Self::prepare(&model, Some(folder_of(path)), options).map_err(|error| match error.kind() {
            ErrorKind::RuntimeUnavailable => error,
            _ => error.context(format_args!("cannot load {path:?}")),
        })
    }

    fn prepare(
        model: &ModelProto,
        folder: Option<&Path>,
        options: &SessionOptions,
    ) -> Result<Self> {
        let graph = Flat::new(model)?.graph;
        Ok(Self {
            loaded: LoadedModel::from_proto(model, folder, options)?,
            inputs: Ends::inputs(graph),
            outputs: Ends::outputs(graph),
            output_names: graph.output.iter().map(|info| info.name().into()).collect(),
        })
    }

    /// Runs the model once.
    ///
    /// Fails if an input cannot be read or made up, does not fit, or makes a node fail.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let runner = model::Runner::open("tests/models/dense.onnx", &SessionOptions::default())?;
    /// let run = runner.run(&model::Inputs::default())?;
    /// assert!(run.to_string().starts_with("y: float32[1, 8]"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn run(&self, inputs: &Inputs) -> Result<Run> {
        self.time(inputs, 0, |_| ())
    }

    /// Runs the model once for its outputs, and then times `repeats` more runs on the same inputs.
    /// `progress` hears how many of those are done.
    ///
    /// Fails as [`run`](Self::run) does.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let runner = model::Runner::open("tests/models/dense.onnx", &SessionOptions::default())?;
    /// let timing = runner.time(&model::Inputs::default(), 5, |_| ())?.timing.unwrap();
    /// assert!(timing.runs == 5 && timing.min <= timing.median);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn time(
        &self,
        inputs: &Inputs,
        repeats: usize,
        mut progress: impl FnMut(usize),
    ) -> Result<Run> {
        let (resolved, mut seconds) = (inputs.resolve(&self.inputs)?, Vec::new());
        let outputs = self.repeat(&resolved, repeats, &mut |time| {
            seconds.push(time.as_secs_f64());
            progress(seconds.len());
        });
        let outputs = outputs.map_err(|error| inputs.advise(error))?;
        seconds.sort_by(f64::total_cmp);
        let timing = (repeats > 0).then(|| Timing {
            runs: repeats,
            min: seconds[0],
            median: seconds[(repeats - 1) / 2].midpoint(seconds[repeats / 2]),
            mean: seconds.iter().sum::<f64>() / repeats as f64,
            max: seconds[repeats - 1],
        });
        Ok(Run { inputs: resolved, outputs, timing })
    }

    /// Runs on those of the values that the model has inputs for.
    pub(super) fn feed(&self, inputs: &[NamedValue]) -> Result<Vec<NamedValue>> {
        self.repeat(inputs, 0, &mut drop)
    }

    fn repeat(
        &self,
        inputs: &[NamedValue],
        repeats: usize,
        timed: &mut dyn FnMut(Duration),
    ) -> Result<Vec<NamedValue>> {
        let feeds = inputs
            .iter()
            .filter_map(|input| Some((&self.inputs.all.get(&input.name)?.0, &input.value)));
        let feeds: Vec<_> = feeds.collect();
        let outputs = self.loaded.run_values(&feeds, repeats, timed)?;
        let name = |(name, value): (&String, _)| {
            Ok(NamedValue::new(name, as_declared(value, self.outputs.declared(name)?)))
        };
        self.output_names.iter().zip(outputs).map(name).collect()
    }
}

impl Inputs {
    /// Adds to the failure of a run that made-up inputs are its likely cause.
    pub(super) fn advise(&self, error: crate::Error) -> crate::Error {
        if error.kind() != ErrorKind::Runtime || !self.given.is_empty() {
            return error;
        }
        error!(Runtime, "{error} (the inputs were random; set their range and sizes, or give them)")
    }
}

impl Run {
    /// Writes `input_0.pb`, `output_0.pb` and so on into a new or empty folder, whole or not at all.
    ///
    /// Fails if the folder holds files or cannot be written.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// # let scratch = tempfile::tempdir().unwrap();
    /// # let folder = scratch.path().join("run");
    /// let runner = model::Runner::open("tests/models/dense.onnx", &SessionOptions::default())?;
    /// runner.run(&model::Inputs::default())?.save(&folder)?;
    /// assert_eq!(model::NamedValue::load(folder.join("output_0.pb"))?.name, "y");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        write_folder(folder.as_ref(), |draft| self.write(draft, "pb"))
    }

    /// Like [`save`](Self::save), with `.npy` files, which hold only tensors and no names.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// # let scratch = tempfile::tempdir().unwrap();
    /// # let folder = scratch.path().join("run");
    /// let runner = model::Runner::open("tests/models/dense.onnx", &SessionOptions::default())?;
    /// runner.run(&model::Inputs::default())?.save_npy(&folder)?;
    /// assert!(folder.join("output_0.npy").exists());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn save_npy(&self, folder: impl AsRef<Path>) -> Result<()> {
        write_folder(folder.as_ref(), |draft| self.write(draft, "npy"))
    }

    pub(super) fn write(&self, folder: &Path, extension: &str) -> Result<()> {
        for (role, values) in [("input", &self.inputs), ("output", &self.outputs)] {
            for (number, value) in values.iter().enumerate() {
                value.save(folder.join(format!("{role}_{number}.{extension}")))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outputs.iter().try_for_each(|output| output.fmt(f))?;
        self.timing.iter().try_for_each(|timing| timing.fmt(f))
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, mean, min, max] =
            [self.median, self.mean, self.min, self.max].map(Duration::from_secs_f64);
        let runs = counted(self.runs, "run");
        writeln!(f, "{runs}: median {median:.2?}, mean {mean:.2?}, min {min:.2?}, max {max:.2?}")
    }
}
