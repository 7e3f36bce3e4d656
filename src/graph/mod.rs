//! The trace: immutable nodes that hold primitives with array semantics.

mod chains;
mod control;
mod fold;
mod label;
mod node;
mod op;
mod raw;
mod rules;
mod scope;
mod sizes;
mod slice;

pub(crate) use control::{Body, Control, OpenBody, Shared, VarType};
pub use label::{Label, label};
pub(crate) use node::{Var, walk, walk_until};
pub(crate) use op::{Binary, Extreme, Op, Reduction, Unary};
pub(crate) use raw::{
    ElementRule, Fragment, Imports, OPSETS, PartialType, Raw, ShapeRule, StandardOperator,
    attribute, opset, output_type, port, subgraphs_mut,
};
pub(crate) use sizes::Item;
pub(crate) use slice::AxisSlice;
