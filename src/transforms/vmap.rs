//! Maps a function over an axis.

use super::batch::{Batch, Rows};
use super::trace::{regrouped, tensors};
use crate::array::{Array, Arrays, arrays, call, flatten, recording, refill, vars};
use crate::error::{Result, ensure, error};
use crate::shape::resolve_axis;

/// A function that applies `f` to each row of its operands, along their first axis, and stacks the
/// results. An array that `f` captures is the same for every row.
///
/// `f` is called once, with lazy arrays, and straight code stays free of loops. The number of rows
/// may be symbolic.
///
/// The result fails if `f` does, if an operand has rank 0, if the operands differ in their number of
/// rows, or if a size of a result depends on the row's data.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let pick = vmap(|(row, i): &(Array, Array)| row.get(i));
/// let picked = pick(&(asarray([[1, 2], [3, 4]])?, asarray([1, 0])?))?;
/// assert_eq!(picked.to_vec::<i32>()?, [2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn vmap<X: Arrays, Y: Arrays>(f: impl Fn(&X) -> Result<Y>) -> impl Fn(&X) -> Result<Y> {
    vmap_along(f, |_| Some(0), |_| Some(0))
}

/// Like [`vmap`], along any axes. `in_axes` gives the axis of the rows for the operand at each
/// position, and `out_axes` does for each result. `None` is for an array that all rows share.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let by_column = vmap_along(|column: &Array| column.max(..), |_| Some(1), |_| Some(0));
/// assert_eq!(by_column(&asarray([[1, 4], [3, 2]])?)?.to_vec::<i32>()?, [3, 4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn vmap_along<X: Arrays, Y: Arrays>(
    f: impl Fn(&X) -> Result<Y>,
    in_axes: impl Fn(usize) -> Option<isize>,
    out_axes: impl Fn(usize) -> Option<isize>,
) -> impl Fn(&X) -> Result<Y> {
    move |x| {
        let (batch, rows) = recording("vmap", || rows(&flatten(x), &in_axes))
            .map_err(|error| error.context("vmap"))?;
        let mut y = None;
        let traced = Batch::trace(&rows, |row| Ok(tensors(y.insert(f(&regrouped(x, row))?))))?;
        let y = y.expect("the function has been traced");
        let results = call("vmap", &[], || {
            let mut found = batch.map(&traced, &rows)?.into_iter();
            let result = |(position, like): (usize, Array)| {
                let own = Vec::from_iter(found.by_ref().take(like.vars().len()));
                placed(&batch, &like, &own, out_axes(position))
                    .map_err(|error| error.context(format_args!("result {position}")))
            };
            flatten(&y).into_iter().enumerate().map(result).collect::<Result<Vec<_>>>()
        })?;
        Ok(refill(&y, &mut results.into_iter()))
    }
}

/// The tensors of the operands, with the rows on the first axis and their number in one form.
fn rows(operands: &[Array], axes: impl Fn(usize) -> Option<isize>) -> Result<(Batch, Vec<Rows>)> {
    let mut rows = Vec::new();
    for (position, x) in operands.iter().enumerate() {
        let axis = axes(position).map(|axis| resolve_axis(axis, x.ndim())).transpose();
        let axis = axis.map_err(|error| error.context(format_args!("operand {position}")))?;
        let x = axis.map_or(Ok(x.clone()), |axis| x.with_axes_at(&[axis], &[0]))?;
        rows.extend(
            tensors(&x).into_iter().map(|array| Rows { array, is_stacked: axis.is_some() }),
        );
    }
    let stacks = rows.iter().filter(|own| own.is_stacked).map(|own| &own.array);
    let model = stacks.min_by_key(|stack| stack.dims()[0].known().is_none()).cloned();
    let model = model
        .ok_or_else(|| error!(Value, "no operand is mapped, so the number of rows is unknown"))?;
    for Rows { array, .. } in rows.iter_mut().filter(|own| own.is_stacked) {
        let (count, own) = (&model.dims()[0], &array.dims()[0]);
        ensure!(count.unify(own).is_some(), Shape, "the operands have {count} and {own} rows");
        if count != own {
            *array = array.reshape_as(&array.sizes_with(0..1, model.sizes(0..1))?)?;
        }
    }
    Ok((Batch::of(&model), rows))
}

/// A result with its rows on `axis`.
fn placed(batch: &Batch, like: &Array, fields: &[Rows], axis: Option<isize>) -> Result<Array> {
    let field = |own: &Rows| match axis {
        Some(axis) => batch.stack(own)?.with_axes_at(&[0], &[resolve_axis(axis, like.ndim() + 1)?]),
        None if own.is_stacked => Err(error!(Value, "it differs by row, so it needs an axis")),
        None => Ok(own.array.clone()),
    };
    let fields = fields.iter().map(field).collect::<Result<Vec<_>>>()?;
    Ok(arrays(std::slice::from_ref(like), &vars(&fields)).remove(0))
}
