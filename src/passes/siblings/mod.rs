//! Turns the same steps on each of several parts that are joined into those steps on all at once.
//!
//! The parts are *lanes*: columns, rows, or the heads of attention. Those whose expressions have
//! the same form are computed as one tensor with an axis for the lanes.

mod batching;
mod forms;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use self::batching::Batcher;
use self::forms::Forms;
use crate::graph::{Contents, Function, Id, Op};
use crate::tensor::Tensor;

pub(super) fn merge(function: Function) -> Function {
    let mut forms = Forms::default();
    function.rewrite(|f, id, _| {
        let Op::Concat { axis } = f[id].op else { return None };
        (!is_free(f, id) && !f.dims(id).is_surely_empty()).then_some(())?;
        merged(f, id, axis, &mut forms)
    })
}

/// Lanes of one form, as one tensor whose axis of lanes comes just before the joined axis.
struct Block {
    lanes: Id,
    /// Where each lane stands among the parts of the join.
    places: Vec<usize>,
}

fn merged(f: &mut Function, join: Id, axis: usize, forms: &mut Forms) -> Option<Id> {
    let (parts, first_new) = (f[join].inputs.clone(), f.ids().len());
    let widths =
        parts.iter().map(|&part| f.dims(part)[axis].known()).collect::<Option<Vec<_>>>()?;
    let mut groups = IndexMap::<u64, Vec<usize>>::new();
    for (place, &part) in parts.iter().enumerate() {
        groups.entry(forms.of(f, part)).or_default().push(place);
    }
    (groups.len() < parts.len()).then_some(())?;

    let (mut batcher, mut blocks) = (Batcher::default(), Vec::new());
    for places in groups.into_values() {
        let lanes: Vec<_> = places.iter().map(|&place| parts[place]).collect();
        match batcher.block(f, &lanes, axis) {
            Some(lanes) => blocks.push(Block { lanes, places }),
            None => {
                for place in places {
                    let lanes = f.apply(Op::Unsqueeze([axis][..].into()), &[parts[place]])?;
                    blocks.push(Block { lanes, places: vec![place] });
                }
            }
        }
    }
    f.adopt_site(join);
    blocks.sort_by_key(|block| block.places[0]);
    let result = in_order(f, &blocks, &widths, axis)?;
    pays(f, join, result, first_new).then_some(result)
}

/// Joins the blocks so that each lane has its place.
fn in_order(f: &mut Function, blocks: &[Block], widths: &[usize], axis: usize) -> Option<Id> {
    let flat = |f: &mut Function, lanes: Id| {
        let width = f.dims(lanes)[axis].known()? * f.dims(lanes)[axis + 1].known()?;
        f.with_axes(lanes, axis..axis + 2, &[width])
    };
    let has_turn = |(turn, block): (usize, &Block)| {
        block.places.iter().copied().eq((turn..widths.len()).step_by(blocks.len()))
    };
    if blocks.len() < widths.len()
        && widths.len().is_multiple_of(blocks.len())
        && blocks.iter().enumerate().all(has_turn)
    {
        let turns: Vec<_> = blocks.iter().map(|block| block.lanes).collect();
        let turns = f.apply(Op::Concat { axis: axis + 1 }, &turns)?;
        return flat(f, turns);
    }
    let parts = blocks.iter().map(|block| flat(f, block.lanes)).collect::<Option<Vec<_>>>()?;
    let joined = f.apply(Op::Concat { axis }, &parts)?;
    let order: Vec<_> = blocks.iter().flat_map(|block| &block.places).copied().collect();
    if order.is_sorted() {
        return Some(joined);
    }
    let (mut runs, mut offset) = (vec![0..0; widths.len()], 0);
    for place in order {
        runs[place] = offset..offset + widths[place] as i64;
        offset = runs[place].end;
    }
    // Wide parts are not worth an index for each item.
    (offset as usize <= 16 * widths.len()).then_some(())?;
    let sources = f.constant(Tensor::vector(runs.into_iter().flatten().collect::<Vec<_>>()));
    f.apply(Op::Take { axis }, &[joined, sources])
}

/// Whether it costs a run nothing, or next to nothing.
fn is_free(f: &Function, id: Id) -> bool {
    f[id].inputs.is_empty() || matches!(f[id].ty.contents, Contents::Sizes(_))
}

/// Whether fewer nodes are added for `new` than go with `old`.
fn pays(f: &Function, old: Id, new: Id, first_new: usize) -> bool {
    let (mut needed, mut stack, mut added) = (FxHashSet::default(), vec![new], 0);
    while let Some(id) = stack.pop() {
        if !is_free(f, id) && needed.insert(id) && id.index() >= first_new {
            added += 1;
            stack.extend(f[id].operands());
        }
    }
    let (mut lost_uses, mut stack, mut gone) = (FxHashMap::<Id, u32>::default(), vec![old], 0);
    while let Some(id) = stack.pop().filter(|_| gone <= added) {
        gone += 1;
        for operand in f[id].operands().filter(|&x| !is_free(f, x) && !needed.contains(&x)) {
            let lost = lost_uses.entry(operand).or_default();
            *lost += 1;
            stack.extend((*lost == f[operand].uses.max(1)).then_some(operand));
        }
    }
    gone > added
}
