//! Turns primitives into ONNX operators that give the standard's answer on ONNX Runtime.
//!
//! Every workaround for the runtime lives in this layer. The result depends on the declared
//! [`Target`] and never on the runtime that happens to be loaded. Comments name the runtime
//! versions that need a workaround; one that names none is needed by all, from 1.22 to 1.32.

mod activation;
mod arithmetic;
mod builder;
mod cast;
mod control;
mod elementwise;
mod exponential;
mod extents;
mod facts;
mod float;
mod fourier;
mod fusion;
mod integer;
mod kernels;
mod loops;
mod matmul;
mod movement;
mod order;
mod primitive;
mod program;
mod raw;
mod reduce;
mod select;
mod siblings;
mod target;
mod text;
mod trace;
mod trigonometric;
mod wire;

pub(crate) use program::{Attribute, Node, Program, RegionId, Source, ValueId};
pub use target::Math;
pub(crate) use target::Target;
pub(crate) use trace::{lower, lower_values};
