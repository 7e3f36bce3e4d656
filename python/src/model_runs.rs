//! The tools that run any model, and tensor files. Values cross as the bytes of ONNX's messages.

use std::collections::BTreeMap;
use std::path::PathBuf;

use onnxarray::model::{self, Given, ImageOptions, NamedValue, Runner, Tolerance, Value, test_dir};

use crate::model::{Checked, Report, report};
use crate::prelude::*;
use crate::session::Options;

/// A value for Python: its name, the kind of its message, and that message.
type Encoded = (String, &'static str, Vec<u8>);

fn encode(named: &NamedValue) -> ox::Result<Encoded> {
    let kind = match named.value {
        Value::Sequence(_) => "sequence",
        Value::Map(_) => "map",
        Value::Optional(_) => "optional",
        _ => "tensor",
    };
    Ok((named.name.clone(), kind, named.to_bytes()?))
}

/// A given value: a name or `None`, and a message or a path.
struct GivenValue(Given);

impl FromPyObject<'_, '_> for GivenValue {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (name, source): (Option<String>, Bound<'_, PyAny>) = object.extract()?;
        Ok(Self(match (name, source.extract::<&[u8]>()) {
            (Some(name), Ok([])) => Given::Value(NamedValue::new(name, Value::Optional(None))),
            (Some(name), Ok(bytes)) => {
                Given::Value(NamedValue::new(name, NamedValue::from_bytes(bytes).or_raise()?.value))
            }
            (Some(name), Err(_)) => Given::NamedFile(name, source.extract()?),
            (None, _) => Given::Path(source.extract()?),
        }))
    }
}

fn given(sources: Vec<GivenValue>) -> Vec<Given> {
    sources.into_iter().map(|source| source.0).collect()
}

/// The attributes of `onnxarray.model.Random`.
#[derive(FromPyObject)]
struct Random {
    seed: u64,
    dims: BTreeMap<String, usize>,
    shapes: BTreeMap<String, Vec<usize>>,
    range: [f64; 2],
    ranges: BTreeMap<String, [f64; 2]>,
}

#[derive(FromPyObject)]
struct Inputs(Vec<GivenValue>, Random);

impl From<Inputs> for model::Inputs {
    fn from(Inputs(sources, random): Inputs) -> Self {
        let (mut inputs, range) = (Self::default(), |[low, high]: [f64; 2]| low..=high);
        (inputs.given, inputs.seed, inputs.range) =
            (given(sources), random.seed, range(random.range));
        (inputs.dims, inputs.shapes) = (random.dims, random.shapes);
        inputs.ranges = random.ranges.into_iter().map(|(name, ends)| (name, range(ends))).collect();
        inputs
    }
}

#[pyfunction]
fn run(
    model: &Bound<'_, PyAny>,
    inputs: Inputs,
    options: Options,
    repeats: usize,
    folder: Option<PathBuf>,
) -> PyResult<(Vec<Encoded>, Option<Report>)> {
    let runner = match model.extract::<PathBuf>() {
        Ok(path) => detached(|| Runner::open(path, &options.0))?,
        Err(_) => {
            let Checked(loaded) = model.extract()?;
            detached(|| Runner::new(&loaded, &options.0))?
        }
    };
    let run = detached(|| runner.time(&inputs.into(), repeats, drop))?;
    folder.map(|folder| detached(|| run.save(folder))).transpose()?;
    let outputs = detached(|| run.outputs.iter().map(encode).collect())?;
    Ok((outputs, run.timing.map(report).transpose()?))
}

#[pyfunction]
fn create_test_dir(
    model: Checked,
    folder: PathBuf,
    inputs: Inputs,
    expected: Vec<GivenValue>,
    options: Options,
) -> PyResult<()> {
    detached(|| test_dir::create(&model.0, folder, &inputs.into(), &given(expected), &options.0))
}

#[pyfunction]
fn run_test_dir(
    path: PathBuf,
    options: Options,
    atol: Option<f64>,
    rtol: Option<f64>,
) -> PyResult<Vec<Report>> {
    let (tolerance, options) = (Tolerance::partial(atol, rtol).or_raise()?, options.0);
    let models = detached(|| test_dir::find(path))?;
    models
        .iter()
        .map(|model| report(detached(|| test_dir::run(model, tolerance, &options))?))
        .collect()
}

#[pyfunction]
fn compare(
    first: Checked,
    second: Option<Checked>,
    options: [Options; 2],
    inputs: Inputs,
    atol: f64,
    rtol: f64,
) -> PyResult<Report> {
    let [ours, theirs] = options.map(|own| own.0);
    let sides = [(&first.0, &ours), (&second.as_ref().unwrap_or(&first).0, &theirs)];
    report(detached(|| model::compare(sides, &inputs.into(), Tolerance::new(atol, rtol)?))?)
}

#[pyfunction]
fn compare_saved(
    model: Checked,
    folder: PathBuf,
    options: Options,
    inputs: Inputs,
    atol: f64,
    rtol: f64,
) -> PyResult<Report> {
    let tolerance = Tolerance::new(atol, rtol).or_raise()?;
    report(detached(|| {
        model::compare_saved(&model.0, &options.0, folder, &inputs.into(), tolerance)
    })?)
}

#[pyfunction]
fn load_tensor(path: PathBuf) -> PyResult<Encoded> {
    detached(|| encode(&NamedValue::load(path)?))
}

#[pyfunction]
fn save_tensor(message: &[u8], name: String, path: PathBuf) -> PyResult<()> {
    detached(|| NamedValue::new(name, NamedValue::from_bytes(message)?.value).save(path))
}

#[pyfunction]
fn random_tensor(dtype: &str, shape: Vec<usize>, range: [f64; 2], seed: u64) -> PyResult<Encoded> {
    detached(|| {
        encode(&NamedValue::new(
            "",
            model::random_tensor(dtype, &shape, range[0]..=range[1], seed)?,
        ))
    })
}

#[pyfunction]
fn image_tensor(
    path: PathBuf,
    size: Option<[u32; 2]>,
    flags: [bool; 4],
    divisor: Option<f32>,
) -> PyResult<Encoded> {
    let mut options = ImageOptions::default();
    (options.size, options.divisor) = (size.map(Into::into), divisor);
    [options.channels_last, options.batch, options.gray, options.bytes] = flags;
    detached(|| encode(&NamedValue::new("", model::image_tensor(path, &options)?)))
}

exports!(
    compare,
    compare_saved,
    create_test_dir,
    image_tensor,
    load_tensor,
    random_tensor,
    run,
    run_test_dir,
    save_tensor
);
