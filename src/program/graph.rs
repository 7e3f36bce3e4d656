//! ONNX operators in one flat vector, operands and subgraphs before their users.

use std::ops::{Index, Range};
use std::sync::Arc;

use smallvec::SmallVec;

use super::facts::Facts;
use super::target::Target;
use crate::element::ElementType;
use crate::graph::{Fragment, Shared, Site};
use crate::shape::Dims;
use crate::tensor::Tensor;

/// The operator of a node that stands for raw ones. ONNX has none of this name, so no rule for an
/// operator applies to it.
pub(crate) const RAW: &str = "<raw>";

/// The operator of a call, which has a body and no inputs. Each call has a body of its own until
/// the model is emitted, so that legalization sees the program as it is once a runtime inlines it.
pub(crate) const CALL: &str = "<call>";

/// The operator by which the body of a call takes an operand from the region around it.
pub(crate) const OPERAND: &str = "<operand>";

/// The attribute that lists the positions of the optional inputs that a node leaves out.
pub(crate) const ABSENT: &str = "<absent>";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd)]
pub(crate) struct ValueId(pub(super) u32);

impl ValueId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RegionId(pub(super) u32);

impl RegionId {
    pub(crate) const MAIN: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where the data of a function goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Data {
    /// Into the model.
    Stored,
    /// Into inputs, so that one session serves every size and value.
    Fed,
}

pub(crate) enum Producer {
    /// An input of the model, by its name, or one of a subgraph.
    Parameter(Box<str>),
    Constant(Tensor),
    /// An output of the node at this position.
    Node(usize),
}

pub(crate) struct Value {
    pub(crate) producer: Producer,
    pub(crate) element: ElementType,
    /// Known for the operands and results of primitives, and for most steps between them.
    pub(crate) dims: Option<Dims>,
    pub(super) facts: Facts,
}

#[derive(Clone)]
pub(crate) enum Attribute {
    Float(f32),
    Int(i64),
    Ints(Vec<i64>),
    Text(&'static str),
    Graph(RegionId),
    /// The function that a call is of.
    Name(Arc<str>),
    /// The raw operators that the node stands for.
    Fragment(Shared<Fragment>),
}

/// What a recipe knows of a node and ONNX cannot say. Legalization may make use of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hint {
    /// Of a Where: only the second branch has zeros whose sign matters, and it has the full shape.
    PlainFirstBranch,
    /// Of an Atan: its operand is NaN, or from 0 to 1.
    UnitRange,
    /// Of a Reshape: it fails unless its operand has the sizes of its result.
    Claim,
    /// Of any operator: the user asked for this very layer, and no pass put it together.
    Composite,
    /// Of an Identity: what follows may fail, and must do so only if it is reached in a run.
    Deferred,
    /// Of a Cast: it rounds a step of fast math, and a later step may take its operand instead.
    Rounding,
}

pub(crate) struct Node {
    pub(crate) operator: &'static str,
    pub(crate) inputs: SmallVec<[ValueId; 4]>,
    pub(crate) attributes: Box<[(&'static str, Attribute)]>,
    pub(crate) hint: Option<Hint>,
    /// None, once a sweep has replaced them.
    pub(super) outputs: Range<u32>,
    pub(crate) region: RegionId,
    /// It is no part of any hash, so it changes names and nothing else.
    pub(crate) site: Site,
}

impl Node {
    pub(crate) fn outputs(&self) -> impl Iterator<Item = ValueId> + use<> {
        self.outputs.clone().map(ValueId)
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|(own, _)| *own == name).map(|(_, attribute)| attribute)
    }

    pub(crate) fn fragment(&self) -> Option<&Fragment> {
        match self.attributes.last()? {
            (_, Attribute::Fragment(fragment)) => Some(fragment),
            _ => None,
        }
    }

    /// The subgraphs among its attributes.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = RegionId> {
        self.attributes.iter().filter_map(|(_, attribute)| match attribute {
            Attribute::Graph(region) => Some(*region),
            _ => None,
        })
    }
}

/// The main graph or a subgraph. Its nodes may use the values of the regions around it.
#[derive(Default)]
pub(crate) struct Region {
    pub(crate) parameters: Vec<ValueId>,
    pub(crate) results: Vec<ValueId>,
    /// The number of regions around it. It is part of each hash within, so no name is shadowed.
    pub(super) depth: u32,
}

/// It may hold a node twice, and nodes and constants that no result needs.
pub(crate) struct Program {
    pub(crate) values: Vec<Value>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) regions: Vec<Region>,
    pub(crate) target: Target,
    pub(crate) data: Data,
}

impl Program {
    pub(crate) fn new(target: Target, data: Data) -> Self {
        let (values, nodes) = (Vec::with_capacity(16), Vec::with_capacity(8));
        Self { values, nodes, regions: vec![Region::default()], target, data }
    }

    pub(crate) fn main(&self) -> &Region {
        &self[RegionId::MAIN]
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ValueId> + use<> {
        self.ids_from(0)
    }

    pub(crate) fn ids_from(&self, start: usize) -> impl Iterator<Item = ValueId> + use<> {
        (start as u32..self.values.len() as u32).map(ValueId)
    }

    pub(crate) fn constant(&self, id: ValueId) -> Option<&Tensor> {
        match &self[id].producer {
            Producer::Constant(tensor) => Some(tensor),
            _ => None,
        }
    }

    pub(crate) fn producer(&self, id: ValueId) -> Option<&Node> {
        match self[id].producer {
            Producer::Node(position) => Some(&self.nodes[position]),
            _ => None,
        }
    }
}

impl Index<ValueId> for Program {
    type Output = Value;

    fn index(&self, id: ValueId) -> &Value {
        &self.values[id.index()]
    }
}

impl Index<RegionId> for Program {
    type Output = Region;

    fn index(&self, id: RegionId) -> &Region {
        &self.regions[id.index()]
    }
}
