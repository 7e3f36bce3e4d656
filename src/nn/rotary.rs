//! Rotary position embeddings.

use super::{ensure_shape, floats};
use crate::array::{Array, Sizes, call, composite};
use crate::error::{Result, ensure, error};
use crate::functions::stack;
use crate::graph::{AxisSlice, Kernel, Op};
use crate::term::Term;

/// Which items of a head [`rotary`] turns together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// Item `i` of the first half and of the second, as in Llama and GPT-NeoX.
    #[default]
    Halves,
    /// Items `2i` and `2i + 1`, as in GPT-J.
    Interleaved,
}

/// Turns pairs of items of `x`, of shape `(batch, heads, length, width)`, by angles that depend on
/// their position.
///
/// `cos` and `sin` have a row for each position and a column for each pair, and items beyond those
/// pairs stay. `positions`, which broadcast to `(batch, length)`, count from 0 unless they are given.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, cos, sin) = (ones([1, 1, 2, 2], None)?, asarray([[1.0], [0.0]])?, asarray([[0.0], [1.0]])?);
/// let y = nn::rotary(&x, &cos, &sin, None, nn::Pairing::Halves)?;
/// assert_eq!(y.to_vec::<f64>()?, [1.0, 1.0, -1.0, 1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn rotary(
    x: &Array,
    cos: &Array,
    sin: &Array,
    positions: Option<&Array>,
    pairing: Pairing,
) -> Result<Array> {
    call("rotary", &[x, cos, sin], || {
        ensure!(
            x.ndim() == 4 && cos.ndim() == 2,
            Shape,
            "it takes shapes (batch, heads, length, width) and (positions, pairs)"
        );
        ensure_shape("sine", sin, cos.dims())?;
        let pairs = cos.dims()[1]
            .known()
            .ok_or_else(|| error!(Shape, "the number of pairs has to be known"))?;
        ensure!(
            pairs > 0 && x.dims()[3].known().is_none_or(|width| 2 * pairs <= width),
            Shape,
            "a head has no {pairs} pairs"
        );
        let positions = positions.map_or_else(|| x.positions(2), Array::to_indices)?;
        positions.primitive()?.checked_indices(cos.dims(), 0)?;
        let mut operands = floats([x, cos, sin].map(Some))?;
        operands.push(
            positions.stretched_to(&Sizes::from([x.sizes(0..1), x.sizes(2..3)]).to_vector()?)?,
        );

        let (is_interleaved, turned) = (pairing == Pairing::Interleaved, 2 * pairs as i64);
        let kernel = Kernel::new("RotaryEmbedding", 23).int("interleaved", is_interleaved);
        composite(kernel.int("rotary_embedding_dim", turned), &operands, |own| {
            let part = |which: i64| {
                let (start, step) =
                    if is_interleaved { (which, 2) } else { (which * turned / 2, 1) };
                let stop = if is_interleaved { turned } else { start + turned / 2 };
                let slice = AxisSlice { axis: 3, start: Some(start), stop: Some(stop), step };
                Term::from(own[0].moved(Op::Slice(vec![slice]), &[]))
            };
            let angle = |table: &Array| {
                Term::from(table.gather(&own[3], 0).and_then(|rows| rows.with_unit_axes(&[1])))
            };
            let parts = (Term::complex(part(0), part(1))
                * Term::complex(angle(&own[1]), angle(&own[2])))
            .parts()?;
            let mut pieces =
                if is_interleaved { vec![stack(&parts, 4)?.merged(3..5)?] } else { parts };
            if !x.dims()[3].is(2 * pairs) {
                pieces.push(own[0].cut(3, Some(turned), None)?);
            }
            Array::join(&pieces, 3)?.reshape_as(&own[0].dynamic_shape())
        })
    })
}
