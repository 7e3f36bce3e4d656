//! A graph of ONNX operators, and the means to write one.

mod arithmetic;
mod builder;
mod conditions;
mod facts;
mod graph;
mod hashing;
mod liveness;
mod loops;
mod movement;
mod sizes;
mod sweep;
mod target;
mod wire;

pub(crate) use builder::Builder;
pub(crate) use facts::Facts;
pub(crate) use graph::{
    ABSENT, Attribute, CALL, Data, Hint, Node, OPERAND, Producer, Program, RAW, RegionId, ValueId,
};
pub(crate) use loops::{accumulate, branch, either, repeat, step_parameters};
pub(crate) use movement::{Bounds, Over};
pub use target::Runtime;
pub(crate) use target::Target;
pub(crate) use wire::{PendingNode, Wire, Wires};
