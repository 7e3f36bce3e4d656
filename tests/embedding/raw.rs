//! Raw operators among array code.

use onnxarray::proto::ModelProto;
use onnxarray::*;

use crate::{arrays, check, model_of, outline, run};

fn imports(model: &ModelProto) -> Vec<(&str, i64)> {
    model.opset_import.iter().map(|import| (import.domain(), import.version())).collect()
}

fn floats() -> Result<[Array; 1]> {
    Ok([argument(shape!["N", 2], DType::FLOAT32)?])
}

#[test]
fn raw_operators_mix_with_array_code() {
    let mixed = |x: &[Array]| {
        let scaler = Operator::new("Scaler").domain("ai.onnx.ml").attribute("offset", [1.0, 2.0]);
        let scaled = scaler.attribute("scale", [2.0, 4.0]).apply([&(&x[0] + 1.0)])?;
        let clipped = Operator::new("Clip").apply([Some(&scaled[0]), None, Some(&x[1]), None])?;
        let rows = [x[0].shape()[0].clone(), Dim::Known(1)];
        let top =
            Operator::new("TopK").output(rows.clone(), DType::FLOAT32).output(rows, DType::INT64);
        let top = top.apply([&clipped[0], &asarray([1_i64])?])?;
        Ok(vec![&top[1] + 10, -&top[0]])
    };
    check(
        mixed,
        &arrays![[[1.0_f32, 1.0], [0.0, 9.0]], 7.0_f32],
        &arrays![[[10_i64], [11]], [[-2.0_f32], [-7.0]]],
    );
}

#[test]
fn an_operator_may_have_no_input_and_a_tensor_attribute() -> Result<()> {
    let constant = Operator::new("Constant").attribute("value", &asarray(["a", "b"])?);
    let y = constant.output([2], DType::UTF8).apply::<&Array>([])?;
    assert_eq!(y[0].to_vec::<String>()?, ["a", "b"]);
    Ok(())
}

#[test]
fn lowering_neither_changes_raw_operators_nor_reasons_about_them() -> Result<()> {
    let x = floats()?;
    let raw = |name: &str, x: &Array| Ok::<_, Error>(Operator::new(name).apply([x])?.remove(0));
    assert_eq!(outline(&model_of(&x, &[-raw("Neg", &raw("Neg", &x[0])?)?])?), "Neg Neg Neg");
    assert_eq!(outline(&model_of(&x, &[raw("Identity", &x[0])?])?), "Identity");
    // An operator of the same name in another domain may give anything.
    let other = Operator::new("Abs").domain("com.example").output(shape![None], DType::FLOAT32);
    let of_other = outline(&model_of(&x, &[signbit(&other.apply([&x[0]])?[0])?])?);
    assert_eq!(of_other, format!("Abs {}", outline(&model_of(&x, &[signbit(&x[0])?])?)));
    Ok(())
}

#[test]
fn array_code_keeps_its_guards_after_a_raw_operator() {
    let backward = |x: &[Array]| {
        let [last, end, step] = arrays![2_i64, -1_i64, -1_i64];
        let range = Operator::new("Range").output([3], DType::INT64);
        let start = if x[0].is_lazy() { last.lazy() } else { last };
        Ok(vec![take(&x[0], &range.apply([&start, &end, &step])?[0], 0)?])
    };
    check(backward, &arrays![[1, 2, 3]], &arrays![[3, 2, 1]]);
}

#[test]
fn each_domain_is_imported_once_and_only_if_it_is_used() -> Result<()> {
    let x = floats()?;
    let custom =
        |domain: &str| Operator::new("Op").domain(domain).output(shape![None], DType::INT8);
    let apply = |operator: Operator| Ok::<_, Error>(operator.apply([&x[0]])?.remove(0));
    let branch = || apply(custom("b").version(3));
    apply(custom("unused"))?;
    let y = [cond(&x[0].any(..)?, branch, branch)?, apply(custom("b"))?, -apply(custom("a"))?];
    let model = model_of(&x, &y)?;
    assert_eq!(imports(&model), [("", 21), ("a", 1), ("b", 3)]);
    assert_eq!(model.graph.unwrap().value_info.len(), 1);

    let error = model_of(&x, &[branch()?, apply(custom("b").version(2))?]).unwrap_err();
    assert!(error.to_string().contains(r#"version 3 of the domain "b""#), "{error}");
    Ok(())
}

#[test]
fn the_opset_rises_unless_it_is_chosen() -> Result<()> {
    let [x] = floats()?;
    let y = Operator::new("Swish").apply([&x])?.remove(0);
    assert_eq!(imports(&build([("x", &x)], [("y", &y)])?), [("", 24)]);
    let error = build_with([("x", &x)], [("y", &y)], &BuildOptions::new().opset(21)).unwrap_err();
    assert!(error.to_string().contains("Swish needs opset 24 or later, not 21"), "{error}");
    Ok(())
}

#[test]
fn equal_operators_are_one_node_but_draws_are_not() -> Result<()> {
    let x = floats()?;
    let selu = |first: (&str, f32), second: (&str, f32)| {
        Operator::new("Selu")
            .attribute(first.0, first.1)
            .attribute(second.0, second.1)
            .apply([&x[0]])
    };
    let (alpha, gamma) = (("alpha", 1.0), ("gamma", 2.0));
    let y = &selu(alpha, gamma)?[0] - &selu(gamma, alpha)?[0];
    assert_eq!(outline(&model_of(&x, &[y])?), "Selu Sub");

    let noise =
        Operator::new("RandomUniform").attribute("shape", [8]).output(shape![None], DType::FLOAT32);
    let draw = |seed: f32| noise.clone().attribute("seed", seed).apply::<&Array>([]);
    let difference = &draw(1.0)?[0] - &draw(1.0)?[0];
    assert_eq!(outline(&model_of(&[], &[difference])?), "RandomUniform RandomUniform Sub");
    Ok(())
}

#[test]
fn sizes_that_an_operator_defines_need_no_check() -> Result<()> {
    let values = [ones([2, 3, 4], DType::FLOAT32)?];
    let x = [argument(shape!["N", 3, "L"], DType::FLOAT32)?];
    let (filters, count) = (asarray([1.0_f32; 30])?.reshape([5, 3, 2])?, asarray([2_i64])?);
    let new = Operator::new;
    let pool = |name| new(name).attribute("kernel_shape", [2]);
    for (name, operator, inputs, stated, sizes) in [
        ("Conv", new("Conv"), vec![&x[0], &filters], shape!["N", 5, None], [2, 5, 3]),
        ("MaxPool", pool("MaxPool"), vec![&x[0]], shape!["N", 3, None], [2, 3, 3]),
        ("GlobalMaxPool", new("GlobalMaxPool"), vec![&x[0]], shape!["N", 3, 1], [2, 3, 1]),
        ("Transpose", new("Transpose"), vec![&x[0]], shape!["L", 3, "N"], [4, 3, 2]),
        (
            "Transpose",
            new("Transpose").attribute("perm", [1, 2, 0]),
            vec![&x[0]],
            shape![3, "L", "N"],
            [3, 4, 2],
        ),
        (
            "TopK",
            new("TopK").attribute("axis", -2).output(shape!["N", None, "L"], DType::FLOAT32),
            vec![&x[0], &count],
            shape!["N", None, "L"],
            [2, 2, 4],
        ),
        (
            "RandomNormal",
            new("RandomNormal").attribute("shape", [1, 2, 3]),
            vec![],
            shape![1, 2, 3],
            [1, 2, 3],
        ),
    ] {
        let dtype = if name == "TopK" { DType::INT64 } else { DType::FLOAT32 };
        let model = model_of(&x, &operator.output(stated, dtype).apply(inputs)?)?;
        assert_eq!(outline(&model), name);
        for result in run(&model, &values)? {
            assert_eq!(result.shape(), &Shape::from_iter(sizes.map(Dim::Known)), "{name}");
        }
    }
    Ok(())
}

#[test]
fn a_failure_on_values_waits_for_its_branch() -> Result<()> {
    let [table, bad] = arrays![[1, 2], 9_i64];
    let gather = || Operator::new("Gather").output(shape![], DType::INT32).apply([&table, &bad]);
    assert_eq!(gather().unwrap_err().kind(), ErrorKind::Runtime);
    let flag = [argument(shape![], DType::BOOL)?];
    let model = model_of(&flag, &cond(&flag[0], gather, || Ok(arrays![0].into()))?)?;
    assert_eq!(run(&model, &arrays![false])?[0].item::<i32>()?, 0);
    assert!(run(&model, &arrays![true]).is_err());
    Ok(())
}

#[test]
fn mistakes_are_errors_at_the_call() -> Result<()> {
    let ([x], [value]) = (floats()?, arrays![[1.0_f32]]);
    let cases = [
        (Operator::new("Relux"), &x, "Relux: ONNX has no such operator"),
        (Operator::new("Scaler"), &x, r#"in the domain "ai.onnx.ml""#),
        (Operator::new("Det"), &x, "Det: there is no rule for its outputs"),
        (Operator::new(""), &x, "name is empty"),
        (Operator::new("Relu").version(99), &x, "opset 99 is newer"),
        (Operator::new("Relu").attribute("a", &x), &x, r#"attribute "a": the array"#),
        (Operator::new("Relu").output([2], DType::FLOAT32), &value, "(1,), not the stated (2,)"),
        (Operator::new("Relu").output([1], DType::INT8), &value, "int8"),
        (Operator::new("Op").domain("a").output([1], DType::INT8), &value, "make an input lazy"),
    ];
    for (operator, input, text) in cases {
        let error = operator.apply([input]).unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    }
    Ok(())
}
