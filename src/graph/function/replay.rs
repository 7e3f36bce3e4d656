//! Records a [`Function`] into a trace again.

use rustc_hash::FxHashMap;

use super::Function;
use crate::error::Result;
use crate::graph::{Op, Var};

impl Function {
    /// Its results on `operands`, with every type inferred anew. The operands must have the sizes
    /// that the parameters are known to have, and more may be known of them.
    pub(crate) fn replay(&self, operands: &[Var]) -> Result<Vec<Var>> {
        let mut vars = operands.to_vec();
        let mut outputs = FxHashMap::<_, Vec<Var>>::default();
        for id in self.ids_from(self.parameter_count) {
            let node = &self[id];
            let inputs: Vec<_> = node.inputs.iter().map(|id| vars[id.index()].clone()).collect();
            let mut first_of = |all: Vec<Var>| outputs.entry(id).or_insert(all)[0].clone();
            vars.push(match &node.op {
                Op::Argument { .. } | Op::Parameter => unreachable!("a body takes all it uses"),
                Op::Constant(tensor) => Var::constant(tensor.clone()),
                Op::Held(tensor) => Var::constant(tensor.clone()).held(),
                Op::Deferred => inputs[0].deferred().unwrap_or_else(|| inputs[0].clone()),
                Op::Control(control) => first_of(control.replay(&inputs, &node.site)?),
                Op::Raw(_) => {
                    first_of(Var::record_outputs_at(node.op.clone(), &inputs, &node.site)?)
                }
                Op::Output(slot) => outputs[&node.inputs[0]][*slot].clone(),
                op => Var::record_at(op.clone(), &Vec::from_iter(&inputs), node.site.clone())?,
            });
        }
        Ok(self.results.iter().map(|result| vars[result.index()].clone()).collect())
    }
}
