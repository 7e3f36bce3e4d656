//! Functions that the standard lacks, with the meaning that NumPy, SciPy or JAX gives them.

mod einsum;
mod equation;
mod pad;
mod ranking;
mod special;

pub use einsum::einsum;
pub use pad::{Padding, pad};
pub use ranking::{Top, one_hot, top_k};
pub use special::{erf, log_softmax, logsumexp, sigmoid, softmax};
