//! Turns primitives into ONNX operators that give the standard's answer by ONNX's specification.
//!
//! A recipe guards against what the specification leaves open, such as a NaN in a maximum or the
//! order of a sum, and against nothing else. The result depends on the declared target alone.

mod angle;
mod claim;
mod composite;
mod control;
mod elementwise;
mod exponential;
mod float;
mod function;
mod half;
mod indexing;
mod integer;
mod order;
mod primitive;
mod quantized;
mod raw;
mod reduce;
mod sum;
mod text;

pub(crate) use angle::acute_angle;
pub(crate) use exponential::{expm1, log1p};
pub(crate) use function::lower;
pub(crate) use reduce::ones_across;
pub(crate) use sum::float_sum;
