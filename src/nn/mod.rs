//! The layers of neural networks, with the conventions of `torch.nn.functional`.
//!
//! Channels come first, and there are 1 to 3 spatial axes. Any size may be symbolic. Operands are
//! real numbers and meet in one float dtype; a function fails on others, and on sizes that do not
//! fit. With fast math, a layer is one node where the opset has its operator.
//!
//! ```
//! use onnxarray::nn::{self, Window};
//! use onnxarray::{self as ox, DType, shape};
//!
//! let images = ox::argument(shape!["N", 3, 32, 32], DType::FLOAT32)?;
//! let filters = ox::ones([8, 3, 3, 3], DType::FLOAT32)?;
//! let features = nn::relu(&nn::conv(&images, &filters, None, Window::new().padding(1))?)?;
//! assert_eq!(nn::max_pool(&features, 2, Window::new())?.shape(), &shape!["N", 8, 16, 16]);
//! # Ok::<(), ox::Error>(())
//! ```

mod activations;
mod attention;
mod boxes;
mod convolution;
mod loss;
mod norms;
mod pooling;
mod quantize;
mod resize;
mod rotary;
mod window;

pub use activations::{gelu, gelu_tanh, relu, silu, softplus};
pub use attention::{Attention, attention};
pub use boxes::nms;
pub use convolution::{conv, conv_transpose};
pub use loss::{Loss, LossReduction, cross_entropy};
pub use norms::{batch_norm, group_norm, layer_norm, rms_norm};
pub use pooling::{avg_pool, max_pool};
pub use quantize::quantize;
pub use resize::{Interpolation, resize};
pub use rotary::{Pairing, rotary};
pub use window::{PerAxis, Window};

use crate::array::{Array, common_dtype};
use crate::error::{Result, ensure};
use crate::extra::checks::real_floats;
use crate::shape::Size;

/// The operands that are given, in their common float dtype.
fn floats<'a>(operands: impl IntoIterator<Item = Option<&'a Array>>) -> Result<Vec<Array>> {
    let given: Vec<_> = operands.into_iter().flatten().collect();
    let common =
        given.iter().try_fold(given[0].dtype(), |all, x| common_dtype(&all, &x.dtype()))?;
    given.into_iter().map(|x| real_floats(&x.cast(&common)?)).collect()
}

/// Refuses an operand whose shape cannot be `wanted`.
fn ensure_shape(role: &str, x: &Array, wanted: &[Size]) -> Result<()> {
    let fits = x.ndim() == wanted.len()
        && x.dims().iter().zip(wanted).all(|(own, size)| own.unify(size).is_some());
    ensure!(
        fits,
        Shape,
        "the {role} has shape {}, not {}",
        x.dims(),
        crate::shape::Dims::from_iter(wanted)
    );
    Ok(())
}

/// A vector with an item for each channel, as it broadcasts against an array of `rank`.
fn by_channel(vector: &Array, rank: usize) -> Result<Array> {
    vector.with_unit_axes(&Vec::from_iter(1..rank - 1))
}
