//! The trace: immutable nodes that hold primitives with array semantics.

mod fold;
mod node;
mod op;
mod rules;
mod sizes;
mod slice;

pub(crate) use node::{Var, walk};
pub(crate) use op::{Binary, Extreme, Op, Reduction, Unary};
pub(crate) use slice::AxisSlice;
