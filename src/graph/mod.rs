//! Primitives with array semantics, in two forms: the trace that arrays record, and the
//! [`Function`] that it is closed into.

mod contents;
mod control;
mod derivative;
mod fold;
mod function;
mod math;
mod node;
mod op;
mod raw;
mod rules;
mod scope;
mod site;
mod slice;
mod types;

pub(crate) use control::{
    Body, Control, Course, Kernel, OpenBody, Repetition, Setting, branch, call,
};
pub(crate) use derivative::{Rule, Tangents};
pub(crate) use function::{Function, Id, Node};
pub use math::Math;
pub(crate) use node::{Var, walk};
pub(crate) use op::{Binary, Extreme, Op, Reduction, Shared, Unary};
pub(crate) use raw::{
    ElementRule, Fragment, Imports, OPSETS, PartialType, Raw, ShapeRule, StandardOperator,
    attribute, opset, output_type, port, subgraphs_mut,
};
pub use site::{Label, label};
pub(crate) use site::{Site, enter, is_entered};
pub(crate) use slice::AxisSlice;
pub(crate) use types::{Contents, Type, VarType};
