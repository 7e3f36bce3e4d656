//! The result of lowering: ONNX operators in one flat vector, operands before their users.

use std::ops::{Index, Range};
use std::sync::Arc;

use smallvec::SmallVec;

use super::Target;
use super::facts::Facts;
use crate::element::ElementType;
use crate::graph::{Fragment, Shared};
use crate::shape::Shape;
use crate::tensor::Tensor;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

pub(crate) enum Source {
    /// An input of the model or of a subgraph.
    Parameter,
    Constant(Tensor),
    /// An output of the node at this position.
    Node(usize),
}

pub(crate) struct Value {
    pub(crate) source: Source,
    pub(crate) element: ElementType,
    /// Known for the operands and results of primitives, and for elementwise steps between them.
    pub(crate) shape: Option<Shape>,
    /// A hash of the expression that computes the value, the same in every process.
    pub(crate) hash: u128,
    pub(super) facts: Facts,
    /// Whether it depends on constants alone, so that the runtime's optimizer will make it one.
    pub(super) foldable: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Attribute {
    Float(f32),
    Int(i64),
    Ints(Vec<i64>),
    Text(&'static str),
    Graph(RegionId),
    /// The raw operators that the node stands for.
    Fragment(Shared<Fragment>),
}

pub(crate) struct Node {
    pub(crate) operator: &'static str,
    pub(crate) inputs: SmallVec<[ValueId; 4]>,
    pub(crate) attributes: Box<[(&'static str, Attribute)]>,
    pub(super) outputs: Range<u32>,
    pub(crate) region: RegionId,
    /// It is no part of any hash, so it changes names and nothing else.
    pub(crate) label: Option<Arc<str>>,
}

impl Node {
    pub(crate) fn outputs(&self) -> impl Iterator<Item = ValueId> + use<> {
        self.outputs.clone().map(ValueId)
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

/// It may hold nodes and constants that no result needs.
pub(crate) struct Program {
    pub(crate) values: Vec<Value>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) regions: Vec<Region>,
    pub(crate) target: Target,
}

impl Program {
    pub(crate) fn main(&self) -> &Region {
        &self[RegionId::MAIN]
    }

    pub(crate) fn constant(&self, id: ValueId) -> Option<&Tensor> {
        match &self[id].source {
            Source::Constant(tensor) => Some(tensor),
            _ => None,
        }
    }

    pub(crate) fn producer(&self, id: ValueId) -> Option<&Node> {
        match self[id].source {
            Source::Node(position) => Some(&self.nodes[position]),
            _ => None,
        }
    }

    /// A hash of the main graph's parameters and results, and so of all that it computes.
    pub(crate) fn hash(&self) -> u128 {
        Digest::default().region(self, RegionId::MAIN).finish()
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

/// Hashes parts in an encoding that is unambiguous and the same on every platform.
#[derive(Default)]
pub(super) struct Digest(SmallVec<[u8; 128]>);

impl Digest {
    pub(super) fn number(&mut self, number: i64) -> &mut Self {
        self.0.extend_from_slice(&number.to_le_bytes());
        self
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.number(text.len() as i64).0.extend_from_slice(text.as_bytes());
        self
    }

    pub(super) fn hash(&mut self, hash: u128) -> &mut Self {
        self.0.extend_from_slice(&hash.to_le_bytes());
        self
    }

    pub(super) fn values(&mut self, program: &Program, ids: &[ValueId]) -> &mut Self {
        ids.iter().fold(self.number(ids.len() as i64), |digest, &id| digest.hash(program[id].hash))
    }

    fn region(&mut self, program: &Program, id: RegionId) -> &mut Self {
        self.values(program, &program[id].parameters).values(program, &program[id].results)
    }

    pub(super) fn attribute(&mut self, program: &Program, attribute: &Attribute) -> &mut Self {
        match attribute {
            Attribute::Float(number) => self.number(number.to_bits().into()),
            Attribute::Int(number) => self.number(*number),
            Attribute::Ints(numbers) => numbers
                .iter()
                .fold(self.number(numbers.len() as i64), |digest, &n| digest.number(n)),
            Attribute::Text(text) => self.text(text),
            Attribute::Graph(region) => self.region(program, *region),
            Attribute::Fragment(fragment) => self.hash(fragment.digest),
        }
    }

    pub(super) fn finish(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(&self.0)
    }
}
