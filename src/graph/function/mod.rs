//! The closed, flat form of a trace, from which export, evaluation and control flow start.

mod close;
mod print;
mod replay;
mod rewrite;

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Index;
use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Op, Site, Type};

/// A node of a [`Function`], and so the tensor that it computes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(u32);

impl Id {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) inputs: SmallVec<[Id; 4]>,
    pub(crate) ty: Type,
    pub(crate) site: Site,
    /// How many nodes and results take its items. A node that is being rewritten in has an estimate.
    pub(crate) uses: u32,
}

/// Its parameters, and then what its results need in the order of a walk from them. Functions are
/// equal if they apply the same primitives in the same way, whatever is known of the sizes.
#[derive(Clone, Default)]
pub(crate) struct Function {
    nodes: Vec<Node>,
    parameter_count: usize,
    results: Vec<Id>,
    /// Finds a node by the hash of its primitive and operands, where equal ones are stored once.
    index: Option<FxHashMap<u64, Id>>,
    /// The site that the nodes of a rewrite get.
    site: Site,
    hash: OnceLock<u128>,
}

impl Function {
    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + use<> {
        self.ids_from(0)
    }

    pub(crate) fn ids_from(
        &self,
        start: usize,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + use<> {
        (start as u32..self.nodes.len() as u32).map(Id)
    }

    pub(crate) fn parameters(&self) -> impl ExactSizeIterator<Item = Id> + use<> {
        self.ids().take(self.parameter_count)
    }

    pub(crate) fn results(&self) -> &[Id] {
        &self.results
    }

    /// Its nodes, and those of its bodies at any depth.
    pub(crate) fn nested_nodes(&self) -> impl Iterator<Item = &Node> {
        let (mut functions, mut next) = (vec![self], 0);
        while let Some(&function) = functions.get(next) {
            for node in &function.nodes {
                if let Op::Control(control) = &node.op {
                    functions.extend(&control.bodies);
                }
            }
            next += 1;
        }
        functions.into_iter().flat_map(|function| &function.nodes)
    }

    /// Appends a node, or finds its equal.
    fn add(&mut self, node: Node) -> Id {
        let mut id = Id(self.nodes.len() as u32);
        let is_input = matches!(node.op, Op::Argument { .. } | Op::Parameter);
        if let Some(index) = self.index.as_mut().filter(|_| !is_input) {
            let twin = *index.entry(FxBuildHasher.hash_one((&node.op, &node.inputs))).or_insert(id);
            let is_equal = |own: &Node| own.op == node.op && own.inputs == node.inputs;
            if self.nodes.get(twin.index()).is_some_and(is_equal) {
                id = twin;
            }
        }
        if id.index() == self.nodes.len() {
            self.nodes.push(node);
        }
        id
    }

    /// Sets the results, and counts the uses of each node.
    fn with_results(mut self, results: Vec<Id>) -> Self {
        self.nodes.iter_mut().for_each(|node| node.uses = 0);
        for position in 0..self.nodes.len() {
            let (earlier, [node, ..]) = self.nodes.split_at_mut(position) else { unreachable!() };
            for input in node.operands() {
                earlier[input.index()].uses += 1;
            }
        }
        results.iter().for_each(|result| self.nodes[result.index()].uses += 1);
        Self { results, ..self }
    }

    fn structural_hash(&self) -> u128 {
        *self.hash.get_or_init(|| {
            let mut hasher = Xxh3Default::new();
            (self.parameter_count, &self.results).hash(&mut hasher);
            for Node { op, inputs, ty, .. } in &self.nodes {
                (op, inputs, ty.element, ty.dims.len()).hash(&mut hasher);
            }
            hasher.digest128()
        })
    }
}

impl Node {
    /// The nodes whose items it takes. A square takes its operand once.
    pub(crate) fn operands(&self) -> impl Iterator<Item = Id> {
        let inputs = if self.op.measures() { &[][..] } else { &self.inputs };
        inputs.chunk_by(|a, b| a == b).map(|same| same[0])
    }
}

impl Index<Id> for Function {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.structural_hash() == other.structural_hash()
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.structural_hash().hash(state);
    }
}
