//! Coins, categories and orders.

use super::floats::{fractions, gumbel, limits};
use super::keys::ensure_one_integer;
use super::threefry::ensure_key;
use super::{bits, checked, confined, split};
use crate::array::{Array, DType, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::functions::{
    Order, add, argmax, argsort, divide, greater, less, take_along_axis, while_loop, zeros,
};
use crate::shape::resolve_axis;

/// Booleans that are true with probability `p`, by default in the shape of `p`.
///
/// Fails if `p` is not a real float or does not broadcast to the shape, or if a size is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let key = random::key(0)?;
/// assert_eq!(random::bernoulli(&key, asarray([0.0, 1.0])?, None)?.to_vec::<bool>()?, [false, true]);
/// assert_eq!(random::bernoulli(&key, 0.9, sizes![4, 5])?.shape(), &shape![4, 5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn bernoulli(
    key: &Array,
    p: impl Into<Operand>,
    shape: impl Into<Option<Sizes>>,
) -> Result<Array> {
    let p = p.into();
    call("bernoulli", &[key, &p], || {
        let p = p.alone()?;
        let sizes = shape.into().map_or_else(|| Ok(p.dynamic_shape()), checked)?;
        confined(&less(fractions(key, &sizes, &limits(&p.dtype())?)?, p)?, &sizes)
    })
}

/// Positions along `axis`, as int64, with the probabilities `softmax(logits)`.
///
/// The shape is by default that of the other axes. Axes in front of those hold more draws, which all
/// differ unless `replace`. Fails if the logits are not real floats or have no category, if the other
/// axes do not broadcast to the shape, or if there are too few categories for distinct draws.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (key, logits) = (random::key(0)?, asarray([[0.0, 90.0, 40.0]])?);
/// assert_eq!(random::categorical(&key, &logits, -1, None, true)?.to_vec::<i64>()?, [1]);
/// assert_eq!(random::categorical(&key, &logits, -1, sizes![2, 1], false)?.to_vec::<i64>()?, [1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn categorical(
    key: &Array,
    logits: &Array,
    axis: isize,
    shape: impl Into<Option<Sizes>>,
    replace: bool,
) -> Result<Array> {
    call("categorical", &[key, logits], || {
        let (axis, limits) = (resolve_axis(axis, logits.ndim())?, limits(&logits.dtype())?);
        let others = [logits.sizes(0..axis), logits.sizes(axis + 1..logits.ndim())];
        let (rows, last) = (zeros(others, DType::BOOL)?, logits.ndim() - 1);
        let draws = shape.into().map_or(Ok(rows.clone()), |shape| zeros(shape, DType::BOOL))?;
        let sizes = draws.dynamic_shape();
        rows.stretched_to(&sizes)?;
        let front = draws.ndim() - rows.ndim();
        // With Gumbel noise added, the order of the logits is that of draws without replacement.
        if replace {
            let axis = front + axis;
            let noise =
                gumbel(key, &draws.sizes_with(axis..axis, logits.length(axis - front)?)?, &limits)?;
            return confined(&argmax(&add(noise, logits)?, axis as isize)?, &sizes);
        }
        let mut pairs = draws.dims()[front..].iter().zip(rows.dims().iter());
        let agree = pairs.all(|(own, row)| own.unify(row).is_some());
        ensure!(agree, Shape, "without replacement the shape ends in {}", rows.shape());
        let count = draws.count_along(0..front)?;
        if let (Some(count), Some(most)) =
            (Operand::from(&count).integer(), logits.dims()[axis].known())
        {
            ensure!(
                count <= most as i128,
                Value,
                "{count} distinct draws exceed the {most} categories"
            );
        }
        let scores = add(gumbel(key, &logits.dynamic_shape(), &limits)?, logits)?;
        let order =
            argsort(&scores.with_axes_at(&[axis], &[last])?, Order::along(-1).descending(true))?;
        order.first(last, &count)?.with_axes_at(&[last], &[0])?.reshape_as(&sizes)
    })
}

/// Sorts by random words, in rounds. Items keep their order only if they tie in every round, which
/// is rare once an item's words have as many values as the cube of the number of items.
fn shuffled(key: &Array, x: &Array, axis: usize) -> Result<Array> {
    let axis = axis as isize;
    let goes_on = |[.., needed]: &[Array; 3]| greater(needed, 1.0);
    let round = |[key, x, needed]: [Array; 3]| {
        let keys = split(&key, 2)?;
        let words = bits(&keys.get(1)?, x.dynamic_shape(), DType::UINT32)?;
        let sorted = take_along_axis(&x, &argsort(&words, axis)?, axis)?;
        Ok([keys.get(0)?, sorted, divide(needed, u32::MAX)?])
    };
    let count = x.dynamic_size().cast(&DType::FLOAT64)?;
    let mut state = [key.clone(), x.clone(), &count * &count * &count];
    if count.is_lazy() {
        state = while_loop(goes_on, round, state)?;
    } else {
        while goes_on(&state)?.item()? {
            state = round(state)?;
        }
    }
    Ok(state[1].clone())
}

/// The slices of `x` along an axis in a random order, or for an integer, `0..x` in one.
///
/// If `independent`, each line along the axis gets an order of its own. Fails if the axis is out of
/// range, or if `x` has rank 0 and is negative or not an integer.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let order = random::permutation(&random::key(0)?, 5, 0, false)?;
/// assert_eq!(sort(&order, 0)?.to_vec::<i64>()?, [0, 1, 2, 3, 4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn permutation(
    key: &Array,
    x: impl Into<Operand>,
    axis: isize,
    independent: bool,
) -> Result<Array> {
    let x = x.into();
    call("permutation", &[key, &x], || {
        ensure_key(key)?;
        let order = |count: &Array| shuffled(key, &key.range(count)?, 0);
        let Some(x) = x.array().filter(|x| x.ndim() > 0) else {
            resolve_axis(axis, 1)?;
            ensure_one_integer("an x of rank 0", &x)?;
            return order(&zeros(&x, DType::BOOL)?.dynamic_size());
        };
        let axis = resolve_axis(axis, x.ndim())?;
        if !independent {
            return x.gather(&order(&x.length(axis)?)?, axis);
        }
        // Positions go through the rounds in place of `x`, since a loop has no reverse mode.
        let other_axes: Vec<_> = (0..x.ndim()).filter(|&other| other != axis).collect();
        let positions = key.range(&x.length(axis)?)?.with_unit_axes(&other_axes)?;
        let positions = shuffled(key, &positions.expand(&x.dynamic_shape())?, axis)?;
        take_along_axis(x, &positions, axis as isize)
    })
}
