//! Control flow over flat lists of arrays. `onnxarray/_control.py` packs and unpacks them.

use crate::callback::on_arrays;
use crate::gil::released;
use crate::prelude::*;

#[pyfunction]
fn cond(pred: Array, if_true: Py<PyAny>, if_false: Py<PyAny>) -> PyResult<Tuple<Array>> {
    released(|| ox::cond(&pred, || on_arrays(&if_true, &[]), || on_arrays(&if_false, &[])))
}

#[pyfunction]
fn while_loop(
    condition: Py<PyAny>,
    body: Py<PyAny>,
    initial: Vec<Array>,
) -> PyResult<Tuple<Array>> {
    let condition = |state: &Vec<_>| Ok(on_arrays(&condition, state)?.remove(0));
    released(|| ox::growing_loop(condition, |state| on_arrays(&body, &state), Array::all(&initial)))
}

/// The body takes and returns the state first.
#[pyfunction]
fn scan(
    body: Py<PyAny>,
    initial: Vec<Array>,
    xs: Vec<Array>,
) -> PyResult<(Tuple<Array>, Tuple<Array>)> {
    let body = |state: Vec<_>, items: Vec<_>| {
        let mut next = on_arrays(&body, &[state, items].concat())?;
        let ys = next.split_off(initial.len());
        Ok((next, ys))
    };
    released(|| ox::growing_scan(body, Array::all(&initial), Array::all(&xs)))
}

exports!(cond, while_loop, scan);
