//! Leaves to an elementwise primitive the broadcasts that its other operands cause anyway, and
//! drops the factors of 1 that this uncovers, such as the one that a gradient starts from.

use crate::graph::{Binary, Function, Id, Op};
use crate::shape::Dims;

pub(super) fn drop_implied(function: Function) -> Function {
    function.rewrite(|f, id, _| match f[id].op {
        Op::Binary(_) | Op::Select => {
            let narrow = with_narrowest_operands(f, id).unwrap_or(id);
            let mut factors = f.either_way(narrow, Binary::Multiply);
            Some(factors.find(|&[one, _]| f.scalar(one) == Some(1.0)).map_or(narrow, |[_, x]| x))
        }
        _ => None,
    })
}

fn with_narrowest_operands(f: &mut Function, id: Id) -> Option<Id> {
    let mut operands = f[id].inputs.clone();
    for position in 0..operands.len() {
        let wide = operands[position];
        let Some(narrow) = unbroadcast(f, wide) else { continue };
        operands[position] = narrow;
        if !broadcast_covers(f, &operands, f.dims(wide)) {
            operands[position] = wide;
        }
    }
    (operands != f[id].inputs).then(|| f.apply(f[id].op.clone(), &operands))?
}

/// What a broadcast or a compact constant repeats.
fn unbroadcast(f: &mut Function, id: Id) -> Option<Id> {
    if f[id].op == Op::Broadcast {
        return Some(f[id].inputs[0]);
    }
    let stored = f[id].ty.tensor().filter(|tensor| tensor.is_compact())?.stored();
    Some(f.constant(if stored.count() == 1 { stored.reshape(&[]).ok()? } else { stored }))
}

fn broadcast_covers(f: &Function, operands: &[Id], dims: &Dims) -> bool {
    let common = operands.iter().try_fold(Dims::default(), |all, &x| all.broadcast(f.dims(x)));
    common.is_ok_and(|common| common.covers(dims))
}
