//! Transforms over flat lists of arrays. `onnxarray/_transforms.py` packs and unpacks them.

use std::sync::{Arc, OnceLock};

use crate::callback::{invoke, on_arrays, wrapped};
use crate::gil::released;
use crate::prelude::*;

type Flat = Vec<ox::Array>;

#[pyfunction]
fn value_and_grad(f: Py<PyAny>, x: Vec<Array>) -> PyResult<(Tuple<Array>, Tuple<Array>)> {
    released(|| ox::value_and_grad(|x: &Flat| on_arrays(&f, x))(&Array::all(&x)))
}

#[pyfunction]
fn jvp(f: Py<PyAny>, x: Vec<Array>, dx: Vec<Array>) -> PyResult<(Tuple<Array>, Tuple<Array>)> {
    released(|| ox::jvp(|x: &Flat| on_arrays(&f, x), &Array::all(&x), &Array::all(&dx)))
}

#[pyclass(frozen)]
struct Pullback(ox::Pullback<Flat>);

#[pymethods]
impl Pullback {
    fn apply(&self, cotangents: Vec<Array>) -> PyResult<Tuple<Array>> {
        released(|| self.0.apply(&Array::all(&cotangents)))
    }

    fn jacobian(&self, position: usize) -> PyResult<Tuple<Array>> {
        released(|| self.0.jacobian(position))
    }
}

#[pyfunction]
fn vjp(f: Py<PyAny>, x: Vec<Array>) -> PyResult<(Vec<Array>, Pullback)> {
    let (y, pullback) = detached(|| ox::vjp(|x: &Flat| on_arrays(&f, x), &Array::all(&x)))?;
    Ok((wrapped(&y), Pullback(pullback)))
}

/// `f` returns its results and their axes.
#[pyfunction]
fn vmap(f: Py<PyAny>, x: Vec<Array>, in_axes: Vec<isize>) -> PyResult<Tuple<Array>> {
    let out_axes = OnceLock::<Vec<Option<isize>>>::new();
    let of_row = |x: &Flat| {
        let (y, axes): (Vec<Array>, _) = invoke(&f, vec![wrapped(x)])?;
        out_axes.get_or_init(|| axes);
        Ok(Array::all(&y))
    };
    let out_axis = |position: usize| out_axes.get()?[position];
    released(|| {
        ox::vmap_along(of_row, |position| Some(in_axes[position]), out_axis)(&Array::all(&x))
    })
}

#[pyfunction]
fn stop_gradient(x: Vec<Array>) -> PyResult<Vec<Array>> {
    Ok(wrapped(&ox::stop_gradient(&Array::all(&x)).or_raise()?))
}

/// `rule` takes the operands and what is given. It computes the results again if it needs them.
#[pyfunction]
fn with_rule(
    f: Py<PyAny>,
    rule: Py<PyAny>,
    is_reverse: bool,
    x: Vec<Array>,
) -> PyResult<Tuple<Array>> {
    let (f, x) = (|x: &Flat| on_arrays(&f, x), Array::all(&x));
    let rule = move |x: &Flat, _: &Flat, given: &Flat| {
        invoke(&rule, vec![wrapped(x), wrapped(given)]).map(|found: Vec<_>| Array::all(&found))
    };
    released(|| if is_reverse { ox::custom_vjp(f, rule)(&x) } else { ox::custom_jvp(f, rule)(&x) })
}

#[pyfunction]
fn function(f: Py<PyAny>, name: &str, x: Vec<Array>) -> PyResult<Tuple<Array>> {
    released(|| ox::function(name, |x: &Flat| on_arrays(&f, x))(&Array::all(&x)))
}

/// Results, and what Python makes a group of them with.
struct Packed(Flat, Arc<Py<PyAny>>);

impl ox::Arrays for Packed {
    fn map_arrays(&self, map: &mut dyn FnMut(&ox::Array) -> ox::Array) -> Self {
        Self(self.0.map_arrays(map), self.1.clone())
    }
}

type Compiled = dyn Fn(&Flat) -> ox::Result<Packed> + Send + Sync;

/// `f` returns its results and any object, which comes back with them at each call.
#[pyclass(frozen)]
struct Jit(Box<Compiled>);

#[pymethods]
impl Jit {
    #[new]
    fn new(f: Py<PyAny>) -> Self {
        Self(Box::new(ox::jit(move |x: &Flat| {
            let (y, packing): (Vec<Array>, _) = invoke(&f, vec![wrapped(x)])?;
            Ok(Packed(Array::all(&y), Arc::new(packing)))
        })))
    }

    fn __call__(&self, py: Python<'_>, x: Vec<Array>) -> PyResult<(Vec<Array>, Py<PyAny>)> {
        let Packed(y, packing) = detached(|| self.0(&Array::all(&x)))?;
        Ok((wrapped(&y), packing.clone_ref(py)))
    }
}

exports!(value_and_grad, jvp, vjp, vmap, stop_gradient, with_rule, function; Pullback, Jit);
