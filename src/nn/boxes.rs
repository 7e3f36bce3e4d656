//! Choosing among boxes that overlap.

use super::{ensure_shape, floats};
use crate::array::{Array, DType, call, composite};
use crate::error::{Result, ensure};
use crate::extra::pad;
use crate::functions::{Order, argsort, full, scan, zeros};
use crate::graph::Kernel;
use crate::shape::Size;
use crate::term::Term;

/// Non-maximum suppression: the positions of the boxes that stay, from the best score down.
///
/// A box is a row `(x1, y1, x2, y2)` with `x1 <= x2` and `y1 <= y2`. It goes if the intersection over
/// the union of it and a better one that stays is above `threshold`, which is from 0 to 1.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let boxes = asarray([[0.0, 0.0, 2.0, 2.0], [0.0, 0.0, 2.0, 3.0], [5.0, 5.0, 6.0, 6.0]])?;
/// assert_eq!(nn::nms(&boxes, &asarray([0.8, 0.9, 0.1])?, 0.5)?.to_vec::<i64>()?, [1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nms(boxes: &Array, scores: &Array, threshold: f64) -> Result<Array> {
    call("nms", &[boxes, scores], || {
        ensure!(
            (0.0..=1.0).contains(&threshold),
            Value,
            "the threshold {threshold} is not from 0 to 1"
        );
        ensure_shape("array of boxes", boxes, &[Size::Unknown, Size::of(4)])?;
        ensure_shape("array of scores", scores, &boxes.dims()[..1])?;
        let given = floats([Some(&boxes.stopped()?), Some(&scores.stopped()?)])?;
        // The operator takes float32 alone. It has a batch and classes, and returns their positions too.
        let kernel =
            (given[0].dtype() == DType::FLOAT32).then(|| Kernel::new("NonMaxSuppression", 11));
        let limits = [Array::numbers([i32::MAX.into()]), full(1, threshold, DType::FLOAT32)?];
        let operands =
            [[given[0].with_unit_axes(&[0])?, given[1].with_unit_axes(&[0, 1])?], limits].concat();
        let rows = composite(kernel, &operands, |own| {
            let kept = survivors(
                &own[0].without_unit_axes(&[0])?,
                &own[1].without_unit_axes(&[0, 1])?,
                threshold,
            )?;
            pad(&kept.with_unit_axes(&[1])?, [0, 2], 0, 0)
        })?;
        rows.cut(1, Some(2), None)?.without_unit_axes(&[1])
    })
}

/// Goes through the boxes from the best down, and so needs no table of all pairs.
fn survivors(boxes: &Array, scores: &Array, threshold: f64) -> Result<Array> {
    let order = argsort(scores, Order::along(0).descending(true))?;
    let sorted = boxes.gather(&order, 0)?;
    let edges = |x: &Array| {
        [0, 1, 2, 3].map(|edge| Term::from(x.gather(&Array::numbers([edge]), x.ndim() - 1)))
    };
    let area = |[x1, y1, x2, y2]: &[Term; 4]| (x2 - x1).maximum(0.0) * (y2 - y1).maximum(0.0);
    let all = edges(&sorted);
    let areas = area(&all);
    let step = |is_gone: Array, (position, one): (Array, Array)| {
        let (own, stays) = (edges(&one), !Term::from(is_gone.gather(&position, 0)));
        let shared = area(&std::array::from_fn(|i| {
            if i < 2 { all[i].maximum(&own[i]) } else { all[i].minimum(&own[i]) }
        }));
        let overlaps = (&shared / (&areas + area(&own) - &shared)).greater(threshold);
        Ok(((Term::from(&is_gone) | (overlaps & &stays)).array()?, stays.array()?))
    };
    let none = zeros(sorted.sizes_with(1..2, 1)?, DType::BOOL)?;
    let (_, stays) = scan(step, none, (sorted.positions(0)?, sorted))?;
    order.compress(&stays.without_unit_axes(&[1])?, 0)
}
