//! The transforms as Rust sees them. `python/tests/transforms` checks each rule.

use std::hash::Hasher;
use std::sync::atomic::{AtomicUsize, Ordering};

use onnxarray::*;

use crate::{arrays, check, model_of, outline};

#[test]
fn transforms_compose_in_any_order() {
    let cube = || function("cube", |x: &Array| Ok(x * x * x));
    let all = |x: &[Array]| {
        let total = |x: &Array| vmap(cube())(x)?.sum(..);
        Ok(vec![
            vmap(grad(cube()))(&x[0])?,
            jit(grad(total))(&x[0])?,
            vmap(jit(grad(grad(cube()))))(&x[0])?,
            jvp(grad(total), &x[0], &x[0])?.1,
            hessian(total)(&x[0])?,
        ])
    };
    let expected =
        arrays![[3.0, 12.0], [3.0, 12.0], [6.0, 12.0], [6.0, 24.0], [[6.0, 0.0], [0.0, 12.0]]];
    check(all, &arrays![[1.0, 2.0]], &expected);
}

#[derive(Clone)]
struct Power {
    base: Array,
    exponent: u8,
}

impl Arrays for Power {
    fn map_arrays(&self, map: &mut dyn FnMut(&Array) -> Array) -> Self {
        Self { base: map(&self.base), exponent: self.exponent }
    }

    fn hash_structure(&self, state: &mut dyn Hasher) {
        state.write_u8(self.exponent);
    }
}

#[test]
fn jit_traces_once_for_each_structure_and_threads_share_it() -> Result<()> {
    let traces = AtomicUsize::new(0);
    let slope = jit(grad(|powers: &Vec<Power>| {
        traces.fetch_add(1, Ordering::Relaxed);
        pow(&powers[0].base, powers[0].exponent)?.sum(..)
    }));
    let at = |size: usize, exponent| {
        slope(&vec![Power { base: full(size, 2.0, None)?, exponent }])?[0].base.to_vec::<f64>()
    };
    assert_eq!((at(1, 2)?, at(2, 3)?), (vec![4.0], vec![12.0; 2]));
    std::thread::scope(|scope| {
        for size in 0..4 {
            scope.spawn(move || assert_eq!(at(size, 3).unwrap(), vec![12.0; size]));
        }
    });
    assert_eq!(traces.load(Ordering::Relaxed), 2);
    Ok(())
}

#[test]
fn jit_gives_the_sizes_that_are_read() -> Result<()> {
    let scaled = jit(|x: &Array| Ok(x * x.get(1..)?.size().unwrap()));
    assert_eq!(scaled(&asarray([1, 2])?)?.to_vec::<i32>()?, [1, 2]);
    assert_eq!(scaled(&asarray([1, 2, 3])?)?.to_vec::<i32>()?, [2, 4, 6]);
    Ok(())
}

#[test]
fn derivatives_and_vmap_keep_a_function_one() -> Result<()> {
    let block = function("block", |x: &Array| Ok(sin(x)? * x));
    let twice = |x: &Array| block(&block(x)?);
    let x = [argument(shape!["N"], DType::FLOAT32)?];
    for (y, nodes, count) in [
        (vmap(twice)(&x[0])?, "block_vmap block_vmap", 1),
        (jvp(twice, &x[0], &x[0].exp()?)?.1, "Exp block_jvp block_jvp", 1),
        (vjp(twice, &x[0])?.1.apply(&x[0].exp()?)?, "block Exp block_vjp block_vjp", 2),
    ] {
        let model = model_of(&x, &[y])?;
        assert_eq!((outline(&model).as_str(), model.functions.len()), (nodes, count));
    }
    Ok(())
}

#[test]
fn indices_that_differ_by_row_need_no_loop() -> Result<()> {
    let x = [argument(shape!["N", 5], DType::FLOAT32)?, argument(shape!["N"], DType::INT64)?];
    let y = vmap(|[row, i]: &[Array; 2]| row.get(i))(&x)?;
    assert_eq!(y.shape(), &shape!["N"]);
    assert!(!outline(&model_of(&x, &[y])?).contains('['));
    Ok(())
}

#[test]
fn an_array_of_the_closure_does_not_outlive_it() -> Result<()> {
    let mut leaked = None;
    vjp(|x: &Array| Ok(leaked.insert(x.exp()?).clone()), &asarray(1.0)?)?;
    assert_eq!(leaked.unwrap().exp().unwrap_err().kind(), ErrorKind::Scope);
    Ok(())
}
