//! The standard's functions that move items.

use crate::prelude::*;

/// The arrays, broadcast to their common shape.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn broadcast_arrays(arrays: Vec<Array>) -> PyResult<Tuple<Array>> {
    compute(&[&arrays], || ox::broadcast_arrays(&Array::all(&arrays)))
}

/// The shape that broadcasting gives.
#[pyfunction]
#[pyo3(signature = (*shapes))]
fn broadcast_shapes(shapes: Vec<Vec<Option<usize>>>) -> PyResult<Tuple<Option<usize>>> {
    let shapes: Vec<_> = shapes.into_iter().map(ox::Shape::from).collect();
    Ok(Tuple(ox::broadcast_shapes(&shapes).or_raise()?.iter().map(ox::Dim::known).collect()))
}

/// The array, broadcast to a shape.
#[pyfunction]
#[pyo3(signature = (x, /, shape))]
fn broadcast_to(x: Array, shape: Sizes) -> PyResult<Array> {
    compute(&[&x, &shape], || ox::broadcast_to(&x, shape.get()))
}

/// The arrays joined along an axis, or flattened and joined if it is `None`.
#[pyfunction]
#[pyo3(signature = (arrays, /, *, axis=Axes::one(0)), text_signature = "(arrays, /, *, axis=0)")]
fn concat(arrays: Vec<Array>, axis: Axes) -> PyResult<Array> {
    compute(&[&arrays], || ox::concat(&Array::all(&arrays), axis.0))
}

/// The array with new axes of size 1.
#[pyfunction]
#[pyo3(signature = (x, /, axis=Axes::one(0)), text_signature = "(x, /, axis=0)")]
fn expand_dims(x: Array, axis: Axes) -> PyResult<Array> {
    compute(&[&x], || ox::expand_dims(&x, axis.0))
}

/// The items in reverse order along axes.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None))]
fn flip(x: Array, axis: Option<Axes>) -> PyResult<Array> {
    compute(&[&x], || ox::flip(&x, Axes::or_all(axis)))
}

/// The array with some axes moved, and the others in their order.
#[pyfunction]
#[pyo3(signature = (x, source, destination, /))]
fn moveaxis(x: Array, source: Axes, destination: Axes) -> PyResult<Array> {
    compute(&[&x], || ox::moveaxis(&x, source.0, destination.0))
}

/// The array with its axes in a new order.
#[pyfunction]
#[pyo3(signature = (x, /, axes))]
fn permute_dims(x: Array, axes: Axes) -> PyResult<Array> {
    compute(&[&x], || ox::permute_dims(&x, axes.0))
}

/// Each item repeated along an axis, or flattened and repeated if it is `None`.
#[pyfunction]
#[pyo3(signature = (x, repeats, /, *, axis=None))]
fn repeat(x: Array, repeats: Operand, axis: Option<Axes>) -> PyResult<Array> {
    compute(&[&x, &repeats], || ox::repeat(&x, repeats.clamped(), Axes::or_all(axis)))
}

/// The same items in a new shape.
#[pyfunction]
#[pyo3(signature = (x, /, shape, *, copy=None))]
#[expect(unused_variables, reason = "the items are shared, and act as a copy")]
fn reshape(x: Array, shape: Sizes, copy: Option<bool>) -> PyResult<Array> {
    compute(&[&x, &shape], || ox::reshape(&x, shape.get()))
}

/// The items shifted along axes, with those that leave one end entering at the other.
#[pyfunction]
#[pyo3(signature = (x, /, shift, *, axis=None))]
fn roll(x: Array, shift: Sizes, axis: Option<Axes>) -> PyResult<Array> {
    compute(&[&x, &shift], || ox::roll(&x, shift.get(), Axes::or_all(axis)))
}

/// The array without some axes of size 1.
#[pyfunction]
#[pyo3(signature = (x, /, axis))]
fn squeeze(x: Array, axis: Axes) -> PyResult<Array> {
    compute(&[&x], || ox::squeeze(&x, axis.0))
}

/// The arrays joined along a new axis.
#[pyfunction]
#[pyo3(signature = (arrays, /, *, axis=0))]
fn stack(arrays: Vec<Array>, axis: isize) -> PyResult<Array> {
    compute(&[&arrays], || ox::stack(&Array::all(&arrays), axis))
}

/// The items at some positions along an axis.
#[pyfunction]
#[pyo3(signature = (x, indices, /, *, axis=None))]
fn take(x: Array, indices: Array, axis: Option<Axes>) -> PyResult<Array> {
    compute(&[&x, &indices], || ox::take(&x, &indices, Axes::or_all(axis)))
}

/// From each vector along an axis, the items at that vector's own positions.
#[pyfunction]
#[pyo3(signature = (x, indices, /, *, axis=-1), text_signature = "(x, indices, /, *, axis=-1)")]
fn take_along_axis(x: Array, indices: Array, axis: isize) -> PyResult<Array> {
    compute(&[&x, &indices], || ox::take_along_axis(&x, &indices, axis))
}

/// The whole array repeated along each axis.
#[pyfunction]
#[pyo3(signature = (x, repetitions, /))]
fn tile(x: Array, repetitions: Sizes) -> PyResult<Array> {
    compute(&[&x, &repetitions], || ox::tile(&x, repetitions.get()))
}

/// The array split along an axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=0))]
fn unstack(x: Array, axis: isize) -> PyResult<Tuple<Array>> {
    compute(&[&x], || ox::unstack(&x, axis))
}

exports!(
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    concat,
    expand_dims,
    flip,
    moveaxis,
    permute_dims,
    repeat,
    reshape,
    roll,
    squeeze,
    stack,
    take,
    take_along_axis,
    tile,
    unstack
);
