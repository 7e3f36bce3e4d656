//! The covariance matrix.

use super::checks::{provided, real_floats, shaped_like};
use crate::array::{Array, DType, call, common_dtype};
use crate::error::{Result, ensure};
use crate::functions::{Reduce, concat, conj, divide, maximum, multiply, ones, round, subtract};

/// The options of [`cov`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Covariance {
    /// Whether each row is a variable, as by default, or each column.
    pub rowvar: bool,
    /// What is taken from the number of observations: 1 by default.
    pub correction: f64,
    /// How often each observation occurs.
    pub fweights: Option<Array>,
    /// How reliable each observation is.
    pub aweights: Option<Array>,
}

impl Default for Covariance {
    fn default() -> Self {
        Self { rowvar: true, correction: 1.0, fweights: None, aweights: None }
    }
}

/// The covariance of each pair of the variables of `x` and `y`, in double precision.
///
/// A vector is one variable. The result is a scalar if there is known to be only one. Fails above
/// rank 2, if the numbers of observations differ, or if a weight is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let c = extra::cov(&asarray([[0, 1, 2], [4, 2, 0]])?, None, &Default::default())?;
/// assert_eq!(c.to_vec::<f64>()?, [1.0, -2.0, -2.0, 4.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn cov(x: &Array, y: Option<&Array>, options: &Covariance) -> Result<Array> {
    call("cov", &[x], || {
        let variables = |x: &Array| {
            ensure!(x.ndim() <= 2, Shape, "it takes vectors and matrices, not shape {}", x.shape());
            let x = x.cast(&common_dtype(&x.dtype(), &DType::FLOAT64)?)?;
            match x.ndim() {
                2 if options.rowvar => Ok(x),
                2 => x.matrix_transpose(),
                _ => x.flattened()?.with_unit_axes(&[0]),
            }
        };
        let parts = [x].into_iter().chain(y).map(variables).collect::<Result<Vec<_>>>()?;
        let x = concat(&parts, 0)?;

        let unweighted = ones(x.length(1)?, DType::FLOAT64)?;
        let checked = |weights: &Option<Array>| {
            let Some(weights) = weights else { return Ok(unweighted.clone()) };
            let weights = shaped_like(&real_floats(weights)?, &unweighted, "weights")?;
            provided(&weights, &weights.greater_equal(0)?, "a weight is negative")?
                .cast(&DType::FLOAT64)
        };
        let (mut frequencies, reliabilities) =
            (checked(&options.fweights)?, checked(&options.aweights)?);
        if options.fweights.is_some() {
            let is_whole = round(&frequencies)?.equal(&frequencies)?;
            frequencies = provided(&frequencies, &is_whole, "a frequency is not whole")?;
        }
        let weights = multiply(frequencies, &reliabilities)?;
        let total = weights.sum(..)?;
        let mean = divide(multiply(&x, &weights)?.sum(Reduce::over(1).keepdims(true))?, &total)?;
        let lost = divide(multiply(&weights, reliabilities)?.sum(..)?, &total)?;
        let freedom = maximum(subtract(total, multiply(lost, options.correction)?)?, 0)?;

        let centred = subtract(x, mean)?;
        let products = centred.matmul(&conj(&multiply(&centred, weights)?)?.matrix_transpose()?)?;
        let matrix = divide(products, freedom)?;
        if matrix.size() == Some(1) { matrix.without_unit_axes(&[0, 1]) } else { Ok(matrix) }
    })
}
