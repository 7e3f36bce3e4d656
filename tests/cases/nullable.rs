//! Nulls, over values that would show or fail if they were used.

use onnxarray::extensions::*;
use onnxarray::*;

use crate::paths::cases;

const NAN: f64 = f64::NAN;

/// Items of which those at `nulls` are null.
pub(crate) fn hiding(items: impl IntoArray, nulls: &[i64]) -> Array {
    let items = asarray(items).unwrap();
    let positions = arange(0, items.dynamic_size(), 1, None).unwrap();
    let null = isin(positions, asarray(nulls).unwrap(), false).unwrap();
    make_nullable(&items, &null.reshape(items.dynamic_shape()).unwrap()).unwrap()
}

#[test]
fn elementwise_functions_propagate_nulls() -> Result<()> {
    cases! {
        (x = [Some(1_i8), None], y = [[1_u8], [2]]): add(x, y) => [[Some(2_i16), None], [Some(3), None]];
        (x = [Some(1_f32), None]): multiply(2, x) => [Some(2_f32), None];
        (x = [Some(1), None]): add(x, 0.5) => [Some(1.5), None];
        (x = [Some("a"), None, Some("c")], y = [Some("b"), Some("b"), None]): x.less(y) => [Some(true), None, None];
        (x = [Some(true), None]): logical_or(x, true) => [Some(true), None];
        (x = [Some(NAN), None]): isnan(x) => [Some(true), None];
        (x = [Some(Complex::new(3.0, 4.0)), None]): x.abs() => [Some(5.0), None];
        (x = [2, 2], y = hiding([3, -1], &[1])): x.pow(y) => [Some(8), None];
        (c = [Some(true), None, Some(false)], x = [None, Some(1), None]): r#where(c, x, 7) => [None, None, Some(7)];
        (x = [Some(5_i8), None], y = [9_i64]): clip(x, y, 1000) => [Some(9_i8), None];
        (x = [Some(true), Some(false), None]): diff(x, -1) => [Some(true), None];
        (x = hiding(["1.5", "x"], &[1])): x.astype(DType::NFLOAT64) => [Some(1.5), None];
        (x = hiding(["1", "x"], &[1])): fill_null(&x.astype(DType::NINT8)?, -1) => [1_i8, -1];
        (x = [Some(1), None]): fill_null(x, 0.5) => [1.0, 0.5];
        (x = [Some(1), None], y = [2.5]): concat(&[x.clone(), y.clone()], 0) => [Some(1.0), None, Some(2.5)];
        (x = [Some(1), None]): concat(&[zeros_like(x, None)?, ones_like(x, None)?], 0) => [Some(0), Some(0), Some(1), Some(1)];
    }
    Ok(())
}

#[test]
fn reductions_skip_nulls() -> Result<()> {
    let numbers = || hiding([[1.0, NAN, 4.0], [NAN, 9e99, -9e99]], &[1, 3, 4, 5]);
    let words =
        || hiding([["zz", "b", "c"], ["", "zz", "a"]].map(|row| row.map(String::from)), &[0, 3, 4]);
    cases! {
        (x = numbers()): x.sum(1) => [5.0, 0.0];
        (x = numbers()): x.prod(1) => [4.0, 1.0];
        (x = numbers()): x.mean(1) => [Some(2.5), None];
        (x = numbers()): x.min(1) => [Some(1.0), None];
        (x = numbers()): x.max(..) => Some(4.0);
        (x = numbers()): x.var(1) => [Some(2.25), None];
        (x = numbers()): x.std(Reduce::over(0).correction(1.0)) => [Some(NAN), None, Some(NAN)];
        (x = numbers()): x.argmax(1) => [Some(2_i64), None];
        (x = numbers()): x.argmin(..) => Some(0_i64);
        (x = numbers()): x.any(1) => [true, false];
        (x = hiding([0, 1], &[0])): x.all(..) => true;
        (x = numbers()): count_nonzero(x, 1) => [2_i64, 0];
        (x = numbers()): x.sum(Reduce::over(1).dtype(DType::INT8)) => [5_i8, 0];
        (x = numbers()): cumulative_sum(x, 1) => [[Some(1.0), None, Some(5.0)], [None; 3]];
        (x = hiding([2, 0, 3], &[1])): cumulative_prod(x, Cumulative::along(0).include_initial(true)) => [Some(1_i64), Some(2), None, Some(6)];
        (x = [None, Some(i64::MIN)]): x.argmax(..) => Some(1_i64);
        (x = [Some(i64::MAX), None, Some(i64::MAX)]): x.mean(..) => Some(i64::MAX as f64);
        (x = [Some(f16::MAX), None, Some(f16::MAX)]): x.mean(..) => Some(f16::MAX);
        (x = [Some(u64::MAX), None]): x.min(..) => Some(u64::MAX);
        (x = [Some(false), None]): x.max(..) => Some(false);
        (x = Vec::<Option<f32>>::new()): x.mean(..) => None::<f32>;
        (x = words()): x.max(..) => Some("c".to_owned());
        (x = words()): x.min(0) => [None, Some("b"), Some("a")];
        (x = [[Some(1), None], [Some(3), Some(4)]], y = [1, 1]): x.matmul(y) => [None, Some(7)];
        (x = [[1, 1]], y = [[Some(1), None], [Some(3), Some(4)]]): x.matmul(y) => [[Some(4), None]];
        (x = [[Some(1), None], [Some(3), Some(4)]], y = [1, 1]): vecdot(x, y, -1) => [None, Some(7)];
    }
    Ok(())
}

#[test]
fn a_null_sorts_after_nan_and_is_in_no_set() -> Result<()> {
    let x = || hiding([9.0, NAN, 2.0, -9.0, 2.0], &[0, 3]);
    cases! {
        (x = x()): argsort(x, -1) => [2_i64, 4, 1, 0, 3];
        (x = x()): argsort(x, Order::along(0).descending(true)) => [0_i64, 3, 1, 2, 4];
        (x = x()): unique_values(x) => [Some(2.0), Some(NAN), None];
        (x = x()): Ok(unique_all(x)?.indices) => [2_i64, 1, 0];
        (x = x()): Ok(unique_inverse(x)?.1) => [2_i64, 1, 0, 2, 0];
        (x = [None::<i8>, None]): Ok(unique_counts(x)?.1) => [2_i64];
        (x = [Some(1), Some(3), None], y = hiding([2, 0], &[1])): searchsorted(x, y, Side::Left, None) => [1_i64, 2];
        (x = x(), y = [9.0, 2.0]): isin(x, y, false) => [false, false, true, false, true];
        (x = [9.0, 2.0], y = x()): isin(x, y, true) => [true, false];
        (x = x()): Ok(nonzero(x)?.remove(0)) => [1_i64, 2, 4];
    }
    Ok(())
}

#[test]
fn nulls_index() -> Result<()> {
    let (table, bad) = ([[1, 2], [3, 4]], || hiding([-1, 99], &[1]));
    let assigned = |x: &Array, at: &Array| {
        let mut x = x.clone();
        x.set(at, 0).map(|()| x)
    };
    assert_eq!(assigned(&asarray([1, 2])?, &bad())?.to_vec::<i32>()?, [1, 0]);
    assert_eq!(assigned(&asarray([1, 2])?, &hiding([true; 2], &[0]))?.to_vec::<i32>()?, [1, 0]);
    cases! {
        (x = table, i = bad()): x.get(i) => [[Some(3), Some(4)], [None, None]];
        (x = table, i = bad()): x.get(idx![.., i]) => [[Some(2), None], [Some(4), None]];
        (x = table, i = bad()): x.get(idx![i, None, asarray([0, 1])?]) => [[Some(3)], [None]];
        (x = table, i = bad()): x.get(i.get(1)?) => [None::<i32>, None];
        (x = table, i = bad()): take(x, i, 0) => [[Some(3), Some(4)], [None, None]];
        (x = table, i = bad()): take_along_axis(x, &expand_dims(i, 1)?, 1) => [[Some(2)], [None]];
        (x = table, m = hiding([true; 2], &[0])): x.get(m) => [[3, 4]];
        (x = table, i = bad()): { let mut x = x.clone(); put(&mut x, i, &asarray([7])?).map(|()| x) } => [[1, 2], [3, 7]];
    }
    Ok(())
}

#[test]
fn hidden_values_fail_no_run_with_fast_math() -> Result<()> {
    let [x, y] = [(); 2].map(|()| argument(shape!["N"], DType::NINT64).unwrap());
    let options = BuildOptions::new().math(Math::Fast);
    let outputs = [("q", &floor_divide(&x, &y)?), ("r", &remainder(&x, &y)?)];
    let session = Session::new(&build_with([("x", &x), ("y", &y)], outputs, &options)?)?;
    let (x, y) = (hiding([7, 7, i64::MIN], &[2]), hiding([2_i64, 0, -1], &[1]));
    let outputs = session.run([("x", &x), ("y", &y)])?;
    assert_eq!(outputs["q"].to_vec::<Option<i64>>()?, [Some(3), None, None]);
    assert_eq!(outputs["r"].to_vec::<Option<i64>>()?, [Some(1), None, None]);
    Ok(())
}

#[test]
fn a_null_is_never_read_as_a_value() -> Result<()> {
    let x = hiding([1.26, 77.0], &[1]);
    assert_eq!(format!("{x:.1}"), "[1.3, null]");
    assert!(hiding(true, &[0]).item::<bool>().is_err());
    assert!(x.astype(DType::FLOAT64).unwrap_err().to_string().contains("fill_null"));
    assert_eq!(
        make_nullable(&asarray(1)?, &asarray([true; 2])?).unwrap_err().kind(),
        ErrorKind::Shape
    );
    assert!(full([1_i64 << 40], 1, DType::NINT8)?.to_string().ends_with("..., 1, 1, 1, 1, 1]"));
    Ok(())
}
