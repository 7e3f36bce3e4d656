//! Random numbers that are functions of a key, with the names and the results of `jax.random`.
//!
//! A key is a uint32 array of shape `(2,)`, and may be lazy. The same key always gives the same
//! numbers, so use each once and [`split`] it for more. Every function fails on an array that is
//! not one key; [`vmap`](crate::vmap) takes it over several. The generator is not for cryptography.
//!
//! ```
//! # use onnxarray::{self as ox, *};
//! let seed = argument(shape![], DType::INT64)?;
//! let x = argument(shape!["N", 3], DType::FLOAT32)?;
//! let noise = random::normal(&random::key(&seed)?, x.dynamic_shape(), x.dtype())?;
//! assert_eq!(noise.shape(), &shape!["N", 3]);
//! build([("seed", &seed), ("x", &x)], [("noisy", &(&x + noise))])?;
//! # Ok::<(), ox::Error>(())
//! ```

mod choices;
mod floats;
mod integers;
mod keys;
mod threefry;

pub use choices::{bernoulli, categorical, permutation};
pub use floats::{normal, uniform};
pub use integers::{bits, randint};
pub use keys::{fold_in, key, split};

use crate::array::{Array, DType, Sizes};
use crate::error::Result;
use crate::functions::zeros;

/// The sizes of a draw as a vector, checked as those of any new array are.
fn checked(shape: impl Into<Sizes>) -> Result<Array> {
    Ok(zeros(shape, DType::BOOL)?.dynamic_shape())
}

/// A draw that has met its parameters. If they have made it larger, its numbers repeat: that fails
/// here, or else in the run.
fn confined(draw: &Array, sizes: &Array) -> Result<Array> {
    draw.stretched_to(sizes)?;
    draw.reshape_as(sizes)
}
