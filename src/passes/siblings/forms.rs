//! Tells which expressions take the same steps.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::graph::{Function, Id, Op};

/// For each node so far, a hash of its steps without their constants and sources.
#[derive(Default)]
pub(super) struct Forms(Vec<u64>);

impl Forms {
    pub(super) fn of(&mut self, f: &Function, id: Id) -> u64 {
        for id in f.ids_from(self.0.len()).take_while(|&own| own <= id) {
            let (node, mut hasher) = (&f[id], DefaultHasher::new());
            (node.ty.element, &node.ty.dims).hash(&mut hasher);
            if is_step(f, id) {
                node.op.hash(&mut hasher);
                node.inputs.iter().for_each(|input| self.0[input.index()].hash(&mut hasher));
            } else if is_one_of_many_pieces(f, id) {
                node.inputs[0].hash(&mut hasher);
            }
            self.0.push(hasher.finish());
        }
        self.0[id.index()]
    }
}

/// Whether a primitive can be applied to many lanes at once.
pub(super) fn is_step(f: &Function, id: Id) -> bool {
    match &f[id].op {
        Op::MatMul => f[id].inputs.iter().all(|&x| f.rank(x) >= 2),
        Op::Reduce { .. } | Op::Softmax { .. } | Op::CumulativeSum { .. } => true,
        Op::Transpose(_) | Op::Squeeze(_) | Op::Unsqueeze(_) => true,
        op => op.is_elementwise(),
    }
}

/// The many columns of one matrix are best kept together, so they have their source in their form.
fn is_one_of_many_pieces(f: &Function, id: Id) -> bool {
    matches!(f[id].op, Op::Take { .. } | Op::Slice(_)) && f[f[id].inputs[0]].uses > 2
}
