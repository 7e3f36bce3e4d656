//! Removes the marks that only derivatives read.

use rustc_hash::FxHashMap;

use crate::graph::{Function, Op};

pub(super) fn remove(function: Function) -> Function {
    let mut results = FxHashMap::default();
    function.rewrite(|f, id, old| match f[id].op {
        Op::StopGradient => Some(f[id].inputs[0]),
        Op::Derived(_) => Some(results.entry(old).or_insert(f[id].inputs.clone())[0]),
        Op::Output(slot) => Some(results.get(&f[old].inputs[0])?[slot]),
        _ => None,
    })
}
