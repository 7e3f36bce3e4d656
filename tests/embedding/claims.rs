//! Sizes that are stated, and what a failed run says.

use onnxarray::proto::tensor_shape_proto::dimension;
use onnxarray::proto::{ModelProto, type_proto};
use onnxarray::*;

use crate::{arrays, check, model_of, outline, run};

/// The sizes that a model declares for its first output.
fn declared(model: &ModelProto) -> Vec<String> {
    let output = model.graph.as_ref().unwrap().output[0].r#type.clone().unwrap();
    let Some(type_proto::Value::TensorType(tensor)) = output.value else { panic!("not a tensor") };
    let text = |value| match value {
        Some(dimension::Value::DimValue(size)) => format!("{size}"),
        Some(dimension::Value::DimParam(name)) => name,
        None => "?".into(),
    };
    tensor.shape.unwrap().dim.into_iter().map(|dim| text(dim.value)).collect()
}

fn failure(inputs: &[Array], y: Array, data: &[Array]) -> Result<String> {
    Ok(run(&model_of(inputs, &[y])?, data).unwrap_err().to_string())
}

#[test]
fn sizes_survive_arithmetic() -> Result<()> {
    let x = [argument(shape!["N", 4], DType::FLOAT32)?];
    let rows = x[0].dynamic_shape().get(0)?;
    for (y, sizes) in [
        (x[0].reshape(-1)?.reshape([-1, 4])?, ["N", "4"]),
        (concat(&[x[0].get(1..)?, x[0].get(..1)?], 0)?, ["N", "4"]),
        (concat(&[x[0].get(..2)?, x[0].get(2..5)?, x[0].get(5..)?], 0)?, ["N", "4"]),
        (concat(&[x[0].clone(), x[0].clone()], 0)?, ["2*N", "4"]),
        (x[0].get(1..)?, ["max(N - 1, 0)", "4"]),
        (x[0].get(1..)? - x[0].get(..-1)?, ["max(N - 1, 0)", "4"]),
        (x[0].get(-3..)?, ["min(N, 3)", "4"]),
        (x[0].get(idx![..;2])?, ["(N + 1)//2", "4"]),
        (x[0].reshape([-1, 2])?, ["2*N", "2"]),
        (zeros(sizes![&rows * 3 + 1, &rows * &rows], None)?, ["3*N + 1", "N*N"]),
        (x[0].get(x[0].sum(1)?.greater(0.0)?)?, ["?", "4"]),
    ] {
        assert_eq!(declared(&model_of(&x, std::slice::from_ref(&y))?), sizes);
        assert_eq!(y.shape()[0] == Dim::from("N"), sizes[0] == "N");
    }
    Ok(())
}

#[test]
fn a_new_name_reaches_the_outputs_and_costs_nothing() -> Result<()> {
    let x = [argument(shape!["N"], DType::FLOAT32)?];
    let kept = x[0].get(x[0].greater(0.0)?)?.with_shape(shape!["kept"])?;
    let model = model_of(&x, &[concat(&[kept.clone(), kept], 0)?])?;
    assert_eq!(
        (declared(&model), &*outline(&model)),
        (vec!["2*kept".into()], "Greater Compress Concat")
    );
    assert_eq!(outline(&model_of(&x, &[(-&x[0]).with_shape(shape!["N"])?])?), "Neg");
    Ok(())
}

#[test]
fn a_claim_that_holds_changes_nothing() {
    let positive = |x: &[Array]| Ok(vec![x[0].get(x[0].greater(0)?)?.with_shape([2])?.mean(..)?]);
    check(positive, &arrays![[1, -1, 4]], &arrays![2.5]);
}

#[test]
fn a_claim_that_is_false_fails_the_call_or_the_run() -> Result<()> {
    let (x, data) = ([argument(shape!["N"], DType::INT32)?], arrays![[1, -1, 4]]);
    let select = |limit: i32| x[0].get(x[0].greater(limit)?);
    let twice = select(0)?.with_shape(shape!["K"])?.sum(..)?
        + select(2)?.with_shape(shape!["K"])?.sum(..)?;
    for y in [
        select(0)?.with_shape([3])?.mean(..)?,
        select(0)?.with_shape([0])?,
        select(0)?.with_shape([0])?.sum(..)?,
        select(0)?.with_shape(shape!["N"])?,
        zeros_like(&select(0)?.with_shape(shape!["N"])?, None)?,
        twice,
    ] {
        let error = failure(&x, y, &data)?;
        assert!(
            error.starts_with("the claim of shape (") && error.contains("with_shape"),
            "{error}"
        );
    }
    assert!(zeros([2, 3], None)?.with_shape(shape!["K", "K"]).is_err());
    for wrong in [shape![2], shape![3, 1], shape![""]] {
        assert_eq!(data[0].with_shape(wrong).unwrap_err().kind(), ErrorKind::Shape);
    }
    Ok(())
}

#[test]
fn a_name_from_within_a_branch_is_not_trusted_outside() -> Result<()> {
    let x = [argument(shape!["N"], DType::INT32)?];
    let above = |limit: i32| x[0].get(x[0].greater(limit)?)?.with_shape(shape!["K"]);
    let chosen = cond(&x[0].any(..)?, || above(0), || above(1))?;
    assert_eq!(chosen.shape(), &shape![None]);
    let either_end = cond(&x[0].any(..)?, || x[0].get(1..), || x[0].get(..-1))?;
    assert_eq!(declared(&model_of(&x, &[either_end])?), ["max(N - 1, 0)"]);
    Ok(())
}

#[test]
fn the_stated_size_of_a_raw_operator_is_checked() -> Result<()> {
    let x = [argument(shape!["N"], DType::FLOAT32)?];
    let distinct = |size: usize| {
        Operator::new("Unique").output([size], DType::FLOAT32).apply([&x[0]])?[0].mean(..)
    };
    let data = arrays![[1_f32, 3.0, 1.0]];
    assert_eq!(run(&model_of(&x, &[distinct(2)?])?, &data)?[0].item::<f32>()?, 2.0);
    let error = failure(&x, distinct(1)?, &data)?;
    assert!(error.starts_with("the claim of shape (1,) by a raw operator failed"), "{error}");
    Ok(())
}

#[test]
fn a_failed_run_names_the_function_and_the_label() -> Result<()> {
    let x = [argument(shape!["N"], DType::FLOAT32)?, argument(shape![1], DType::INT64)?];
    let lookup = || label("Ann's").and_then(|_label| take(&x[0], &x[1], 0));
    let data = arrays![[1_f32], [7_i64]];
    for y in [lookup()?, cond(&x[0].any(..)?, lookup, lookup)?] {
        let error = failure(&x, y, &data)?;
        assert!(error.starts_with(r#"take under the label "Ann's" failed: "#), "{error}");
    }
    Ok(())
}
