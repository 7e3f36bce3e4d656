//! Functions of each item.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::floats;
use crate::array::{Array, call, composite, with_derivative};
use crate::error::Result;
use crate::extra::{erf, sigmoid};
use crate::functions::{logaddexp, maximum, multiply, tanh, r#where};
use crate::graph::Kernel;
use crate::term::Term;

fn activation(
    name: &'static str,
    kernel: Kernel,
    x: &Array,
    formula: fn(&Term) -> Term,
) -> Result<Array> {
    call(name, &[x], || {
        composite(kernel, &floats([Some(x)])?, |x| formula(&Term::from(&x[0])).array())
    })
}

/// `max(x, 0)`, whose derivative at 0 is 0.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(nn::relu(&asarray([-1.0, 2.0])?)?.to_vec::<f64>()?, [0.0, 2.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn relu(x: &Array) -> Result<Array> {
    call("relu", &[x], || {
        let compute =
            |x: &[Array]| Ok(vec![composite(Kernel::new("Relu", 1), x, |x| maximum(&x[0], 0))?]);
        let tangent = |_: &[Array], y: &[Array], dx: &[Option<Array>]| {
            Ok(vec![dx[0].as_ref().map(|dx| r#where(&y[0].greater(0)?, dx, 0)).transpose()?])
        };
        Ok(with_derivative("relu", &floats([Some(x)])?, compute, tangent)?.remove(0))
    })
}

/// `x` times the probability that a standard normal number is less.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.4}", nn::gelu(&asarray(1.0)?)?), "0.8413");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn gelu(x: &Array) -> Result<Array> {
    activation("gelu", Kernel::new("Gelu", 20), x, |x| {
        x * 0.5 * ((x * FRAC_1_SQRT_2).map(erf) + 1.0)
    })
}

/// The approximation of [`gelu`] by a hyperbolic tangent, which GPT-2 was trained with.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.4}", nn::gelu_tanh(&asarray(1.0)?)?), "0.8412");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn gelu_tanh(x: &Array) -> Result<Array> {
    activation("gelu", Kernel::new("Gelu", 20).text("approximate", "tanh"), x, |x| {
        let inner = x * (x * x * 0.044715 + 1.0) * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
        x * 0.5 * (inner.map(tanh) + 1.0)
    })
}

/// `x * sigmoid(x)`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.4}", nn::silu(&asarray(1.0)?)?), "0.7311");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn silu(x: &Array) -> Result<Array> {
    activation("silu", Kernel::new("Swish", 24), x, |x| x.map(|x| multiply(x, sigmoid(x)?)))
}

/// `log(1 + exp(x))`, without overflow.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.4}", nn::softplus(&asarray([0.0, 900.0])?)?), "[0.6931, 900.0000]");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn softplus(x: &Array) -> Result<Array> {
    activation("softplus", Kernel::new("Softplus", 1), x, |x| x.map(|x| logaddexp(x, 0)))
}
