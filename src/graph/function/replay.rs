//! Goes through a [`Function`] node by node, and records it into a trace again.

use rustc_hash::FxHashMap;

use super::{Function, Node};
use crate::error::Result;
use crate::graph::{Op, Var};

impl Function {
    /// Its results on `operands` of any kind, where `apply` gives the outputs of a node from its
    /// inputs.
    pub(crate) fn interpret<T: Clone, E>(
        &self,
        operands: &[T],
        mut apply: impl FnMut(&Node, &[T]) -> Result<Vec<T>, E>,
    ) -> Result<Vec<T>, E> {
        let mut values = operands.to_vec();
        let mut outputs = FxHashMap::<_, Vec<T>>::default();
        for id in self.ids_from(self.parameter_count) {
            let node = &self[id];
            if let Op::Output(slot) = node.op {
                values.push(outputs[&node.inputs[0]][slot].clone());
                continue;
            }
            let inputs: Vec<_> = node.inputs.iter().map(|id| values[id.index()].clone()).collect();
            let all = apply(node, &inputs)?;
            values.push(all[0].clone());
            if all.len() > 1 {
                outputs.insert(id, all);
            }
        }
        Ok(self.results.iter().map(|result| values[result.index()].clone()).collect())
    }

    /// Its results on `operands`, with every type inferred anew. The operands must have the sizes
    /// that the parameters are known to have, and more may be known of them.
    pub(crate) fn replay(&self, operands: &[Var]) -> Result<Vec<Var>> {
        self.interpret(operands, |node, inputs| node.record(&node.op, inputs))
    }
}

impl Node {
    /// Records its own primitive or another at its site, and returns the outputs.
    pub(crate) fn record(&self, op: &Op, inputs: &[Var]) -> Result<Vec<Var>> {
        Ok(vec![match op {
            Op::Argument { .. } | Op::Parameter => unreachable!("a body takes all it uses"),
            Op::Constant(tensor) => Var::constant(tensor.clone()),
            Op::Held(tensor) => Var::constant(tensor.clone()).held(),
            Op::Deferred => inputs[0].deferred().unwrap_or_else(|| inputs[0].clone()),
            Op::StopGradient => inputs[0].stopped()?,
            Op::Derived(rule) => return rule.attach(inputs),
            Op::Control(control) => return control.replay(inputs, &self.site),
            Op::Raw(_) => return Var::record_outputs_at(op.clone(), inputs, &self.site),
            _ => Var::record_at(op.clone(), &Vec::from_iter(inputs), self.site.clone())?,
        }])
    }
}
