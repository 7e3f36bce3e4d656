//! The means by which a pass turns one [`Function`] into another.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Function, Id, Node};
use crate::graph::{Op, Type, fold, rules};
use crate::shape::unique;
use crate::tensor::Tensor;

impl Function {
    /// Visits each node once, in order, and replaces it with what `rule` returns, if anything.
    ///
    /// The rule is given the node with its operands rewritten, and then the node as it was. It may
    /// add nodes, and those that no result comes to need are dropped.
    pub(crate) fn rewrite(mut self, mut rule: impl FnMut(&mut Self, Id, Id) -> Option<Id>) -> Self {
        let count = self.nodes.len();
        let mut new = Vec::<Id>::with_capacity(count);
        for old in self.ids() {
            let node = &self[old];
            let (uses, inputs) = (node.uses, node.inputs.iter().map(|input| new[input.index()]));
            let current = if inputs.clone().eq(node.inputs.iter().copied()) {
                old
            } else {
                self.add(Node { inputs: inputs.collect(), uses: 0, ..node.clone() })
            };
            self.site = self[old].site.clone();
            let replacement = rule(&mut self, current, old).unwrap_or(current);
            if replacement != old {
                self.nodes[replacement.index()].uses += uses;
            }
            new.push(replacement);
        }
        if self.ids().zip(&new).all(|(old, &new)| old == new) && self.nodes.len() == count {
            return self;
        }
        let results = self.results.iter().map(|result| new[result.index()]).collect();
        self.keeping(results)
    }

    /// The function of the same parameters that has `results`, and only what they need.
    fn keeping(self, results: Vec<Id>) -> Self {
        let (parameter_count, index) = (self.parameter_count, Some(FxHashMap::default()));
        let mut kept = Self { parameter_count, index, ..Self::default() };
        let mut new: Vec<Option<Id>> = vec![None; self.nodes.len()];
        let roots = self.parameters().chain(results.iter().copied()).collect::<Vec<_>>();
        let mut stack: Vec<_> = roots.into_iter().rev().map(|id| (id, false)).collect();
        while let Some((id, operands_done)) = stack.pop() {
            let inputs = self[id].inputs.iter();
            if operands_done {
                let inputs = inputs.filter_map(|input| new[input.index()]).collect();
                new[id.index()] = Some(kept.add(Node { inputs, ..self[id].clone() }));
            } else if new[id.index()].is_none() {
                stack.push((id, true));
                stack.extend(inputs.rev().map(|&input| (input, false)));
            }
        }
        kept.with_results(results.iter().filter_map(|result| new[result.index()]).collect())
    }

    /// Applies a primitive as tracing does. It is `None` where that would be an error.
    pub(crate) fn apply(&mut self, op: Op, inputs: &[Id]) -> Option<Id> {
        let types: SmallVec<[_; 3]> = inputs.iter().map(|&input| &self[input].ty).collect();
        let Some(ty) = rules::infer(&op, &types, |_| unique()).ok()? else {
            return Some(inputs[0]);
        };
        let folded = fold::fold(&op, &types, &ty.dims).ok()?;
        drop(types);
        Some(match folded {
            Some(tensor) => self.constant(tensor),
            None => self.add_typed(op, inputs, ty),
        })
    }

    pub(crate) fn constant(&mut self, tensor: Tensor) -> Id {
        self.add_typed(Op::Constant(tensor.clone()), &[], Type::of_tensor(tensor))
    }

    /// Adds a node whose type no rule gives.
    pub(crate) fn add_typed(&mut self, op: Op, inputs: &[Id], ty: Type) -> Id {
        self.add(Node { op, inputs: inputs.into(), ty, site: self.site.clone(), uses: 0 })
    }

    /// Gives the nodes that are added from now on the site of `model`.
    pub(crate) fn adopt_site(&mut self, model: Id) {
        self.site = self[model].site.clone();
    }

    /// For each node, whether `absorbs` holds for each that takes its items, and it is no result.
    /// `absorbs` is given that user, and whether the same is true of the user in turn.
    pub(crate) fn absorbed(&self, absorbs: impl Fn(&Node, bool) -> bool) -> Vec<bool> {
        let mut absorbed = vec![true; self.nodes.len()];
        self.results.iter().for_each(|result| absorbed[result.index()] = false);
        for user in self.ids().rev() {
            if !absorbs(&self[user], absorbed[user.index()]) {
                self[user].operands().for_each(|operand| absorbed[operand.index()] = false);
            }
        }
        absorbed
    }
}
