//! Kernels that move items, and fail on text or on no rows.

use crate::program::{Wire, Wires};

/// TopK on no rows kills 1.22, so an axis before the sorted one gets a spare row if it may be empty.
pub(super) fn top_with_spare_rows(y: Wire<'_>) -> Option<Wires<'_>> {
    let [keys, count] = y.made_by("TopK")?;
    let spare: Vec<_> =
        (0..y.int("axis") as usize).filter(|&axis| keys.dims()[axis].may_be_zero()).collect();
    let bounds: Vec<_> = spare.iter().map(|&axis| (axis, 0, -1, 1)).collect();
    let outputs = || y.again([keys.with_spare(&spare), count]).shaped(None).emit_all();
    (!spare.is_empty()).then(|| outputs().iter().map(|output| output.slice(&bounds)).collect())
}

/// Gather copies only the first text of each slice. The last axis is no way out, since 1.32 moves
/// a Gather there before a Transpose.
pub(super) fn gather_text(y: Wire<'_>) -> Option<Wire<'_>> {
    let [x, indices] = y.made_by("Gather")?;
    let (axis, rank, picked) = (y.int("axis") as usize, x.dims().len(), indices.dims().len());
    (rank > 1).then(|| {
        let leading = x.transpose([axis].into_iter().chain(0..axis).chain(axis + 1..rank));
        let taken = leading.node("GatherND").with([indices.unsqueeze(&[picked])]).emit();
        taken.transpose(
            (picked..picked + axis).chain(0..picked).chain(picked + axis..picked + rank - 1),
        )
    })
}

/// Pad has no kernel for text, so this pads the items' positions with that of the fill.
pub(super) fn pad_text(y: Wire<'_>) -> Wire<'_> {
    let (builder, mut inputs) = (y.builder, y.inputs());
    let (x, amounts, fill) = (inputs[0], inputs[1], inputs[2]);
    let count = x.node("Size").typed(amounts.element()).emit();
    let positions = count.like(0.0).node("Range").with([count, count.like(1.0)]).emit();
    (inputs[0], inputs[2]) = (positions.reshape(x.sizes(0..x.dims().len())), count);
    let sources = y.again(inputs).typed(count.element()).emit();
    let items = Wire::concat(&[x.reshape(builder.numbers([-1])), fill.unsqueeze(&[0])], 0);
    items.node("Gather").with([sources]).emit()
}
