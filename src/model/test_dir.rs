//! Test directories, in the layout that ONNX's and ONNX Runtime's test runners read.
//!
//! ```text
//! model.onnx
//! config.txt (optional)
//! test_data_set_0/input_0.pb
//! test_data_set_0/output_0.pb
//! ```

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use super::deviation::{Deviation, Tolerance, Widths};
use super::given::{Ends, Given};
use super::inputs::Inputs;
use super::run::{Run, Runner};
use super::show::{Name, counted};
use super::values::{NamedValue, entries, has_extension, stem};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::proto::ModelProto;
use crate::proto::flat::Flat;
use crate::proto::whole::{folder_of, io_error, write_folder};
use crate::runtime::SessionOptions;

/// How many levels of folders [`find`] searches.
const MAX_DEPTH: usize = 4;

/// What [`run`] found for one model. It prints as a report.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Report {
    /// The model's file.
    pub model: String,
    /// Whether every data set passed.
    pub passed: bool,
    /// The data sets, in natural order.
    pub data_sets: Vec<DataSet>,
}

/// The result of one data set in a [`Report`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DataSet {
    /// Its folder's name.
    pub name: String,
    /// Whether the model ran and every output is close to the expected one.
    pub passed: bool,
    /// Why the runtime could not run it.
    pub error: Option<String>,
    /// The model's outputs.
    pub outputs: Vec<Output>,
}

/// The result of one output in a [`DataSet`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Output {
    /// Its name.
    pub name: String,
    /// How far it is from the expected value.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub deviation: Deviation,
}

/// Writes a model and one data set into a new or empty folder, whole or not at all.
///
/// Outputs that `expected` does not give are computed, and only that needs ONNX Runtime.
///
/// Fails as [`Runner::run`] does, or if the folder holds files or cannot be written.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path().join("dense");
/// let dense = proto::ModelProto::load("tests/models/dense.onnx")?;
/// model::test_dir::create(&dense, &folder, &Default::default(), &[], &Default::default())?;
/// assert!(folder.join("test_data_set_0/output_0.pb").exists());
/// # Ok::<(), ox::Error>(())
/// ```
pub fn create(
    model: &ModelProto,
    folder: impl AsRef<Path>,
    inputs: &Inputs,
    expected: &[Given],
    options: &SessionOptions,
) -> Result<()> {
    let graph = Flat::for_rewrite(model)?.graph;
    let (resolved, ends) = (inputs.resolve(&Ends::inputs(graph))?, Ends::outputs(graph));
    let mut outputs = ends.assign(expected)?;
    if outputs.len() < ends.all.len() {
        let computed = Runner::new(model, options)?.feed(&resolved);
        for NamedValue { name, value } in computed.map_err(|error| inputs.advise(error))? {
            outputs.entry(name).or_insert(value);
        }
    }
    let outputs =
        graph.output.iter().map(|info| NamedValue::new(info.name(), outputs[info.name()].clone()));
    let run = Run { inputs: resolved, outputs: outputs.collect(), timing: None };
    write_folder(folder.as_ref(), |draft| {
        let data_set = draft.join("test_data_set_0");
        fs::create_dir(&data_set).map_err(io_error)?;
        run.write(&data_set, "pb")?;
        model.save(draft.join("model.onnx"))
    })
}

/// Lists the models to test at a path: a model itself, the one in a test directory, or those of
/// all test directories up to four levels below.
///
/// Fails if there is none, or if a test directory holds several models.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let error = model::test_dir::find("tests/models").unwrap_err();
/// assert!(error.to_string().contains("no test directory"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn find(path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let path = path.as_ref();
    if path.is_file() {
        return Ok(vec![path.into()]);
    }
    let found = search(path, MAX_DEPTH)?;
    ensure!(
        !found.is_empty(),
        Io,
        "{path:?} holds no test directory: a model beside test_data_set_0"
    );
    Ok(found)
}

fn search(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let (folders, mut files): (Vec<_>, Vec<_>) =
        entries(folder)?.into_iter().partition(|path| path.is_dir());
    if folders.iter().any(|folder| is_data_set(folder)) {
        files.retain(|file| has_extension(file, "onnx"));
        ensure!(!files.is_empty(), Io, "{folder:?} holds data sets but no .onnx file");
        ensure!(
            files.len() == 1,
            Io,
            "{folder:?} holds {} models; name the one to test",
            files.len()
        );
        return Ok(files);
    }
    let deeper = folders.iter().filter(|_| depth > 0).map(|folder| search(folder, depth - 1));
    Ok(deeper.collect::<Result<Vec<_>>>()?.concat())
}

fn is_data_set(path: &Path) -> bool {
    stem(path).starts_with("test_data_set") && path.is_dir()
}

/// Runs every data set beside a model's file, and compares the outputs with the expected ones.
///
/// Parts of `tolerance` that are left to their defaults come from `per_sample_tolerance` and
/// `relative_per_sample_tolerance` in a `config.txt` beside the model, if it has them.
///
/// If ONNX Runtime refuses the model or a data set, that test fails. This function fails if there
/// is no runtime or no data set, or if a file is missing or malformed.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path().join("dense");
/// # let dense = proto::ModelProto::load("tests/models/dense.onnx")?;
/// # model::test_dir::create(&dense, &folder, &Default::default(), &[], &Default::default())?;
/// for path in model::test_dir::find(&folder)? {
///     assert!(model::test_dir::run(path, Default::default(), &Default::default())?.passed);
/// }
/// # Ok::<(), ox::Error>(())
/// ```
pub fn run(
    model: impl AsRef<Path>,
    tolerance: Tolerance,
    options: &SessionOptions,
) -> Result<Report> {
    let model = model.as_ref();
    let config = folder_of(model).join("config.txt");
    let configured = configured_tolerance(&config)
        .map_err(|error| error.context(format_args!("cannot load {config:?}")))?;
    let tolerance = tolerance.or(configured);
    let runner = failed_test(Runner::open(model, options))?;
    let mut data_sets = Vec::new();
    for folder in entries(folder_of(model))?.into_iter().filter(|path| is_data_set(path)) {
        let outcome = match &runner {
            Ok(runner) => failed_test(run_data_set(runner, &folder, tolerance))?,
            Err(cause) => Err(cause.clone()),
        };
        data_sets.push(DataSet {
            name: folder.file_name().unwrap_or_default().to_string_lossy().into(),
            passed: outcome
                .as_ref()
                .is_ok_and(|outputs| outputs.iter().all(|output| output.deviation.close)),
            error: outcome.as_ref().err().cloned(),
            outputs: outcome.unwrap_or_default(),
        });
    }
    ensure!(
        !data_sets.is_empty(),
        Io,
        "there is no folder such as test_data_set_0 beside {model:?}"
    );
    let passed = data_sets.iter().all(|data_set| data_set.passed);
    Ok(Report { model: model.to_string_lossy().into(), passed, data_sets })
}

/// Reads ONNX Runtime's lines of `key: value`. Other keys are for its runner alone.
fn configured_tolerance(config: &Path) -> Result<Tolerance> {
    if !config.is_file() {
        return Ok(Tolerance::default());
    }
    let text = fs::read_to_string(config).map_err(io_error)?;
    let (mut absolute, mut relative) = (None, None);
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let entry = line.split('#').next().unwrap_or_default().trim();
        let (key, value) = entry.split_once(':').unwrap_or((entry, ""));
        let malformed =
            || error!(Value, "line {number} is {line:?}; write it as per_sample_tolerance: 0.001");
        let part = match key.trim_end() {
            "per_sample_tolerance" => &mut absolute,
            "relative_per_sample_tolerance" => &mut relative,
            // A tolerance that is misspelled must not go unnoticed.
            _ if entry.to_lowercase().contains("tolerance") => return Err(malformed()),
            _ => continue,
        };
        *part = Some(value.trim().parse().map_err(|_| malformed())?);
    }
    Tolerance::partial(absolute, relative)
}

/// Separates what the runtime refuses from what is wrong with the files.
fn failed_test<T>(result: Result<T>) -> Result<Result<T, String>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Runtime => Ok(Err(error.to_string())),
        other => other.map(Ok),
    }
}

fn run_data_set(runner: &Runner, folder: &Path, tolerance: Tolerance) -> Result<Vec<Output>> {
    let complete = |ends: &Ends| {
        let values = ends.assign(&[Given::Path(folder.into())])?;
        match ends.required().find(|&name| !values.contains_key(name)) {
            Some(name) => Err(error!(Io, "{folder:?} holds no file for {name:?}")),
            None => Ok(values),
        }
    };
    let (inputs, expected) = (complete(&runner.inputs)?, complete(&runner.outputs)?);
    let inputs: Vec<_> =
        inputs.into_iter().map(|(name, value)| NamedValue::new(name, value)).collect();
    let judge = |NamedValue { name, value }| {
        Ok(Output {
            deviation: Deviation::between(&expected[&name], &value, tolerance, Widths::Same)?,
            name,
        })
    };
    runner.feed(&inputs)?.into_iter().map(judge).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = |passed| if passed { "passed" } else { "FAILED" };
        let count = counted(self.data_sets.len(), "data set");
        writeln!(f, "{} {} ({count})", verdict(self.passed), Name(&self.model))?;
        for data_set in &self.data_sets {
            let name = Name(&data_set.name);
            if let Some(error) = &data_set.error {
                writeln!(f, "  FAILED {name}: {}", Name(error))?;
            }
            for Output { name: output, deviation } in &data_set.outputs {
                writeln!(
                    f,
                    "  {} {name}, {}: {deviation}",
                    verdict(deviation.close),
                    Name(output)
                )?;
            }
        }
        Ok(())
    }
}
