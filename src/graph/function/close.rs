//! Makes a [`Function`] of a trace.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Function, Id, Node};
use crate::graph::{Contents, Op, Site, Type, Var};
use crate::tensor::Tensor;

type Ids = SmallVec<[Id; 4]>;

impl Function {
    /// The function from `parameters` to `results`. An argument that is not among the parameters
    /// stays as a node.
    pub(crate) fn close(parameters: &[&Var], results: &[&Var]) -> Self {
        Self::close_with_aliases(parameters, &[], results)
    }

    /// Like [`close`](Self::close), with further tensors that each stand for the parameter at a
    /// position.
    pub(in crate::graph) fn close_with_aliases(
        parameters: &[&Var],
        aliases: &[(&Var, usize)],
        results: &[&Var],
    ) -> Self {
        let index = Some(FxHashMap::default());
        let mut function = Self { parameter_count: parameters.len(), index, ..Self::default() };
        let parameter = |var: &&Var| (var.id(), function.add(node(var, Op::Parameter, Ids::new())));
        let mut ids: FxHashMap<_, _> = parameters.iter().map(parameter).collect();
        ids.extend(aliases.iter().map(|(var, position)| (var.id(), Id(*position as u32))));
        function.extended(ids, results)
    }

    /// The function that computes `results` from constants. It stores equal nodes twice, since
    /// finding them would take a pass over all data.
    pub(crate) fn of_values(results: &[&Var]) -> Self {
        Self { nodes: Vec::with_capacity(8), ..Self::default() }
            .extended(Default::default(), results)
    }

    /// Hashes all that [`of_values`](Self::of_values) would hold, but for labels and the items of
    /// its constants, and returns those in its order. None if a node holds more than a primitive.
    pub(crate) fn outline_of_values<'a>(
        results: &[&'a Var],
        state: &mut impl Hasher,
    ) -> Option<SmallVec<[&'a Tensor; 4]>> {
        let (mut constants, mut count, mut is_complete) = (SmallVec::new(), 0, true);
        let ids = FxHashMap::with_capacity_and_hasher(7, Default::default());
        let results = number(ids, results, |var, inputs| {
            // A new field has to be hashed, or be ruled out as a reason to lower differently.
            let (Type { element, dims, contents }, Site { function, label: _ }) =
                (var.ty(), var.site());
            match (var.op(), contents) {
                (Op::Constant(tensor), _) => {
                    (0_u8, tensor.outline()).hash(state);
                    constants.push(tensor);
                }
                // These are equal whatever their sizes are.
                (Op::Control(_) | Op::Raw(_) | Op::Derived(_), _)
                | (_, Contents::Data(_) | Contents::Held(_)) => is_complete = false,
                (op, Contents::Unknown | Contents::Sizes(_)) => {
                    let sizes = if let Contents::Sizes(own) = contents { Some(own) } else { None };
                    (1_u8, op, &inputs[..], element, dims, sizes, function).hash(state);
                }
            }
            count += 1;
            Id(count - 1)
        });
        (2_u8, &results[..]).hash(state);
        is_complete.then_some(constants)
    }

    /// The same function with other tensors, of the same outlines, as its constants.
    pub(crate) fn with_constants(mut self, tensors: &[Tensor]) -> Self {
        let constants = self.nodes.iter_mut().filter(|node| matches!(node.op, Op::Constant(_)));
        for (node, tensor) in constants.zip(tensors) {
            (node.op, node.ty) = (Op::Constant(tensor.clone()), Type::of_tensor(tensor.clone()));
        }
        self
    }

    /// Adds what `results` need, where `ids` has the nodes that tensors have become so far.
    fn extended(mut self, ids: FxHashMap<usize, Id>, results: &[&Var]) -> Self {
        let results = number(ids, results, |var, ids| self.add(node(var, var.op().clone(), ids)));
        self.with_results(results.into_vec())
    }
}

/// The numbers of `results`. `next` gives one to each tensor that they need and `ids` lacks, from
/// those of its operands.
fn number<'a>(
    mut ids: FxHashMap<usize, Id>,
    results: &[&'a Var],
    mut next: impl FnMut(&'a Var, Ids) -> Id,
) -> Ids {
    let mut stack: SmallVec<[_; 16]> = results.iter().rev().map(|&var| (var, false)).collect();
    while let Some((var, operands_done)) = stack.pop() {
        if operands_done {
            let id = next(var, var.inputs().iter().map(|input| ids[&input.id()]).collect());
            ids.insert(var.id(), id);
        } else if !ids.contains_key(&var.id()) {
            stack.push((var, true));
            stack.extend(var.inputs().iter().rev().map(|input| (input, false)));
        }
    }
    results.iter().map(|var| ids[&var.id()]).collect()
}

fn node(var: &Var, op: Op, inputs: Ids) -> Node {
    let (ty, site) = (var.ty().clone(), var.site().clone());
    Node { op, inputs, ty, site, uses: 0 }
}
