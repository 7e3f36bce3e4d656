//! Makes a [`Function`] of a trace.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Function, Id, Node};
use crate::graph::{Op, Var};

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
        let parameter = |var: &&Var| (var.id(), function.add(node(var, Op::Parameter, [])));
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

    /// Adds what `results` need, where `ids` has the nodes that tensors have become so far.
    fn extended(mut self, mut ids: FxHashMap<usize, Id>, results: &[&Var]) -> Self {
        let mut stack: SmallVec<[_; 16]> = results.iter().rev().map(|&var| (var, false)).collect();
        while let Some((var, operands_done)) = stack.pop() {
            if operands_done {
                let inputs = var.inputs().iter().map(|input| ids[&input.id()]);
                let id = self.add(node(var, var.op().clone(), inputs));
                ids.insert(var.id(), id);
            } else if !ids.contains_key(&var.id()) {
                stack.push((var, true));
                stack.extend(var.inputs().iter().rev().map(|input| (input, false)));
            }
        }
        self.with_results(results.iter().map(|var| ids[&var.id()]).collect())
    }
}

fn node(var: &Var, op: Op, inputs: impl IntoIterator<Item = Id>) -> Node {
    let (ty, site) = (var.ty().clone(), var.site().clone());
    Node { op, inputs: inputs.into_iter().collect(), ty, site, uses: 0 }
}
