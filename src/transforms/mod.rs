//! Functions from functions to functions: derivatives, `vmap`, `jit` and `function`.
//!
//! Each traces its closure once, and then records another program from the [`Function`] that
//! results, tensor by tensor. So they serve every dtype, and each other's output.
//!
//! [`Function`]: crate::graph::Function

mod batch;
mod custom;
mod derivatives;
mod flow;
mod forward;
mod function;
mod jit;
mod lift;
mod reverse;
mod slopes;
mod trace;
mod vmap;

pub use custom::{custom_jvp, custom_vjp, stop_gradient};
pub use derivatives::{Pullback, grad, hessian, jacobian, jvp, value_and_grad, vjp};
pub use function::function;
pub use jit::jit;
pub use vmap::{vmap, vmap_along};
