//! Inputs on which ONNX Runtime's kernels or optimizer go wrong, with NumPy's or the standard's answer.

use onnxarray::*;

use crate::paths::cases;

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;
const TWO_53: i64 = 1 << 53;

#[test]
fn integers_are_exact() -> Result<()> {
    cases! {
        (x = [TWO_53, 1]): x.sum(..) => TWO_53 + 1;
        (x = [i64::MAX, 1]): x.sum(..) => i64::MIN;
        (x = [[u64::MAX, 0], [2, 5]]): x.sum(0) => [1_u64, 5];
        (x = [-128_i8, -128]): x.sum(..) => -256_i64;
        (x = [TWO_53 + 1, 3]): x.prod(..) => 3 * TWO_53 + 3;
        (x = [2, 3, 7]): cumulative_prod(x, ..) => [2_i64, 6, 42];
        (x = [[2_u8, 3], [5, 7]]): cumulative_prod(x, Cumulative::along(1).include_initial(true)) => [[1_u64, 2, 6], [1, 5, 35]];
        (x = [3_i64, -1, 2], y = [39, i64::MAX, 64]): x.pow(y) => [4052555153018976267_i64, -1, 0];
        (x = [3_i64]): x.pow(39) => [4052555153018976267_i64];
        (x = [i64::MIN, 5, -7, 7], y = [-1_i64, 0, 2, -2]): floor_divide(x, y) => [i64::MIN, 0, -4, -4];
        (x = [i64::MIN, 5, -7, 7], y = [-1_i64, 0, 2, -2]): remainder(x, y) => [0_i64, 0, 1, -1];
        (x = [i32::MIN, 5]): floor_divide(x, -1) => [i32::MIN, -5];
        (x = [5_u16]): floor_divide(x, 0) => [0_u16];
        (x = [2_i64], y = [10_i64]): multiply(floor_divide(1, x)?, y) => [0_i64];
        (x = [0_i64; 3], y = [1_i64 << 31; 3]): maximum(x, y) => [1_i64 << 31; 3];
        (x = [1_i64 << 31, 1, 1, 1]): x.max(..) => 1_i64 << 31;
        (x = [u64::MAX, 1]): x.min(..) => 1_u64;
        (x = [1_i64 << 31; 3]): sign(x) => [1_i64; 3];
        (x = [5_u32, 5], y = [32_u32, 31]): bitwise_left_shift(x, y) => [0_u32, 1 << 31];
        (x = [-7_i8, -7, 7], y = [1_i8, 70, 70]): bitwise_right_shift(x, y) => [-4_i8, -1, 0];
        (x = [1_u8]): negative(x) => [255_u8];
        (x = [-1, TWO_53 + 1], y = [u64::MAX, 1 << 53]): x.greater(y) => [false, true];
        (x = [2147483653.0]): x.astype(DType::INT64)?.astype(DType::INT32) => [-2147483643];
        (x = [0.5]): x.astype(DType::INT32)?.astype(DType::BOOL) => [false];
        (x = [[200_u8, 100]], y = [2_u8, 1]): x.matmul(y) => [244_u8];
    }
    Ok(())
}

#[test]
fn nan_infinity_and_signed_zero_follow_the_standard() -> Result<()> {
    cases! {
        (x = [2.0, NAN, 7.0]): x.argmax(..) => 1_i64;
        (x = [[1.0, NAN, 2.0], [1.0, INF, -INF]]): x.max(1) => [NAN, INF];
        (x = [[1.0_f32, 3.0], [f32::NAN, -0.0]]): x.min(0) => [f32::NAN, -0.0];
        (c = [true, false], x = [-0.0, 1.0], y = [1.0, -0.0]): r#where(c, x, y) => [-0.0, -0.0];
        (c = true): r#where(c, -0.0, 1.0) => -0.0;
        (c = false, x = [1.0, 2.0]): r#where(c, x, -0.0) => [-0.0, -0.0];
        (x = [-0.0]): x.sum(..) => 0.0;
        (x = [INF, 1e308, 1e308]): x.sum(..) => INF;
        (x = [-INF, INF, NAN]): clip(x, None, 1.0) => [-INF, 1.0, NAN];
        (x = [-INF, INF, NAN]): clip(x, -1.0, 1.0) => [-1.0, 1.0, NAN];
        (x = [0.0]): clip(x, NAN, 1.0) => [NAN];
        (x = [0, 1, 5]): clip(x, 0.5, 2.5) => [0.5, 1.0, 2.5];
        (x = [0_u8, 5], y = [2.5_f32]): clip(x, 1, y) => [1.0_f32, 2.5];
        (x = [0.0_f32, 5.0], y = [2.5], z = [1_i64]): clip(x, z, y) => [1.0_f32, 2.5];
        (x = [-1, i64::MAX - 1], y = [0_u64], z = [u64::MAX]): clip(x, y, z) => [0, i64::MAX - 1];
        (x = [u64::MAX - 1, 0], y = [-1_i8, 1]): clip(x, y, None) => [u64::MAX - 1, 1];
        (x = [5.0, -5.0, 0.0], y = [-3.0, INF, -1.0]): remainder(x, y) => [-1.0, INF, -0.0];
        (x = [1.0, -1.0, INF], y = [0.1, 0.0, 2.0]): floor_divide(x, y) => [9.0, -INF, INF];
        (x = [-0.5, -0.0, 1.5]): trunc(x) => [-0.0, -0.0, 1.0];
        (x = [0.0, -5e-324, INF], y = [1.0, 1.0, 0.0]): nextafter(x, y) => [5e-324, -0.0, f64::MAX];
    }
    Ok(())
}

#[test]
fn floats_are_accurate() -> Result<()> {
    let (single, double) = (4.0 * f64::from(f32::EPSILON), 8.0 * f64::EPSILON);
    cases! {
        (x = full([5_000_000], 0.1, DType::FLOAT32)?): x.sum(..) => 500_000_f32, within single;
        (x = full([2_000_000], 0.1, None)?): x.mean(..) => 0.1, within double;
        (x = [1e9 + 1.0]): cos(x) => [(1e9_f64 + 1.0).cos()], within double;
        (x = [std::f64::consts::PI; 4]): sin(x) => [1.2246467991473532e-16; 4], within double;
        (y = [1.0], x = [-1.0]): atan2(y, x) => [2.356194490192345], within double;
        (x = [1000.0]): logaddexp(x, x) => [1000.6931471805599], within double;
        (x = [1e8 + 1.0, 1e8 + 2.0, 1e8 + 3.0]): x.var(Reduce::over(..).correction(1.0)) => 1.0;
        (x = [bf16::from_f32(256.0)]): Ok(x + 1 - x) => [bf16::from_f32(0.0)];
        (x = [bf16::MAX, bf16::ONE]): x.astype(DType::FLOAT16) => [f16::INFINITY, f16::ONE];
        (x = [f16::from_f32(2048.0)]): Ok(x + 1 - x) => [f16::ZERO];
        (x = [1.0 + 0.5_f64.powi(11) + 0.5_f64.powi(30)]): x.astype(DType::FLOAT16) => [f16::ONE + f16::EPSILON];
    }
    Ok(())
}

#[test]
fn the_optimizer_changes_no_answer() -> Result<()> {
    /// A constant whose uses the optimizer has to fold, if `x` is in a model.
    fn folded(x: &Array, number: f64) -> Result<Array> {
        asarray(number).map(|constant| if x.is_lazy() { constant.lazy() } else { constant })
    }
    cases! {
        (x = [0.0]): Ok(-(x + 1e-60)) => [-1e-60];
        (x = [0.0]): Ok(-(x - 1e-60)) => [1e-60];
        (x = [-0.0]): Ok(-(x + 0.0)) => [-0.0];
        (x = [1.0]): Ok(x * (1.0 + 1e-9) - 1.0) => [(1.0 + 1e-9) - 1.0];
        (x = [1.0]): Ok(x * (folded(x, 1.0)? + 1e-9) - 1.0) => [(1.0 + 1e-9) - 1.0];
        (x = [49.0], y = [49.0]): Ok(1.0 / x * y) => [1.0 / 49.0 * 49.0];
        (x = [[1.0]], y = [[1.0]]): Ok(x.matmul(y)? * 0.1) => [[0.1]];
        (x = [[1.0, 2.0]], y = [[3.0]]): x.matrix_transpose()?.matmul(y) => [[3.0], [6.0]];
        (x = [[1.0], [2.0]]): Ok(-(x + zeros([0], None)?)) => zeros([2, 0], None)?;
        (x = [[1.0], [2.0]]): Ok(x - zeros([0], None)?) => zeros([2, 0], None)?;
        (x = [[1, 2, 3]]): negative(&broadcast_to(x, [0, 3])?) => zeros([0, 3], DType::INT32)?;
        (x = [1, 2, 3]): x.get(arange(x.dynamic_size() - 1, -1, -1, None)?) => [3, 2, 1];
    }
    Ok(())
}

#[test]
fn empty_arrays_work() -> Result<()> {
    let none = |shape: &[usize]| zeros(shape, None);
    cases! {
        (x = none(&[3, 0])?): x.sum(-1) => [0.0; 3];
        (x = none(&[0])?): x.mean(..) => NAN;
        (x = zeros([2, 0], DType::INT64)?): Ok(x.sum(1)? + x.prod(1)?) => [1_i64; 2];
        (x = none(&[0])?): stack(&[x.any(..)?, x.all(..)?], 0) => [false, true];
        (x = none(&[0, 3])?): sort(x, 1) => none(&[0, 3])?;
        (x = none(&[3, 0])?): sort(x, 0) => none(&[3, 0])?;
        (x = none(&[0])?): unique_values(x) => none(&[0])?;
        (x = none(&[2, 0])?): cumulative_prod(x, 1) => none(&[2, 0])?;
        (x = none(&[2, 3, 0])?): cumulative_prod(x, 1) => none(&[2, 3, 0])?;
        (x = none(&[0, 2, 1])?): cumulative_prod(x, 1) => none(&[0, 2, 1])?;
        (x = none(&[3, 0])?): x.reshape([0, 5]) => none(&[0, 5])?;
        (x = none(&[2, 0])?, y = none(&[0])?): x.matmul(y) => [0.0; 2];
        (x = none(&[1, 2, 2])?, y = none(&[0, 2, 2])?): x.matmul(y) => none(&[0, 2, 2])?;
        (x = none(&[2, 2])?, y = none(&[0, 2, 2])?): x.matmul(y) => none(&[0, 2, 2])?;
        (x = none(&[0])?): roll(x, 1, 0) => none(&[0])?;
    }
    Ok(())
}

#[test]
fn sorting_and_searching_put_nan_last() -> Result<()> {
    cases! {
        (x = [(1 << 63) + 1, 1_u64]): sort(x, -1) => [1_u64, (1 << 63) + 1];
        (x = [3.0, NAN, INF, 2.0, NAN, 0.0]): argsort(x, 0) => [5_i64, 3, 0, 2, 1, 4];
        (x = [1.0, f32::NAN, f32::INFINITY, 1.0]): argsort(x, Order::along(0).descending(true)) => [1_i64, 2, 0, 3];
        (x = [1.0, 2.0, 3.0], y = [NAN, 2.0]): searchsorted(x, y, Side::Left, None) => [3_i64, 1];
        (x = [2.0, NAN, 1.0, 2.0]): unique_values(x) => [1.0, 2.0, NAN];
        (x = [2, 7, 1, 2]): Ok(unique_all(x)?.counts) => [1_i64, 2, 1];
        (x = [1.0, NAN, 9.0], y = [NAN, 1.0]): isin(x, y, false) => [true, false, false];
    }
    Ok(())
}

#[test]
fn indexing_has_pythons_meaning() -> Result<()> {
    fn assigned(x: &Array, indices: Indices, value: &Array) -> Result<Array> {
        let mut x = x.clone();
        x.set(indices, value).map(|()| x)
    }
    cases! {
        (x = [0, 1, 2]): x.get(idx![-10..;-1]) => zeros([0], DType::INT32)?;
        (x = [0, 1, 2]): x.get(idx![2..i64::MAX;-1]) => zeros([0], DType::INT32)?;
        (x = [0, 1, 2, 3], n = 3): x.get(idx![n..;-2]) => [3, 1];
        (x = [[1, 2], [3, 4]], i = [1_u8, 0]): x.get(idx![.., i]) => [[2, 1], [4, 3]];
        (x = [[1, 2], [3, 4]], i = [1, 0]): x.get(idx![i, None, i]) => [[4], [1]];
        (x = [[1, 2], [3, 4]]): x.get(x.greater(1)?) => [2, 3, 4];
        (x = [[1, 2], [3, 4]], i = [1]): x.get(idx![i, asarray([false, false])?]) => zeros([0], DType::INT32)?;
        (x = [[0, 5, 6], [7, 0, 0]]): stack(&nonzero(x)?, 0) => [[0_i64, 0, 1], [1, 2, 0]];
        (x = [[1, 2, 3]]): zeros(x.dynamic_shape(), DType::INT8) => [[0_i8; 3]];
        (x = [1, 2, 3], n = [2, 0, 1]): repeat(x, n, 0) => [1, 1, 3];
        (x = [[1, 2], [3, 4]], v = [7, 8]): assigned(x, idx![..;-1, 0], v) => [[8, 2], [7, 4]];
        (x = [1, 2], i = [0, 0], v = [7, 8]): assigned(x, idx![i], v) => [8, 2];
        (x = [1, 2, 3], v = [7, 8]): assigned(x, idx![x.greater(1)?], v) => [1, 7, 8];
    }
    Ok(())
}
