//! Each rewrite against the unrewritten steps, which is what eager evaluation runs one by one.

use fastrand::Rng;
use onnxarray::*;

const EDGES: [f64; 10] =
    [0.0, -0.0, 1.0, -1.0, 2.5, 1e-300, 1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// The result of a function's model on `data`, and the model's operators.
fn exported(
    function: &dyn Fn(&Array) -> Result<Array>,
    shape: Shape,
    data: &Array,
    math: Math,
) -> Result<(Array, Vec<String>)> {
    let x = argument(shape, data.dtype())?;
    let model = build_with([("x", &x)], [("y", &function(&x)?)], &BuildOptions::new().math(math))?;
    let result = Session::new(&model)?.run([("x", data)])?["y"].clone();
    Ok((result, model.graph.unwrap().node.iter().map(|node| node.op_type().to_owned()).collect()))
}

fn assert_same(actual: &Array, expected: &Array, context: &str) -> Result<()> {
    let shown =
        |array: &Array| Ok::<_, Error>(format!("{} {:?}", array.shape(), array.to_vec::<f64>()?));
    assert_eq!(shown(actual)?, shown(expected)?, "{context}");
    Ok(())
}

fn edge_values(rng: &mut Rng, shape: &[usize]) -> Result<Array> {
    asarray(
        (0..shape.iter().product())
            .map(|_: usize| EDGES[rng.usize(..EDGES.len())])
            .collect::<Vec<_>>(),
    )?
    .reshape(shape)
}

/// Exact steps on a column, whose form `steps` decides and whose constants `constants` does.
fn column_expression(
    x: &Array,
    column: usize,
    steps: &mut Rng,
    constants: &mut Rng,
) -> Result<Array> {
    let mut y = x.get(idx![.., column])?;
    for _ in 0..steps.usize(0..5) {
        let constant = EDGES[constants.usize(..EDGES.len())];
        y = match steps.u8(..9) {
            0 => y + constant,
            1 => y * constant,
            2 => constant / y,
            3 => r#where(&isnan(&y)?, constant, &y)?,
            4 => r#where(&y.less(constant)?, &y, x.get(idx![.., constants.usize(..6)])?)?,
            5 => y - x.get(idx![.., 0])?,
            6 => &y - y.abs()?.max(..)?,
            7 => y.astype(DType::FLOAT32)?.astype(DType::FLOAT64)?,
            _ => -y.abs()?,
        };
    }
    Ok(y)
}

#[test]
fn merged_columns_equal_separate_ones() -> Result<()> {
    for seed in 0..150 {
        let function = |x: &Array| {
            let mut rng = Rng::with_seed(seed);
            let (forms, in_turn) = (rng.u64(1..4), rng.bool());
            let lane = |lane: usize| {
                let (form, column) = if in_turn {
                    (lane as u64 % forms, lane / forms as usize % 6)
                } else {
                    (rng.u64(..forms), rng.usize(..6))
                };
                column_expression(x, column, &mut Rng::with_seed(seed * 4 + form), &mut rng)
            };
            stack(&(0..[6, 7, 12][seed as usize % 3]).map(lane).collect::<Result<Vec<_>>>()?, -1)
        };
        let data = edge_values(&mut Rng::with_seed(seed), &[5, 6])?;
        assert_same(
            &exported(&function, shape!["N", 6], &data, Math::Exact)?.0,
            &function(&data)?,
            &format!("seed {seed}"),
        )?;
    }
    Ok(())
}

#[test]
fn the_same_steps_on_each_column_are_steps_on_the_matrix() -> Result<()> {
    let function = |x: &Array| {
        let scaled = |column| Ok(clip(&x.get(idx![.., column])?, -1.0, 1.0)? * (column + 2));
        stack(&(0..50).map(scaled).collect::<Result<Vec<_>>>()?, 1)
    };
    assert_eq!(
        exported(&function, shape!["N", 50], &zeros([0, 50], None)?, Math::Exact)?.1,
        ["Clip", "Mul"]
    );
    Ok(())
}

#[test]
fn chains_of_movement_equal_their_steps() -> Result<()> {
    let data = arange(0, 120, 1, DType::FLOAT64)?.reshape([4, 5, 6])?;
    for seed in 0..200 {
        let function = |x: &Array| {
            let mut rng = Rng::with_seed(seed);
            (0..4).try_fold(x.clone(), |y, _| match rng.u8(..6) {
                0 | 1 => moveaxis(&y, rng.usize(..3), rng.usize(..3)),
                2 => y.reshape(sizes![
                    y.dynamic_shape().get(0)?,
                    y.dynamic_shape().get(2)?,
                    y.dynamic_shape().get(1)?
                ]),
                _ => {
                    let [start, stop] =
                        [(); 2].map(|()| (rng.u8(..3) == 0).then(|| rng.i64(-7..7).into()));
                    let mut entries = vec![Index::from(..); rng.usize(..3)];
                    entries.push(Index::Slice {
                        start,
                        stop,
                        step: [-2, -1, 1, 1, 2][rng.usize(..5)],
                    });
                    y.get(entries)
                }
            })
        };
        let shape = if seed % 2 == 0 { shape![4, 5, 6] } else { shape!["A", 5, "C"] };
        assert_same(
            &exported(&function, shape, &data, Math::Exact)?.0,
            &function(&data)?,
            &format!("seed {seed}"),
        )?;
    }
    Ok(())
}

#[test]
fn broadcasts_that_change_nothing_are_dropped() -> Result<()> {
    let needless = |x: &Array| concat(&broadcast_arrays(&[x.abs()?, -x + ones_like(x, None)?])?, 0);
    let data = asarray([1.0, -2.0])?;
    let (result, operators) = exported(&needless, shape![None], &data, Math::Exact)?;
    assert_eq!(
        (result.to_vec::<f64>()?, operators),
        (vec![1.0, 2.0, 0.0, 3.0], ["Abs", "Neg", "Add", "Concat"].map(String::from).into())
    );

    let needed = |x: &Array| Ok(broadcast_arrays(&[x.get(..1)?.abs()?, -x])?.remove(0));
    assert_eq!(exported(&needed, shape![None], &data, Math::Exact)?.0.to_vec::<f64>()?, [1.0, 1.0]);
    Ok(())
}

#[test]
fn fast_math_fuses_and_stays_close() -> Result<()> {
    fn rows() -> Reduce {
        Reduce::over(-1).keepdims(true)
    }
    fn weights(shape: &[usize]) -> Result<Array> {
        sin(&arange(0, shape.iter().product::<usize>(), 1, DType::FLOAT32)?)?.reshape(shape)
    }
    type Function = fn(&Array) -> Result<Array>;
    let functions: [(Function, &[&str]); 7] = [
        (|x| (x - x.max(rows())?).exp().and_then(|e| divide(&e, e.sum(rows())?)), &["Softmax"]),
        (|x| Ok(x - x.exp()?.sum(rows())?.log()?), &["LogSoftmax"]),
        (|x| maximum(x.matmul(&weights(&[8, 3])?)? + weights(&[3])?, 0.0), &["Gemm", "Relu"]),
        (|x| Ok(x / (1.0 + (-x).exp()?)), &["Sigmoid", "Mul"]),
        (
            |x| {
                Ok((x - x.mean(rows())?) / (x.var(rows())? + 1e-5).sqrt()? * weights(&[8])?
                    + weights(&[8])?)
            },
            &["ReduceMean", "Sub", "LayerNormalization"],
        ),
        // The total is over another axis than the one that it divides along.
        (
            |x| Ok(x.get(idx![..4, ..4])?.exp()? / x.get(idx![..4, ..4])?.exp()?.sum(1)?),
            &["Slice", "Exp", "ReduceSum", "Div"],
        ),
        (|x| Ok(x.matmul(&weights(&[8, 1])?)? + weights(&[3])?), &["MatMul", "Add"]),
    ];
    let data = weights(&[5, 8])? * 3.0;
    for (function, expected) in functions {
        let (result, operators) = exported(&function, shape!["N", 8], &data, Math::Fast)?;
        assert_eq!(operators, expected);
        assert!((result - function(&data)?).abs()?.max(..)?.item::<f32>()? < 1e-5, "{expected:?}");
    }
    Ok(())
}
