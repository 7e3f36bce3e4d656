//! Tells whether a merge leaves fewer nodes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Contents, Function, Id};

/// Whether it costs a run nothing, or next to nothing.
pub(super) fn is_free(f: &Function, id: Id) -> bool {
    f[id].inputs.is_empty() || matches!(f[id].ty.contents, Contents::Sizes(_))
}

/// Whether more nodes go with `old` than come with `new`, which are those from `first_new` on.
pub(super) fn saves_nodes(f: &Function, old: Id, new: Id, first_new: usize) -> bool {
    let (mut needed, mut stack, mut added) = (FxHashSet::default(), vec![new], 0);
    while let Some(id) = stack.pop() {
        if !is_free(f, id) && needed.insert(id) && id.index() >= first_new {
            added += 1;
            stack.extend(f[id].operands());
        }
    }
    freed_with(f, old, &needed).nth(added).is_some()
}

/// A node, and those that nothing uses once it is gone.
fn freed_with(f: &Function, id: Id, needed: &FxHashSet<Id>) -> impl Iterator<Item = Id> {
    let (mut lost_uses, mut stack) = (FxHashMap::<Id, u32>::default(), vec![id]);
    std::iter::from_fn(move || {
        let id = stack.pop()?;
        for operand in f[id].operands().filter(|&x| !is_free(f, x) && !needed.contains(&x)) {
            let lost = lost_uses.entry(operand).or_default();
            *lost += 1;
            if *lost == f[operand].uses.max(1) {
                stack.push(operand);
            }
        }
        Some(id)
    })
}
