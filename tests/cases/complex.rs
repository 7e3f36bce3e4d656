//! Complex numbers through the Rust API. The comparison with NumPy covers every function.

use onnxarray::*;

use crate::paths::cases;

const INF: f64 = f64::INFINITY;

fn c(real: f64, imag: f64) -> Complex<f64> {
    Complex::new(real, imag)
}

#[test]
fn arithmetic_is_exact_on_small_integers() -> Result<()> {
    cases! {
        (z = [c(1., 2.)], w = [c(3., -1.), c(0., 1.)]): multiply(z, w) => [c(5., 5.), c(-2., 1.)];
        (z = [c(5., 5.), c(-2., 1.)], w = [c(1., 2.)]): divide(z, w) => [c(3., -1.), c(0., 1.)];
        (z = [c(1., 1.)]): pow(z, 7) => [c(8., -8.)];
        (z = [c(-3., 4.), c(-4., -0.), c(1., INF)]): sqrt(z) => [c(1., 2.), c(0., -2.), c(INF, INF)];
        (z = [[c(1., 2.), c(0., 1.)]]): z.matmul(&conj(z)?.matrix_transpose()?) => [[c(6., 0.)]];
        (z = [c(1., 2.), c(3., -1.)]): z.sum(..) => c(4., 1.);
        (z = [[c(1., 2.), c(3., -1.)], [c(0., 1.), c(2., 0.)]]): z.prod(..) => c(-10., 10.);
        (z = [[c(1., 2.), c(3., -1.)]]): cumulative_prod(z, 1) => [[c(1., 2.), c(5., 5.)]];
        (z = [c(1., 2.), c(0., 3.), c(1., -1.), c(0., 3.)]): unique_values(z) => [c(0., 3.), c(1., -1.), c(1., 2.)];
    }
    Ok(())
}

#[test]
fn a_real_operand_meets_each_part_alone() -> Result<()> {
    cases! {
        (z = [c(INF, -0.)]): multiply(z, 2) => [c(INF, -0.)];
        (z = [c(1., -0.)], x = [1_i8, 2]): add(x, z) => [c(2., -0.), c(3., -0.)];
        (x = [1_f32]): multiply(x, c(0., 2.)) => [Complex::new(0_f32, 2.)];
        (x = [INF], y = [-0., 1.]): complex(x, y) => [c(INF, -0.), c(INF, 1.)];
    }
    Ok(())
}

#[test]
fn nothing_overflows_or_underflows_needlessly() -> Result<()> {
    let (max, least) = (f64::MAX, 5e-324);
    cases! {
        (z = [c(3e200, 4e200), c(3e-200, 4e-200)]): abs(z) => [5e200, 5e-200], within 1e-15;
        (z = [c(3e200, 4e200)]): sqrt(z) => [c(2e100, 1e100)], within 1e-15;
        (z = [c(max, max), c(least, least), c(1e200, 1e200)]): divide(z, conj(z)?) => [c(0., 1.); 3];
        (z = [c(max, max)]): log(z) => [c(710.1292864836639, std::f64::consts::FRAC_PI_4)], within 1e-15;
        (z = [c(800., 1.)]): tanh(z) => [c(1., 0.)];
    }
    Ok(())
}

#[test]
fn what_needs_an_order_or_drops_a_part_is_refused() -> Result<()> {
    let z = asarray([c(1., 2.)])?;
    for result in [less(&z, 1), z.max(..), floor(&z), z.astype(DType::FLOAT64), complex(&z, 1)] {
        let error = result.unwrap_err();
        assert!(
            error.kind() == ErrorKind::DType && error.to_string().contains("complex128"),
            "{error}"
        );
    }
    assert_eq!(
        divide(asarray([c(1., 2.); 3])?, asarray([c(1., 2.); 2])?).unwrap_err().kind(),
        ErrorKind::Shape
    );
    Ok(())
}
