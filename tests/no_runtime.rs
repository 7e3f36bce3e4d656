//! What works without the `runtime` feature. `make test` runs it with default features off.

use onnxarray::proto::ModelProto;
use onnxarray::{DType, Result, TimeUnit, arange, argument, asarray, build, idx, inline, shape};

#[test]
fn tracing_and_exporting_need_no_runtime() -> Result<()> {
    let weights = (arange(0, 6, 1, DType::FLOAT32)?.reshape([2, 3])? / 2.0).matrix_transpose()?;
    assert_eq!(weights.get(idx![..;-1, 1])?.to_vec::<f32>()?, [2.5, 2.0, 1.5]);

    let x = argument(shape!["N", 3], DType::FLOAT32)?;
    let y = x.matmul(&weights)? + asarray([1_f32, 2.0])?.lazy().exp()?;
    let model = ModelProto::from_bytes(&build([("x", &x)], [("y", &y)])?.to_bytes()?)?;
    let operators: Vec<_> =
        model.graph.iter().flat_map(|graph| &graph.node).map(|node| node.op_type()).collect();
    assert_eq!(operators, ["MatMul", "Exp", "Add"]);
    Ok(())
}

#[test]
fn an_inlined_model_keeps_its_dtypes() -> Result<()> {
    let [seconds, millis] = [TimeUnit::Second, TimeUnit::Millisecond].map(DType::datetime64);
    let x = argument(shape!["N"], seconds.nullable())?;
    let model = inline(&build([("x", &x)], [("y", &x)])?)?;
    let outputs = model.call([("x", &x)])?;
    assert_eq!((outputs["y"].dtype(), outputs["y_values"].dtype()), (x.dtype(), DType::INT64));
    assert!(model.call([("x", &argument(shape!["N"], millis.nullable())?)]).is_err());
    Ok(())
}

#[test]
#[cfg(not(feature = "runtime"))]
fn a_value_that_needs_the_runtime_is_an_error() -> Result<()> {
    let error = asarray([1.0])?.exp().unwrap_err();
    assert_eq!(error.kind(), onnxarray::ErrorKind::RuntimeUnavailable);
    assert!(error.to_string().starts_with("exp(float64 (1,)): "), "{error}");
    Ok(())
}
