//! What branches and loops compute, and what they refuse.

use onnxarray::*;

use crate::{arrays, check, model_of, outline, run};

#[test]
fn cond_takes_one_branch() {
    let choose = |x: &[Array]| {
        cond(
            &x[0],
            || Ok(vec![&x[1] + 1, x[2].clone()]),
            || Ok(vec![x[1].get(idx![1..])?, asarray("no")?]),
        )
    };
    check(choose, &arrays![true, [1, 2], "yes"], &arrays![[2, 3], "yes"]);
    check(choose, &arrays![false, [1, 2], "yes"], &arrays![[2], "no"]);
}

#[test]
fn cond_guards_a_bad_index() {
    let guarded = |x: &[Array]| {
        Ok(vec![cond(&x[1].less(x[0].dynamic_size())?, || x[0].get(&x[1]), || asarray(-1.0))?])
    };
    check(guarded, &arrays![[1.5, 2.5], 1_i64], &arrays![2.5]);
    check(guarded, &arrays![[1.5, 2.5], 9_i64], &arrays![-1.0]);
}

#[test]
fn a_bad_index_into_a_value_fails_only_when_its_branch_runs() -> Result<()> {
    let table = asarray([[1, 2], [3, 4]])?;
    let lookups: [&dyn Fn() -> Result<Array>; 3] = [
        &|| table.get(9)?.sum(..),
        &|| table.get(idx![asarray([0, 9])?, asarray([0, 1])?])?.sum(..),
        &|| take(&table, &asarray([9])?, 0)?.sum(..),
    ];
    for lookup in lookups {
        let guarded = |x: &[Array]| Ok(vec![cond(&x[0], lookup, || asarray(0_i64))?]);
        check(guarded, &arrays![false], &arrays![0_i64]);
        assert_eq!(guarded(&arrays![true]).unwrap_err().kind(), ErrorKind::Index);
        let flag = [argument(shape![], DType::BOOL)?];
        assert!(run(&model_of(&flag, &guarded(&flag)?)?, &arrays![true]).is_err());
    }
    Ok(())
}

#[test]
fn while_loop_runs_any_number_of_steps() {
    let collatz = |x: &[Array]| {
        let step = |(n, steps): (Array, Array)| {
            let next = cond(&equal(&n % 2, 0)?, || floor_divide(&n, 2), || Ok(&n * 3 + 1))?;
            Ok((next, steps + 1))
        };
        Ok(vec![while_loop(|(n, _)| n.greater(1), step, (x[0].clone(), asarray(0)?))?.1])
    };
    check(collatz, &arrays![27], &arrays![111]);
    check(collatz, &arrays![1], &arrays![0]);
}

#[test]
fn the_same_loops_run_on_several_sizes() {
    let double = |x: &[Array]| {
        let grown = while_loop(|x| x.sum(..)?.less(20.0), |x| Ok(x * 2.0), x[0].clone())?;
        let (_, sums) = scan(|(), row: Array| Ok(((), row + 1.0)), (), x[1].clone())?;
        Ok(vec![grown, sums])
    };
    check(double, &arrays![[1.0, 2.0], [[1.0, 2.0]]], &arrays![[8.0, 16.0], [[2.0, 3.0]]]);
    check(
        double,
        &arrays![[1.0, 2.0, 3.0], [[1.0], [2.0]]],
        &arrays![[4.0, 8.0, 12.0], [[2.0], [3.0]]],
    );
}

#[test]
fn scan_carries_a_state_and_stacks_items() -> Result<()> {
    let running = |x: &[Array]| {
        let step = |total: Array, (row, name): (Array, Array)| {
            let total = total + row * &x[3];
            Ok((total.clone(), [total, name]))
        };
        let (total, [totals, names]) = scan(step, x[0].clone(), (x[1].clone(), x[2].clone()))?;
        Ok(vec![total, totals, names])
    };
    check(
        running,
        &arrays![[0, 0, 1], [[1, 2, 3], [4, 5, 6]], ["a", "b"], 10],
        &arrays![[50, 70, 91], [[10, 20, 31], [50, 70, 91]], ["a", "b"]],
    );
    let [first, factor] = arrays![[0, 0, 1], 10];
    let (rows, names) = (zeros([0, 3], DType::INT32)?, asarray(["a"])?.get(idx![1..])?);
    check(running, &[first.clone(), rows.clone(), names.clone(), factor], &[first, rows, names]);
    Ok(())
}

#[test]
fn loops_nest_and_capture_from_every_level() {
    let powers = |x: &[Array]| {
        let step = |(), exponent: Array| {
            let multiply = |(i, power): (Array, Array)| Ok((i + 1, power * &x[0]));
            let start = (asarray(0)?, ones_like(&x[0], None)?);
            Ok(((), while_loop(|(i, _)| i.less(&exponent), multiply, start)?.1))
        };
        Ok(vec![scan(step, (), x[1].clone())?.1])
    };
    check(powers, &arrays![[2, 3], [3, 0, 1]], &arrays![[[8, 27], [1, 1], [2, 3]]]);
}

#[test]
fn a_dtype_with_fields_is_carried_whole() {
    let turns = |x: &[Array]| {
        let step = |z: Array, turn: Array| {
            let z =
                cond(&turn, || multiply(&z, asarray(Complex::new(0.0, 1.0))?), || Ok(z.clone()))?;
            Ok((z.clone(), z))
        };
        let (_, zs) = scan(step, asarray(Complex::new(3.0, 4.0))?, x[0].clone())?;
        Ok(zs.fields())
    };
    check(turns, &arrays![[true, false, true]], &arrays![[-4.0, -4.0, -3.0], [3.0, 3.0, -4.0]]);
}

#[test]
fn names_of_sizes_survive() -> Result<()> {
    let x = argument(shape!["N", "M"], DType::FLOAT32)?;
    let flag = argument(shape![], DType::BOOL)?;
    let (same, other) =
        cond(&flag, || Ok((-&x, x.clone())), || Ok((x.clone(), x.get(idx![1..])?)))?;
    assert_eq!((same.shape(), other.shape()), (&shape!["N", "M"], &shape![None, "M"]));
    let last = while_loop(|x| x.sum(..)?.less(9.0), |x| Ok(x + 1.0), x.clone())?;
    assert_eq!(last.shape(), x.shape());
    let (total, rows) = scan(|sum: Array, row: Array| Ok((sum + &row, row)), x.sum(0)?, x.clone())?;
    assert_eq!((total.shape(), rows.shape()), (&shape!["M"], x.shape()));
    Ok(())
}

#[test]
fn only_an_anonymous_size_may_change() -> Result<()> {
    let grow = |shape: Shape| {
        let x = [argument(shape, DType::INT32)?];
        let twice = |x: Array| concat(&[x.clone(), x], 0);
        let grown = while_loop(|x| x.dynamic_size().less(4), twice, x[0].clone())?;
        run(&model_of(&x, &[grown])?, &arrays![[7]])?[0].to_vec::<i32>()
    };
    assert_eq!(grow(shape![None])?, [7; 4]);
    assert_eq!(grow(shape![1]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(grow(shape!["N"]).unwrap_err().kind(), ErrorKind::Runtime);
    Ok(())
}

#[test]
fn a_scan_is_guarded_only_if_it_may_be_empty() -> Result<()> {
    let total = |shape: Shape| -> Result<String> {
        let xs = [argument(shape, DType::INT32)?];
        let (total, ()) =
            scan(|sum: Array, x: Array| Ok((sum + x, ())), asarray(0)?, xs[0].clone())?;
        Ok(outline(&model_of(&xs, &[total])?))
    };
    assert_eq!(total(shape![3])?, "Scan[Add]");
    assert_eq!(total(shape!["N"])?, "Shape Greater If[Scan[Add]][Identity]");
    Ok(())
}

#[test]
fn mistakes_are_errors_at_the_call() -> Result<()> {
    let [int, float, vector] = arrays![1, 1.0, [1, 2]];
    let give = |array: &Array| Ok(array.clone());
    let refuses = |result: Result<Array>, text: &str| {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    };
    for flag in [argument(shape![], DType::BOOL)?, asarray(true)?, asarray(false)?] {
        refuses(
            cond(&flag, || give(&int), || give(&float)),
            "int32 in the true branch but float64",
        );
        refuses(cond(&flag, || give(&int), || give(&vector)), "the ranks must be equal");
        let uneven = cond(&flag, || Ok(vec![]), || Ok(vec![int.clone()]));
        refuses(uneven.map(|_| int.clone()), "the number of arrays is 0 in the true branch but 1");
    }
    refuses(cond(&int, || give(&int), || give(&int)), "cond: the predicate has dtype int32");
    refuses(while_loop(|x| x.less(9), Ok, vector.clone()), "the condition has shape (2,)");
    refuses(while_loop(|x| x.less(9), |_| give(&float), int.clone()), "int32 in the initial state");
    let over = |xs: Vec<Array>| Ok(scan(|state, _| Ok((state, ())), int.clone(), xs)?.0);
    refuses(over(vec![]), "xs holds no array");
    refuses(over(vec![int.clone()]), "rank 0");
    refuses(over(vec![vector, asarray([1])?]), "the lengths 2 and 1");
    Ok(())
}

#[test]
fn a_state_that_starts_empty_grows() -> Result<()> {
    let x = [argument(shape![None], DType::INT32)?];
    let step =
        |(rest, out): (Array, Array)| Ok((rest.get(1..)?, concat(&[out, rest.get(..1)?], 0)?));
    let start = (x[0].clone(), zeros(0, DType::INT32)?);
    let (_, out) = while_loop(|(rest, _)| rest.dynamic_size().greater(0), step, start)?;
    assert_eq!(run(&model_of(&x, &[out])?, &arrays![[3, 1, 2]])?[0].to_vec::<i32>()?, [3, 1, 2]);
    Ok(())
}

#[test]
fn states_grow_and_shrink_from_any_start() {
    let moved = |x: &[Array]| {
        let step =
            |(rest, out): (Array, Array)| Ok((rest.get(1..)?, concat(&[out, rest.get(..1)?], 0)?));
        let has_rows = |(rest, _): &(Array, Array)| rest.dynamic_shape().get(0)?.greater(0);
        let (_, by_loop) = growing_loop(has_rows, step, (x[0].clone(), x[1].clone()))?;
        let append =
            |out: Array, row: Array| Ok((concat(&[out, row.get(idx![None])?], 0)?, row.sum(..)?));
        let (by_scan, sums) = growing_scan(append, x[1].clone(), x[0].clone())?;
        Ok(vec![by_loop, by_scan, sums])
    };
    let all = [[0, 0], [1, 2], [3, 4]];
    check(moved, &arrays![[[1, 2], [3, 4]], [[0, 0]]], &arrays![all, all, [3_i64, 7]]);
}

#[test]
fn a_size_that_does_not_change_stays_known() -> Result<()> {
    let x = argument(shape![None, 3], DType::FLOAT32)?;
    let twice = |rows: Array| concat(&[rows.clone(), rows], 0);
    let grown =
        growing_loop(|rows| rows.dynamic_size().less(99), twice, zeros([1, 3], None)?.lazy())?;
    assert_eq!(grown.shape(), &shape![None, 3]);

    let same = while_loop(|y| y.sum(..)?.less(9.0), |y| Ok(y + &x), x.clone())?;
    assert!(explain(&same).contains("float32[?1, 3] = while_loop"), "{}", explain(&same));
    Ok(())
}
