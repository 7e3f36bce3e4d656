//! Which graph each node lands in.

use std::thread;

use onnxarray::*;

use crate::{arrays, check, model_of, outline};

/// A flag and a scalar.
fn arguments() -> Result<[Array; 2]> {
    Ok([argument(shape![], DType::BOOL)?, argument(shape![], DType::FLOAT32)?])
}

fn outline_of(function: impl FnOnce(&Array, &Array) -> Result<Array>) -> Result<String> {
    let x = arguments()?;
    Ok(outline(&model_of(&x, &[function(&x[0], &x[1])?])?))
}

/// A lazy array of a named size from inside a branch that has returned.
fn leaked(flag: &Array) -> Result<Array> {
    let (x, mut leaked) = (argument(shape!["N"], DType::FLOAT32)?, None);
    cond(flag, || Ok(leaked.insert(-&x).clone()), || Ok(x.clone()))?;
    Ok(leaked.unwrap())
}

#[test]
fn an_older_node_stays_outside_of_the_only_body_that_uses_it() -> Result<()> {
    let outline = outline_of(|_, x| {
        let step = exp(x)?;
        while_loop(|x| x.less(9.0), |x| Ok(x * &step), x.clone())
    })?;
    assert_eq!(outline, "Less Exp Loop[Mul Less]");
    Ok(())
}

#[test]
fn a_node_stays_in_its_branch_beside_equal_ones() -> Result<()> {
    let outline = outline_of(|flag, x| Ok(exp(x)? * cond(flag, || exp(x), || Ok(-exp(x)?))?))?;
    assert_eq!(outline, "Exp If[Exp][Exp Neg] Mul");
    Ok(())
}

#[test]
fn a_node_of_an_outer_body_stays_between_the_two() -> Result<()> {
    let outline = outline_of(|flag, x| {
        let outer = || {
            let middle = exp(x)?;
            cond(&x.less(0.0)?, || Ok(-&middle), || abs(x))
        };
        cond(flag, outer, || Ok(x.clone()))
    })?;
    assert_eq!(outline, "If[Less Exp If[Neg][Abs]][Identity]");
    Ok(())
}

#[test]
fn a_body_may_return_captures_constants_and_one_array_twice() {
    let shuffle = |x: &[Array]| {
        let step = |[i, a, ..]: [Array; 5]| Ok([i + 1, x[0].clone(), a.clone(), a, asarray(7)?]);
        Ok(while_loop(|[i, ..]| i.less(1), step, arrays![0, 1, 2, 3, 4])?.into())
    };
    check(shuffle, &arrays![9], &arrays![1, 9, 1, 1, 7]);
}

#[test]
fn a_leaked_array_is_refused_by_each_use() -> Result<()> {
    let [flag, x] = arguments()?;
    let leaked = leaked(&flag)?;
    let errors = [
        exp(&leaked).unwrap_err(),
        leaked.astype(DType::FLOAT64).unwrap_err(),
        zeros(leaked.dynamic_shape(), DType::INT8).unwrap_err(),
        cond(&flag, || Ok(leaked.clone()), || Ok(leaked.clone())).unwrap_err(),
        cond(&asarray(true)?, || Ok(leaked.clone()), || Ok(leaked.clone())).unwrap_err(),
        while_loop(|_| Ok(flag.clone()), Ok, leaked.clone()).unwrap_err(),
        scan(|x, _| Ok((x, ())), x, leaked.clone()).unwrap_err(),
        model_of(&[], &[leaked]).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::Scope, "{error}");
    }
    Ok(())
}

#[test]
fn an_array_cannot_cross_to_the_other_branch_or_leave_a_loop() -> Result<()> {
    let [flag, x] = arguments()?;
    let kept = std::cell::OnceCell::new();
    let shared = || Ok(kept.get_or_init(|| -&x).clone());
    assert_eq!(cond(&flag, shared, shared).unwrap_err().kind(), ErrorKind::Scope);

    let mut state = None;
    while_loop(|x| x.less(1), |x| Ok(state.insert(x).clone() + 1), asarray(0)?)?;
    assert_eq!(abs(&state.unwrap()).unwrap_err().kind(), ErrorKind::Scope);
    Ok(())
}

#[test]
fn values_and_arguments_made_in_a_body_belong_to_no_body() -> Result<()> {
    let ([flag, _], mut made) = (arguments()?, Vec::new());
    let branch = || {
        made = vec![exp(&asarray(0.0)?)?, argument(shape![], DType::FLOAT64)?];
        assert_eq!(made[0].item::<f64>()?, 1.0);
        Ok(&made[0] - &made[1])
    };
    let y = cond(&flag, branch, || asarray(0.0))?;
    let model = model_of(&[flag, made[1].clone()], &[y, &made[0] - &made[1]])?;
    assert_eq!(outline(&model), "If[Sub][Identity] Sub");
    Ok(())
}

#[test]
fn a_closure_that_fails_or_panics_leaves_no_scope_behind() -> Result<()> {
    let outline = outline_of(|flag, x| {
        let error = cond(flag, || x.sum(3), || Ok(x.clone())).unwrap_err();
        assert!(error.to_string().starts_with("sum("), "{error}");
        let panics = || cond::<Array>(flag, || panic!("in a branch"), || Ok(x.clone()));
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
        exp(x)
    })?;
    assert_eq!(outline, "Exp");
    Ok(())
}

#[test]
fn a_body_may_hand_its_state_to_another_thread() -> Result<()> {
    let elsewhere = |x: Array| thread::spawn(move || exp(&x)).join().unwrap();
    let outline = outline_of(|_, x| while_loop(|x| x.less(9.0), elsewhere, x.clone()))?;
    assert_eq!(outline, "Less Loop[Exp Less]");
    Ok(())
}

#[test]
fn bytes_depend_on_neither_thread_nor_order_nor_repetition() -> Result<()> {
    let x = arguments()?;
    let branch = || cond(&x[0], || exp(&x[1]), || Ok(&x[1] * 2.0));
    let repeat = || while_loop(|y| y.less(9.0), |y| Ok(y + branch()?), x[1].clone());
    let bytes = |outputs: [Array; 3]| model_of(&x, &outputs)?.to_bytes();
    let (first, second) = (branch()?, repeat()?);
    let expected = bytes([first.clone(), second, -first])?;
    let backward = || {
        let (third, second, first) = (-branch()?, repeat()?, branch()?);
        bytes([first, second, third])
    };
    thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(backward));
        threads
            .into_iter()
            .for_each(|thread| assert_eq!(thread.join().unwrap().unwrap(), expected));
    });
    Ok(())
}

#[test]
fn long_chains_of_and_within_bodies_need_no_stack() {
    let trace = || -> Result<usize> {
        let x = arguments()?;
        let long = || (0..10_000).try_fold(x[1].clone(), |y, _| exp(&y));
        let mut y = cond(&x[0], long, long)?;
        for _ in 0..3_000 {
            y = cond(&x[0], || exp(&y), || Ok(y.clone()))?;
        }
        Ok(model_of(&x, &[y])?.graph.unwrap().node.len())
    };
    let thread = thread::Builder::new().stack_size(256 << 10).spawn(trace).unwrap();
    assert_eq!(thread.join().unwrap().unwrap(), 3_001);
}
