//! Leaves to an elementwise primitive the broadcasts that its other operands cause anyway.

use crate::graph::{Function, Id, Op};
use crate::shape::Dims;

pub(super) fn drop_implied(function: Function) -> Function {
    function.rewrite(|f, id, _| {
        matches!(f[id].op, Op::Binary(_) | Op::Select).then_some(())?;
        let mut operands = f[id].inputs.clone();
        for position in 0..operands.len() {
            let Some(source) = unbroadcast(f, operands[position]) else { continue };
            let whole = std::mem::replace(&mut operands[position], source);
            let common = operands
                .iter()
                .try_fold(Dims::default(), |dims, &x| dims.broadcast(f.dims(x)).ok());
            if !common.is_some_and(|common| common.covers(f.dims(whole))) {
                operands[position] = whole;
            }
        }
        (operands != f[id].inputs).then(|| f.apply(f[id].op.clone(), &operands))?
    })
}

fn unbroadcast(f: &mut Function, id: Id) -> Option<Id> {
    if f[id].op == Op::Broadcast {
        return Some(f[id].inputs[0]);
    }
    let stored = f[id].ty.tensor().filter(|tensor| tensor.is_compact())?.stored();
    Some(f.constant(if stored.count() == 1 { stored.reshape(&[]).ok()? } else { stored }))
}
