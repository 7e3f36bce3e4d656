//! The trace: immutable nodes that hold primitives with array semantics.

mod chains;
mod control;
mod fold;
mod node;
mod op;
mod rules;
mod scope;
mod sizes;
mod slice;

pub(crate) use control::{Body, Control, OpenBody, VarType};
pub(crate) use node::{Var, walk, walk_until};
pub(crate) use op::{Binary, Extreme, Op, Reduction, Unary};
pub(crate) use sizes::Item;
pub(crate) use slice::AxisSlice;
