//! Arrays that evaluate eagerly or record into a deterministic ONNX graph.
//!
//! The functions are those of the Python Array API standard. On values they compute at once,
//! through ONNX Runtime. On an [`argument`] they record, and [`build`] exports the record as a model
//! that gives the same answers.
//!
//! ```
//! use onnxarray::{self as ox, Array, DType, Session, shape};
//!
//! fn mean_drop_outliers(a: &Array) -> ox::Result<Array> {
//!     a.get(a.greater(-5.0)? & a.less(5.0)?)?.mean(..)
//! }
//!
//! let data = ox::asarray([-10.0, 0.5, 1.0, 5.0])?;
//! assert_eq!(mean_drop_outliers(&data)?.item::<f64>()?, 0.75);
//!
//! let x = ox::argument(shape!["N"], DType::FLOAT64)?;
//! let model = ox::build([("x", &x)], [("y", &mean_drop_outliers(&x)?)])?;
//! assert_eq!(Session::new(&model)?.run([("x", &data)])?["y"].item::<f64>()?, 0.75);
//! # Ok::<(), ox::Error>(())
//! ```
//!
//! Without the default feature `runtime`, the crate still traces and exports.

mod array;
#[cfg(feature = "safetensors")]
mod checkpoint;
mod dtypes;
mod element;
mod error;
mod export;
pub mod extra;
pub mod fft;
mod functions;
mod graph;
mod inline;
mod interface;
mod legalize;
pub mod linalg;
mod lower;
pub mod model;
pub mod nn;
mod passes;
mod program;
pub mod proto;
pub mod random;
mod runtime;
mod session;
mod shape;
pub mod special;
mod tensor;
mod term;
mod transforms;

pub use array::{
    Array, Arrays, CustomDType, DType, DTypeSchema, Element, Elementwise, Index, Indices,
    IntoArray, Kind, Operand, Operation, OptionalOperand, Reduction, Sizes, argument,
    argument_with_origin, build, build_with, explain,
};
#[cfg(feature = "safetensors")]
pub use checkpoint::Checkpoint;
pub use dtypes::complex;
pub use dtypes::{TimeUnit, extensions};
pub use error::{Error, ErrorKind, Result};
pub use export::BuildOptions;
pub use functions::*;
pub use graph::{Label, Math, label};
pub use half::{self, bf16, f16};
pub use inline::{InlinedModel, inline};
pub use num_complex::{self, Complex};
pub use program::Runtime;
pub use runtime::{
    Cancellation, Optimization, RuntimeInfo, SessionOptions, load_runtime, prefer_runtime,
    runtime_info, stop_on_interrupt,
};
pub use session::{ArrayInfo, Input, Outputs, RunOptions, Session};
pub use shape::{Dim, Shape};
pub use transforms::{
    Pullback, custom_jvp, custom_vjp, function, grad, hessian, jacobian, jit, jvp, stop_gradient,
    value_and_grad, vjp, vmap, vmap_along,
};
pub use {bytes, indexmap, ndarray, prost};
