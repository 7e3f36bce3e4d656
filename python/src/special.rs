//! The special functions that SciPy looks for in a namespace.

use crate::prelude::*;

macro_rules! of_one {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(signature = (x, /))]
        fn $name(x: Operand) -> PyResult<Array> {
            let x = x.into_array()?;
            compute(&[&x], || ox::special::$name(&x))
        }
    )+};
}

of_one! {
    /// `-x log(x)`, which is 0 at 0 and `-inf` below.
    entr;
    /// The error function.
    erf;
    /// `1 - erf(x)`, accurate where that is small.
    erfc;
    /// The inverse of `erf`.
    erfinv;
    /// The logistic function, `1 / (1 + exp(-x))`.
    expit;
    /// The logarithm of the magnitude of the gamma function.
    gammaln;
    /// The logarithm of `expit`, accurate in both tails.
    log_expit;
    /// The logarithm of `ndtr`, finite even where that underflows.
    log_ndtr;
    /// `log(x / (1 - x))`, the inverse of `expit`.
    logit;
    /// The distribution function of the standard normal distribution.
    ndtr;
    /// The inverse of `ndtr`.
    ndtri;
}

macro_rules! of_several {
    ($($(#[$doc:meta])+ $name:ident($($operand:ident),+);)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(signature = ($($operand),+, /))]
        fn $name($($operand: Operand),+) -> PyResult<Array> {
            compute(&[$(&$operand),+], || {
                ox::special::$name($($operand.beside(Some(ox::DType::FLOAT64))?),+)
            })
        }
    )+};
}

of_several! {
    /// The regularized incomplete beta function.
    betainc(a, b, x);
    /// `(x**lmbda - 1) / lmbda`, which is `log(x)` where `lmbda` is 0.
    boxcox(x, lmbda);
    /// `boxcox` of `1 + x`, accurate for small `x`.
    boxcox1p(x, lmbda);
    /// The regularized lower incomplete gamma function.
    gammainc(a, x);
    /// `1 - gammainc(a, x)`, accurate for large `x`.
    gammaincc(a, x);
    /// `x log(x / y)`, which is 0 where `x` is, and `inf` outside its domain.
    rel_entr(x, y);
    /// `x log(1 + y)`, which is 0 where `x` is.
    xlog1py(x, y);
    /// `x log(y)`, which is 0 where `x` is.
    xlogy(x, y);
}

exports!(
    betainc, boxcox, boxcox1p, entr, erf, erfc, erfinv, expit, gammainc, gammaincc, gammaln,
    log_expit, log_ndtr, logit, ndtr, ndtri, rel_entr, xlog1py, xlogy,
);
