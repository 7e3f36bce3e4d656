//! Turns the same steps on each of several parts that are joined into those steps on all at once.
//!
//! The parts are *lanes*: columns, rows, or the heads of attention. Those whose expressions have
//! the same form are computed as one tensor with an axis for the lanes.

mod batching;
mod blocks;
mod cost;
mod forms;
mod pieces;

use indexmap::IndexMap;

use self::batching::{Batcher, Visits};
use self::blocks::Block;
use self::forms::Forms;
use crate::graph::{Function, Id, Op};

pub(super) fn merge(function: Function) -> Function {
    let (mut forms, mut visits) = (Forms::default(), Visits::default());
    function.rewrite(|f, id, _| match f[id].op {
        Op::Concat { axis } if !cost::is_free(f, id) && !f.dims(id).is_surely_empty() => {
            merged(f, id, axis, &mut forms, Batcher::new(&mut visits))
        }
        _ => None,
    })
}

fn merged(
    f: &mut Function,
    join: Id,
    axis: usize,
    forms: &mut Forms,
    mut batcher: Batcher<'_>,
) -> Option<Id> {
    let (parts, first_new) = (f[join].inputs.clone(), f.ids().len());
    let widths =
        parts.iter().map(|&part| f.dims(part)[axis].known()).collect::<Option<Vec<_>>>()?;
    let mut places_by_form = IndexMap::<u64, Vec<usize>>::new();
    for (place, &part) in parts.iter().enumerate() {
        places_by_form.entry(forms.of(f, part)).or_default().push(place);
    }
    if places_by_form.len() == parts.len() {
        return None;
    }

    let mut blocks = Vec::new();
    for places in places_by_form.into_values() {
        let lanes: Vec<_> = places.iter().map(|&place| parts[place]).collect();
        if let Some(lanes) = batcher.block(f, &lanes, axis) {
            blocks.push(Block { lanes, places });
            continue;
        }
        for place in places {
            let lanes = f.apply(Op::Unsqueeze([axis][..].into()), &[parts[place]])?;
            blocks.push(Block { lanes, places: vec![place] });
        }
    }
    f.adopt_site(join);
    blocks.sort_by_key(|block| block.places[0]);
    let result = blocks::joined(f, &blocks, &widths, axis)?;
    cost::saves_nodes(f, join, result, first_new).then_some(result)
}
