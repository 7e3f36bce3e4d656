//! Each pass on a small program, as printed before and after it.

use super::{broadcasts, fusion, layout, partial_sorts, scaling, selections, siblings, spelling};
use crate::graph::{Function, Math};
use crate::*;

/// Asserts the lines that `program` has on a matrix `v0`, and those that `pass` leaves of them.
#[track_caller]
fn assert_rewrite(
    pass: fn(Function) -> Function,
    program: fn(&Array) -> Result<Array>,
    [before, after]: [&str; 2],
) -> Result<()> {
    let x = argument(shape!["N", 3], DType::FLOAT32)?;
    let function = Function::close(&[x.primitive()?], &[program(&x)?.primitive()?]);
    let lines = |text: &str| Vec::from_iter(text.lines().skip(1).map(str::trim)).join("\n");
    assert_eq!(lines(&function.to_string()), lines(before));
    assert_eq!(lines(&pass(function).to_string()), lines(after));
    Ok(())
}

fn rows() -> Reduce {
    Reduce::over(-1).keepdims(true)
}

fn weights() -> Result<Array> {
    asarray([1.0f32, 2.0, 4.0])
}

#[test]
fn a_column_has_one_spelling() -> Result<()> {
    let before = "
        v1: float32[N] = take(v0, -1, axis=1)
        v2: float32[N, 1] = reshape(v1, [-1, 1])
        return v2";
    let after = "
        v1: float32[N, 1] = slice(v0, [:, 2:3])
        return v1";
    assert_rewrite(spelling::respell, |x| x.get(idx![.., -1])?.reshape([-1, 1]), [before, after])
}

#[test]
fn assignments_become_one_join() -> Result<()> {
    let program = |x: &Array| {
        let mut y = x.clone();
        y.set(idx![.., 2..], x.get(idx![.., ..1])?.exp()?)?;
        y.set(idx![.., ..1], y.get(idx![.., 2..])?.sqrt()?)?;
        Ok(y)
    };
    let before = "
        v1: float32[N, 2] = slice(v0, [:, :2])
        v2: float32[N, 1] = slice(v0, [:, :1])
        v3: float32[N, 1] = exp(v2)
        v4: float32[N, 3] = concat(v1, v3, axis=1)
        v5: float32[N, 1] = slice(v4, [:, 2:])
        v6: float32[N, 1] = sqrt(v5)
        v7: float32[N, 2] = slice(v4, [:, 1:])
        v8: float32[N, 3] = concat(v6, v7, axis=1)
        return v8";
    let after = "
        v1: float32[N, 1] = slice(v0, [:, :1])
        v2: float32[N, 1] = exp(v1)
        v3: float32[N, 1] = sqrt(v2)
        v4: float32[N, 1] = slice(v0, [:, 1:2])
        v5: float32[N, 3] = concat(v3, v4, v2, axis=1)
        return v5";
    assert_rewrite(spelling::respell, program, [before, after])
}

#[test]
fn two_limits_become_a_clip() -> Result<()> {
    let before = "
        v1: float32[N, 3] = minimum(v0, 6.0)
        v2: float32[N, 3] = maximum(0.0, v1)
        return v2";
    let after = "
        v1: float32[N, 3] = clip(v0, 0.0, 6.0)
        return v1";
    assert_rewrite(spelling::respell, |x| maximum(0.0, minimum(x, 6.0)?), [before, after])
}

#[test]
fn an_implied_broadcast_is_dropped() -> Result<()> {
    let before = "
        v1: int64[2] = shape(v0, axes=0:2)
        v2: float32[N, 3] = broadcast(1.0, v1)
        v3: float32[N, 3] = add(v0, v2)
        return v3";
    let after = "
        v1: float32[N, 3] = add(v0, 1.0)
        return v1";
    assert_rewrite(broadcasts::drop_implied, |x| Ok(x + ones_like(x, None)?), [before, after])
}

#[test]
fn transposes_meet_and_cancel() -> Result<()> {
    let before = "
        v1: float32[3, N] = transpose(v0, axes=[1, 0])
        v2: float32[3, N] = exp(v1)
        v3: float32[N, 3] = transpose(v2, axes=[1, 0])
        return v3";
    let after = "
        v1: float32[N, 3] = exp(v0)
        return v1";
    assert_rewrite(
        layout::sink,
        |x| matrix_transpose(&matrix_transpose(x)?.exp()?),
        [before, after],
    )
}

#[test]
fn a_selection_is_reduced_in_place() -> Result<()> {
    let program = |x: &Array| x.get(&x.get(idx![.., 0])?.less(0.0)?)?.exp()?.sum(0);
    let before = "
        v1: float32[N] = take(v0, 0, axis=1)
        v2: bool[N] = less(v1, 0.0)
        v3: float32[?1, 3] = compress(v0, v2, axis=0)
        v4: float32[?1, 3] = exp(v3)
        v5: float32[3] = sum(v4, axes=[0])
        return v5";
    let after = "
        v1: float32[N, 3] = exp(v0)
        v2: float32[N] = take(v0, 0, axis=1)
        v3: bool[N] = less(v2, 0.0)
        v4: float32[3] = sum_of_selected(v1, v3, axis=0, axes=[0])
        return v4";
    assert_rewrite(|f| selections::reduce_in_place(f, Math::Exact), program, [before, after])
}

#[test]
fn columns_are_merged() -> Result<()> {
    let program =
        |x: &Array| concat(&[x.get(idx![.., ..1])?.exp()?, x.get(idx![.., 1..2])?.exp()?], 1);
    let before = "
        v1: float32[N, 1] = slice(v0, [:, :1])
        v2: float32[N, 1] = exp(v1)
        v3: float32[N, 1] = slice(v0, [:, 1:2])
        v4: float32[N, 1] = exp(v3)
        v5: float32[N, 2] = concat(v2, v4, axis=1)
        return v5";
    let after = "
        v1: float32[N, 2] = slice(v0, [:, 0:2])
        v2: float32[N, 2] = exp(v1)
        return v2";
    assert_rewrite(|f| layout::sink(siblings::merge(f)), program, [before, after])
}

#[test]
fn a_scalar_moves_into_weights() -> Result<()> {
    let before = "
        v1: float32[N] = matmul(v0, [1.0, 2.0, 4.0])
        v2: float32[N] = divide(v1, 2.0)
        return v2";
    let after = "
        v1: float32[N] = matmul(v0, [0.5, 1.0, 2.0])
        return v1";
    assert_rewrite(
        scaling::fold_into_weights,
        |x| Ok(x.matmul(&weights()?)? / 2.0),
        [before, after],
    )
}

#[test]
fn a_softmax_is_found_among_other_factors() -> Result<()> {
    let program = |x: &Array| Ok(x.exp()? * 2.0 / x.exp()?.sum(rows())?);
    let before = "
        v1: float32[N, 3] = exp(v0)
        v2: float32[N, 3] = multiply(v1, 2.0)
        v3: float32[N, 1] = sum(v1, axes=[1], keepdims)
        v4: float32[N, 3] = divide(v2, v3)
        return v4";
    let after = "
        v1: float32[N, 3] = softmax(v0, axis=1)
        v2: float32[N, 3] = multiply(v1, 2.0)
        return v2";
    assert_rewrite(fusion::fuse, program, [before, after])
}

#[test]
fn a_norm_takes_in_its_gain() -> Result<()> {
    let program =
        |x: &Array| Ok(weights()? * (x - x.mean(rows())?) / (x.var(rows())? + 0.5).sqrt()?);
    let before = "
        v1: float32[N, 1] = mean(v0, axes=[1], keepdims)
        v2: float32[N, 3] = subtract(v0, v1)
        v3: float32[N, 3] = multiply([1.0, 2.0, 4.0], v2)
        v4: float32[N, 3] = multiply(v2, v2)
        v5: float32[N, 1] = mean(v4, axes=[1], keepdims)
        v6: float32[N, 1] = add(v5, 0.5)
        v7: float32[N, 1] = sqrt(v6)
        v8: float32[N, 3] = divide(v3, v7)
        return v8";
    let after = "
        v1: float32[N, 3] = layer_norm(v0, [1.0, 2.0, 4.0], epsilon=0.5)
        return v1";
    assert_rewrite(fusion::fuse, program, [before, after])
}

#[test]
fn the_start_of_a_sort_is_all_that_is_ordered() -> Result<()> {
    let before = "
        v1: int64[N, 3] = argsort(v0, axis=1)
        v2: float32[N, 3] = take_along(v0, v1, axis=1)
        v3: float32[N, 1] = slice(v2, [:, :1])
        return v3";
    let after = "
        v1: int64[N, 1] = top_k(v0, [1], axis=1)
        v2: float32[N, 1] = take_along(v0, v1, axis=1)
        return v2";
    assert_rewrite(partial_sorts::shorten, |x| sort(x, 1)?.get(idx![.., ..1]), [before, after])
}
