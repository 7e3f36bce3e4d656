//! Bad input is an error at the call, which names the cause.

use onnxarray::*;

macro_rules! errors {
    ($($call:expr => $kind:ident, $message:expr;)+) => {$(
        let error = $call.map(drop).expect_err(stringify!($call));
        assert!(error.kind() == ErrorKind::$kind && error.to_string().contains($message), "{error:?}");
    )+};
}

#[test]
fn functions_name_their_operands_and_the_cause() -> Result<()> {
    let (x, v) = (argument(shape!["N", 3], DType::FLOAT32)?, asarray([1, 2])?);
    errors! {
        add(&x, &v) => Shape, "add(float32 (N, 3), int32 (2,)): shapes (N, 3) and (2,) do not broadcast";
        x.std(2) => Axis, "std(float32 (N, 3)): axis 2 is out of range for rank 2";
        x.sum([0, -2]) => Axis, "repeated";
        bitwise_and(&x, 1) => DType, "takes integers or booleans, not float32";
        r#where(&x, 1, 2) => DType, "the condition is float32";
        add(&v, 1_i64 << 40) => Overflow, "1099511627776 does not fit int32";
        x.matmul(&x.get(idx![..1])?.reshape([1, 3])?) => Shape, "inner sizes 3 and 1";
        v.reshape([3]) => Shape, "cannot be reshaped";
        broadcast_to(&v, [1]) => Shape, "does not broadcast to (1,)";
        v.get(2) => Index, "index 2 is out of range for axis 0 of size 2";
        v.get(asarray([u64::MAX])?) => Index, "out of range";
        x.get(idx![0, 0, 0]) => Index, "need 3 axes";
        v.get(asarray([true])?) => Index, "mask of shape (1,)";
        v.get(0.5) => Index, "not float64";
        v.pow(-1) => Value, "negative powers";
        zeros([0], None)?.max(..) => Value, "empty";
        arange(0, 1, 0, None) => Value, "step is zero";
        x.to_vec::<f32>() => Lazy, "float32 (N, 3) is lazy";
        v.to_vec::<f32>() => DType, "cannot be read as float32";
        v.item::<i32>() => Value, "not one item";
    }
    Ok(())
}

#[test]
fn impossible_sizes_are_errors() -> Result<()> {
    errors! {
        zeros([-1], None) => Shape, "size -1 is negative";
        zeros([1_i64 << 40, 1 << 40], None) => Memory, "overflows";
        argument([usize::MAX], DType::INT8) => Memory, "overflows";
        arange(0, 1_i64 << 59, 1, None) => Memory, "cannot allocate";
        zeros([1_i64 << 59], None)?.to_vec::<f64>() => Memory, "cannot allocate";
        zeros([1_i64 << 59], None)?.sum(..) => Memory, "sum(float64 (576460752303423488,))";
    }
    Ok(())
}

#[test]
fn a_build_names_what_is_wrong() -> Result<()> {
    let (x, line) = (argument(shape!["N"], DType::INT8)?, line!());
    let y = argument([2], DType::INT8)?;
    errors! {
        build([("y", &y)], [("z", &(&x + &y))]) => Build, &format!("shape (N,) and dtype int8 made at {}:{line}:", file!());
        build([("x", &x), ("x", &y)], [("z", &x)]) => Build, "\"x\" is given twice";
        build([("x", &x)], [("x", &-&x)]) => Build, "\"x\" is given twice";
        build([("x", &x)], [("", &x)]) => Build, "empty";
        build([("x", &x), ("again", &x)], [("z", &x)]) => Build, "\"again\" is the same argument";
        build([("x", &-&x)], [("z", &x)]) => Build, "only an array made by `argument`";
        build([("x", &x)], []) => Build, "at least one output";
        build_with([("x", &x)], [("z", &x)], &BuildOptions::new().opset(17)) => Build, "from 18 to 29";
    }
    Ok(())
}

#[test]
fn a_session_names_the_input_that_is_wrong() -> Result<()> {
    let x = argument([2], DType::INT32)?;
    let session = Session::new(&build([("x", &x)], [("y", &-&x)])?)?;
    errors! {
        session.run([("x", &x)]) => Lazy, "input \"x\"";
        session.run([("w", &asarray([1, 2])?)]) => Value, "no input \"w\"";
    }
    for wrong in [asarray([1.0, 2.0])?, asarray([1, 2, 3])?] {
        assert!(session.run([("x", &wrong)]).is_err());
    }
    Ok(())
}

#[test]
#[should_panic(expected = "shapes (2,) and (3,) do not broadcast")]
fn an_operator_panics_with_the_error() {
    let _ = asarray([1, 2]).unwrap() + asarray([1, 2, 3]).unwrap();
}
