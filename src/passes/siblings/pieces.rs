//! Lanes that are taken or sliced from one tensor along one axis, as one selection from it.

use crate::graph::{AxisSlice, Function, Id, Op};
use crate::tensor::Tensor;

/// The lanes along a new `axis`.
pub(super) fn selected(f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
    let source = *f[lanes[0]].inputs.first()?;
    if lanes.iter().any(|&lane| f[lane].inputs.first() != Some(&source)) {
        return None;
    }
    f.adopt_site(lanes[0]);
    let (source, along, indices) = match f[lanes[0]].op {
        Op::Take { axis: along } => (source, along, taken_positions(f, lanes, along)?),
        _ => {
            let (common, along) = common_slices(&f[lanes[0]].op, &f[*lanes.last()?].op)?;
            let indices =
                sliced_positions(f, lanes, &common, along, f.dims(source)[along].known()?)?;
            (f.build(Op::Slice(common), &[source])?, along, indices)
        }
    };
    let indices = f.constant(indices);
    let taken = f.build(Op::Take { axis: along }, &[source, indices])?;
    f.with_axis_moved(taken, along, axis)
}

/// The one position that each lane takes along `axis`.
fn taken_positions(f: &Function, lanes: &[Id], axis: usize) -> Option<Tensor> {
    let position =
        |&lane: &Id| (f[lane].op == Op::Take { axis }).then(|| f.position(f[lane].inputs[1]))?;
    Some(Tensor::vector(lanes.iter().map(position).collect::<Option<Vec<_>>>()?))
}

/// The slices of `first` on the other axes, and an axis that `last` slices in another way.
fn common_slices(first: &Op, last: &Op) -> Option<(Vec<AxisSlice>, usize)> {
    let (Op::Slice(first), Op::Slice(last)) = (first, last) else { return None };
    let along = first.iter().find(|slice| !last.contains(slice))?.axis;
    Some((first.iter().filter(|slice| slice.axis != along).copied().collect(), along))
}

/// A row for each lane of the positions that it selects on an axis of `size`, if all select as
/// many and are `common` on the other axes.
fn sliced_positions(
    f: &Function,
    lanes: &[Id],
    common: &[AxisSlice],
    along: usize,
    size: usize,
) -> Option<Tensor> {
    let width = f.dims(lanes[0])[along].known()?;
    let mut positions = Vec::new();
    for &lane in lanes {
        let Op::Slice(slices) = &f[lane].op else { return None };
        let slice = slices.iter().find(|slice| slice.axis == along)?;
        let (first, count) = slice.resolve(size);
        if count != width || slices.iter().filter(|slice| slice.axis != along).ne(common) {
            return None;
        }
        positions.extend((0..count as i64).map(|step| first as i64 + step * slice.step));
    }
    Some(Tensor::new(&[lanes.len(), width], positions))
}
