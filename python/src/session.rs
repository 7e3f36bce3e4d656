//! Sessions and their options. `onnxarray/_runtime.py` wraps all of it.

use std::path::PathBuf;
use std::time::Duration;

use numpy::{PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use onnxarray::ndarray::ArrayView;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyMapping, PyString};

use crate::array::Handle;
use crate::data::python;
use crate::graph::{InputTensors, Model, Named};
use crate::parameters::choice;
use crate::prelude::*;

/// The attributes of `onnxarray.model.Options`.
pub(crate) struct Options(pub(crate) ox::SessionOptions);

/// A derived one would hide each error behind a `TypeError` of its own.
impl FromPyObject<'_, '_> for Options {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let options = ox::SessionOptions::default()
            .optimization(optimization(&given.getattr("optimize")?)?)
            .threads(given.getattr("threads")?.extract()?);
        let paths: Vec<PathBuf> = list("custom_ops", &given.getattr("custom_ops")?)?;
        let options = paths.into_iter().fold(options, ox::SessionOptions::custom_ops);
        let providers: Vec<Provider> = list("providers", &given.getattr("providers")?)?;
        Ok(Self(providers.into_iter().fold(options, |options, own| options.provider(own.0, own.1))))
    }
}

fn list<'py, T: FromPyObjectOwned<'py>>(name: &str, items: &Bound<'py, PyAny>) -> PyResult<Vec<T>> {
    if items.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err(format!("{name} is a list, such as [{items:?}]")));
    }
    items.extract()
}

fn optimization(level: &Bound<'_, PyAny>) -> PyResult<ox::Optimization> {
    use ox::Optimization::{All, Basic, Extended, Off};
    match level.extract::<&str>() {
        Ok(word) => {
            choice("optimize", word, &[("basic", Basic), ("extended", Extended), ("all", All)])
        }
        Err(_) => Ok(if level.extract()? { All } else { Off }),
    }
}

/// A name, or a name and a mapping of options.
struct Provider(String, Vec<(String, String)>);

impl FromPyObject<'_, '_> for Provider {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(name) = object.extract() {
            return Ok(Self(name, Vec::new()));
        }
        let (name, options): (String, Bound<'_, PyMapping>) = object.extract()?;
        let options: Vec<(String, Bound<'_, PyAny>)> = options.items()?.extract()?;
        let as_text = |(key, value): (_, Bound<'_, PyAny>)| Ok((key, value.str()?.extract()?));
        Ok(Self(name, options.into_iter().map(as_text).collect::<PyResult<_>>()?))
    }
}

/// Stops runs from another thread. It cannot be reset.
///
/// >>> shutdown = ox.Cancellation()
/// >>> shutdown.cancel()
/// >>> shutdown.is_cancelled
/// True
#[pyclass(frozen, module = "onnxarray")]
struct Cancellation(ox::Cancellation);

#[pymethods]
impl Cancellation {
    #[new]
    fn new() -> Self {
        Self(ox::Cancellation::new())
    }

    /// Makes every run that is given this raise `InterruptedError`, now or later.
    fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether `cancel` was called.
    #[getter]
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

/// Runs a block once for each type of number that NumPy stores as Rust does, with ONNX's code.
macro_rules! for_each_number {
    ($item:ident, $code:pat => $body:block) => {
        for_each_number!($item, $code => $body: f32 = 1, f64 = 11, i64 = 7, i32 = 6, u8 = 2, i8 = 3,
            u16 = 4, i16 = 5, u32 = 12, u64 = 13, ox::f16 = 10, ox::bf16 = 16)
    };
    ($item:ident, $code:pat => $body:block: $($rust:ty = $number:literal),+) => {{
        $({ type $item = $rust; let $code = $number; $body })+
    }};
}

const BOOL: i32 = 9;

#[pyclass(frozen)]
struct Session {
    session: ox::Session,
    #[pyo3(get)]
    tensors: InputTensors,
}

/// The fields of `onnxarray.ArrayInfo`.
type Info = (String, Option<DType>, Option<Tuple<Py<PyAny>>>, bool);

#[pymethods]
impl Session {
    #[new]
    fn new(
        model: Model,
        options: Options,
        profile: Option<PathBuf>,
        dtypes: Vec<DType>,
    ) -> PyResult<Self> {
        let options = profile.into_iter().fold(options.0, ox::SessionOptions::profile);
        let session = detached(|| ox::Session::with_options(&model.0, &options))?;
        Ok(Self {
            session: session.with_dtypes(dtypes.into_iter().map(|dtype| dtype.0)),
            tensors: model.input_tensors(),
        })
    }

    fn run<'py>(
        &self,
        inputs: &Bound<'py, PyDict>,
        outputs: Option<&Bound<'py, PyAny>>,
        timeout: Option<f64>,
        cancellation: Option<&Cancellation>,
        as_numpy: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, options) = (inputs.py(), run_options(outputs, timeout, cancellation)?);
        // The dict may change while the GIL is released, so its items are held here.
        let held = (inputs.iter().map(|(name, data)| Ok((name.extract::<PyBackedStr>()?, data))))
            .collect::<PyResult<Vec<_>>>()?;
        let mut feeds = Vec::with_capacity(held.len());
        for (name, data) in &held {
            feeds.push((name, self.input(name, data)?));
        }
        let outputs = detached(|| self.session.run_with(feeds, &options))?;
        let results = PyDict::new(py);
        for (name, array) in outputs.arrays().or_raise()? {
            let result = match as_numpy {
                true => to_numpy(py, &outputs, &name, array)?,
                false => Array(array).into_bound_py_any(py)?,
            };
            results.set_item(name, result)?;
        }
        Ok(results)
    }

    fn inputs(&self, py: Python<'_>) -> PyResult<Vec<Info>> {
        self.session.inputs().into_iter().map(|own| info(py, own)).collect()
    }

    fn outputs(&self, py: Python<'_>) -> PyResult<Vec<Info>> {
        self.session.outputs().into_iter().map(|own| info(py, own)).collect()
    }

    fn metadata(&self) -> Vec<(&String, &String)> {
        self.session.metadata().iter().collect()
    }

    fn end_profiling(&self) -> PyResult<PathBuf> {
        detached(|| self.session.end_profiling())
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.session)
    }
}

impl Session {
    fn input<'a>(&self, name: &str, data: &'a Bound<'_, PyAny>) -> PyResult<ox::Input<'a>> {
        if let Ok(handle) = data.cast::<Handle>() {
            return Ok(handle.get().array().0.into());
        }
        if let Some(lent) = self.tensors.get(name).and_then(|&element| lend(data, element)) {
            return Ok(lent);
        }
        // Only the input's own entries matter to the reader.
        let names = [name.to_owned(), format!("{name}_values")];
        let tensors: InputTensors = names
            .into_iter()
            .filter_map(|own| Some((own.clone(), *self.tensors.get(&own)?)))
            .collect();
        let (py, single) = (data.py(), PyDict::new(data.py()));
        single.set_item(name, data)?;
        let mut read: Named =
            python(py, "_inputs", "read_inputs")?.call1((single, tensors))?.extract()?;
        Ok(read.remove(0).1.0.into())
    }
}

fn run_options(
    outputs: Option<&Bound<'_, PyAny>>,
    timeout: Option<f64>,
    cancellation: Option<&Cancellation>,
) -> PyResult<ox::RunOptions> {
    let mut options = ox::RunOptions::default();
    if let Some(names) = outputs {
        options = options.outputs(list::<String>("outputs", names)?);
    }
    if let Some(seconds) = timeout {
        if seconds.is_nan() {
            return Err(PyValueError::new_err("timeout is a number of seconds, not nan"));
        }
        // A negative one is what remains of a deadline that has passed.
        options =
            options.timeout(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX));
    }
    if let Some(cancellation) = cancellation {
        options = options.cancellation(&cancellation.0);
    }
    Ok(options)
}

/// The items of a plain NumPy array, if they lie as the runtime reads that element type.
fn lend<'a>(data: &'a Bound<'_, PyAny>, element: i32) -> Option<ox::Input<'a>> {
    fn whole<'a, T: numpy::Element + ox::Element + 'static>(
        data: &'a Bound<'_, PyAny>,
    ) -> Option<ox::Input<'a>> {
        let array = data.cast::<PyArrayDyn<T>>().ok()?;
        // SAFETY: the array is held for the run, and no Rust code writes to it. That another thread
        // must not write to it is the rule for all of NumPy's functions.
        let items = unsafe { array.as_slice() }.ok()?;
        ArrayView::from_shape(array.shape(), items).ok().map(Into::into)
    }
    // A subclass may have a mask.
    let array = data.cast_exact::<PyUntypedArray>().ok().filter(|array| array.is_c_contiguous())?;
    for_each_number!(T, code => {
        if code == element {
            return whole::<T>(data);
        }
    });
    // NumPy lets any byte stand for true, and Rust does not.
    let first =
        data.cast::<PyArrayDyn<bool>>().ok().filter(|_| element == BOOL && !array.is_empty())?;
    // SAFETY: a contiguous array of booleans has a byte for each item.
    let bytes = unsafe { std::slice::from_raw_parts(first.data().cast::<u8>(), array.len()) };
    (bytes.iter().fold(0, |bits, byte| bits | byte) <= 1).then(|| whole::<bool>(data))?
}

/// Keeps the memory of a NumPy array alive. Unlike an `Array`, it cannot be assigned to.
#[pyclass(frozen)]
struct Memory(#[expect(dead_code, reason = "it is only held")] ox::Array);

/// An output as NumPy's, which is a read-only view where NumPy stores the items as the runtime does.
fn to_numpy<'py>(
    py: Python<'py>,
    outputs: &ox::Outputs<'_>,
    name: &str,
    array: ox::Array,
) -> PyResult<Bound<'py, PyAny>> {
    fn view<'py, T: numpy::Element + ox::Element + 'static>(
        py: Python<'py>,
        outputs: &ox::Outputs<'_>,
        name: &str,
        array: ox::Array,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (items, owner) = (outputs.view::<T>(name).or_raise()?, Bound::new(py, Memory(array))?);
        // SAFETY: the array shares the view's memory. NumPy refuses to make the result writable
        // again, since its base offers no writable buffer.
        let shared = unsafe { PyArrayDyn::borrow_from_array(&items, owner.into_any()) };
        shared.try_readwrite()?.make_nonwriteable();
        Ok(shared.into_any())
    }
    // The `numpy` crate stops at 32 axes, and some of NumPy's loops read a first item of none.
    if array.ndim() <= 32 && array.size() != Some(0) {
        let dtype = array.dtype();
        for_each_number!(T, _ => {
            if dtype == <T as ox::Element>::dtype() {
                return view::<T>(py, outputs, name, array);
            }
        });
        if dtype == ox::DType::BOOL {
            return view::<bool>(py, outputs, name, array);
        }
    }
    Array(array).into_pyobject(py)?.call_method0("unwrap_numpy")
}

fn info(py: Python<'_>, array: ox::ArrayInfo) -> PyResult<Info> {
    let size = |size: &ox::Dim| match size {
        ox::Dim::Named(name) => name.into_py_any(py),
        _ => size.known().into_py_any(py),
    };
    let shape = array.shape.map(|shape| shape.iter().map(size).collect::<PyResult<_>>().map(Tuple));
    Ok((array.name, array.dtype.map(DType), shape.transpose()?, array.optional))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Cancellation>()?;
    module.add_class::<Session>()?;
    crate::interrupt::watch_forks(module)
}
