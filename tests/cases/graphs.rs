//! What an exported graph looks like.

use onnxarray::proto::tensor_shape_proto::dimension;
use onnxarray::proto::{GraphProto, ValueInfoProto, type_proto};
use onnxarray::*;

fn graph(x: &Array, y: &Array) -> Result<GraphProto> {
    Ok(build([("x", x)], [("y", y)])?.graph.unwrap())
}

fn operators(graph: &GraphProto) -> Vec<&str> {
    graph.node.iter().map(|node| node.op_type()).collect()
}

fn names(values: &[ValueInfoProto]) -> Vec<&str> {
    values.iter().map(|value| value.name()).collect()
}

#[test]
fn a_matrix_product_is_one_node_that_keeps_its_names() -> Result<()> {
    let x = argument(shape!["N", 4], DType::FLOAT32)?;
    let graph = graph(&x, &x.matmul(&asarray([[1_f32], [2.0], [3.0], [4.0]])?)?)?;
    assert_eq!(operators(&graph), ["MatMul"]);
    let Some(type_proto::Value::TensorType(output)) = graph.output[0].r#type.clone().unwrap().value
    else {
        panic!("not a tensor")
    };
    let dims: Vec<_> = output.shape.unwrap().dim.into_iter().filter_map(|dim| dim.value).collect();
    assert_eq!(dims, [dimension::Value::DimParam("N".into()), dimension::Value::DimValue(1)]);
    Ok(())
}

#[test]
fn equal_weights_and_expressions_are_stored_once() -> Result<()> {
    let x = argument([1000], DType::INT64)?;
    let terms = (0..50)
        .map(|_| Ok(&x * asarray((0..1000).collect::<Vec<i64>>())?))
        .collect::<Result<Vec<_>>>()?;
    let _dead = x.abs()?;
    let graph = graph(&x, &concat(&terms, 0)?)?;
    assert_eq!((operators(&graph), graph.initializer.len()), (vec!["Mul", "Concat"], 1));
    Ok(())
}

#[test]
fn fills_stay_compact() -> Result<()> {
    let huge = full([100_000, 100_000], 2.5, None)? * 2.0;
    assert!(build::<&str>([], [("y", &huge)])?.to_bytes()?.len() < 1000);
    assert_eq!(huge.get(idx![-1, -1])?.item::<f64>()?, 5.0);
    Ok(())
}

#[test]
fn a_value_exports_without_its_history_unless_it_is_lazy() -> Result<()> {
    let (x, data) = (argument([1], DType::FLOAT32)?, asarray([1_f32, 3.0])?);
    assert_eq!(operators(&graph(&x, &(&x - data.mean(..)?))?), ["Sub"]);
    assert_eq!(operators(&graph(&x, &(&x - data.lazy().exp()?))?), ["Exp", "Sub"]);
    Ok(())
}

#[test]
fn an_output_may_be_an_input_a_value_or_a_repeat() -> Result<()> {
    let (x, unused) = (argument([1], DType::INT32)?, argument([1], DType::INT32)?);
    let (negated, seven) = (-&x, asarray([7])?);
    let outputs = [("same", &x), ("value", &seven), ("b", &negated), ("a", &negated)];
    let model = build([("x", &x), ("unused", &unused)], outputs)?;
    assert_eq!(names(&model.graph.as_ref().unwrap().input), ["x", "unused"]);
    let results = Session::new(&model)?.run([("x", &asarray([2])?), ("unused", &seven)])?;
    let shown: Vec<_> = results.iter().map(|(name, array)| format!("{name} {array}")).collect();
    assert_eq!(shown, ["same [2]", "value [7]", "b [-2]", "a [-2]"]);
    Ok(())
}

#[test]
fn names_of_sizes_survive() -> Result<()> {
    let x = argument(shape!["B", "S", 6], DType::FLOAT32)?;
    let sizes = x.dynamic_shape();
    assert_eq!(
        x.reshape(sizes![sizes.get(0)?, sizes.get(1)?, 2, -1])?.shape(),
        &shape!["B", "S", 2, 3]
    );
    assert_eq!(x.matmul(&x.matrix_transpose()?)?.shape(), &shape!["B", "S", "S"]);
    assert_eq!(roll(&flip(&x, 1)?, 1, 0)?.shape(), x.shape());
    assert_eq!(x.get(idx![1.., .., 0])?.shape(), &shape![None, "S"]);
    Ok(())
}
