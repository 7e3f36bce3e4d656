//! Resampling the spatial axes.

use super::floats;
use crate::array::{Array, DType, Operand, Sizes, call, composite};
use crate::error::{Result, ensure};
use crate::functions::{clip, floor_divide, multiply};
use crate::graph::Kernel;
use crate::shape::Size;
use crate::term::Term;

/// How [`resize`] finds the items between those that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The item in which the new one starts.
    #[default]
    Nearest,
    /// A line through the centres of two items, along each axis.
    Linear,
    /// A cubic through the centres of four items, along each axis.
    Cubic,
}

/// The slope of the cubic's weight at a distance of 1, as PyTorch and OpenCV have it.
const SHARPNESS: f64 = -0.75;

/// `x`, of shape `(batch, channels, …)`, with new spatial sizes: one for all axes, or one for each.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([0.0, 4.0])?.reshape([1, 1, -1])?;
/// let y = nn::resize(&x, 4, nn::Interpolation::Linear)?;
/// assert_eq!(y.to_vec::<f64>()?, [0.0, 1.0, 3.0, 4.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn resize(x: &Array, sizes: impl Into<Sizes>, mode: Interpolation) -> Result<Array> {
    call("resize", &[x], || {
        let (given, count) = (sizes.into().to_scalars()?, x.ndim().saturating_sub(2));
        ensure!((1..=3).contains(&count), Shape, "there are {count} spatial axes, not 1 to 3");
        ensure!(
            [1, count].contains(&given.len()),
            Shape,
            "there are {} sizes for {count} spatial axes",
            given.len()
        );
        let sizes: Vec<_> = given.into_iter().cycle().take(count).collect();
        let has_items = |size: &Array| Operand::from(size).integer().is_none_or(|size| size > 0);
        ensure!(
            sizes.iter().all(has_items) && !x.dims()[2..].iter().any(|own| own.is(0)),
            Shape,
            "a spatial size is less than 1"
        );

        let kernel = Kernel { absent: &[1, 2], ..Kernel::new("Resize", 18) }
            .batched()
            .ints("axes", 2..x.ndim());
        let vector = Sizes::from(&sizes[..]).to_vector()?;
        let kernel = match mode {
            Interpolation::Nearest => {
                let wanted = vector.primitive()?.ty().items()?;
                let is_exact =
                    x.dims()[2..].iter().zip(&wanted).all(|(old, new)| has_exact_scale(old, new));
                let kernel = kernel.text("coordinate_transformation_mode", "asymmetric");
                is_exact.then(|| kernel.text("nearest_mode", "floor"))
            }
            Interpolation::Linear => Some(kernel.text("mode", "linear")),
            Interpolation::Cubic => (count == 2).then(|| kernel.text("mode", "cubic")),
        };
        let operands = [floats([Some(x)])?.remove(0), vector];
        composite(kernel, &operands, |own| {
            (2..)
                .zip(&sizes)
                .try_fold(own[0].clone(), |x, (axis, size)| resampled(&x, axis, size, mode))
        })
    })
}

/// Whether the operator, which divides each position by a scale in float32, finds the right items.
fn has_exact_scale(old: &Size, new: &Size) -> bool {
    let Some((old, new)) = old.known().zip(new.known()) else {
        return new.divided(old).known().is_some_and(|scale| old * &Size::of(scale) == *new);
    };
    let scale = new as f32 / old as f32;
    new.max(old) < 1 << 24 && (0..new).all(|at| (at as f32 / scale) as usize == at * old / new)
}

fn resampled(x: &Array, axis: usize, size: &Array, mode: Interpolation) -> Result<Array> {
    let (length, positions) = (x.length(axis)?, x.range(size)?);
    let taps = match mode {
        Interpolation::Nearest => {
            return x.gather(&floor_divide(multiply(positions, length)?, size)?, axis);
        }
        Interpolation::Linear => 0..=1,
        Interpolation::Cubic => -1..=2,
    };
    let source = (Term::from(&positions).float() + 0.5) * Term::from(&length).float()
        / Term::from(size).float()
        - 0.5;
    let term = |tap: i32| {
        let place = source.floor() + f64::from(tap);
        let d = (&source - &place).abs();
        let weight = match (mode, tap) {
            (Interpolation::Linear, _) => 1.0 - d,
            (_, 0 | 1) => (&d * (SHARPNESS + 2.0) - (SHARPNESS + 3.0)) * &d * &d + 1.0,
            _ => (&d - 1.0) * (&d - 2.0) * (d - 2.0) * SHARPNESS,
        };
        let weight = weight
            .map(|own| own.cast(&x.dtype())?.with_unit_axes(&Vec::from_iter(1..x.ndim() - axis)));
        weight * place.map(|own| x.gather(&clip(&own.cast(&DType::INT64)?, 0, &length - 1)?, axis))
    };
    taps.map(term).reduce(|sum, term| sum + term).expect("there are taps").array()
}
