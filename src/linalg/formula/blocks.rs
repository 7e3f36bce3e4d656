//! Work in blocks: the steps that must follow each other touch a few rows, and the rest of the
//! matrix catches up in one product.

use super::{Axis, Term, repeat};
use crate::error::Result;
use crate::functions::floor_divide;

/// A wider block makes fewer passes over the matrix and costlier steps. It is also bounded by the
/// accuracy of [`Block::solve_unit_triangle`].
const WIDTH: usize = 16;

/// Neighbouring positions of an axis. The last block may be narrower than the others.
pub(in crate::linalg) struct Block {
    /// The bounds, as vectors of one item.
    pub(in crate::linalg) start: Term,
    pub(in crate::linalg) end: Term,
    /// Its own positions, from 0.
    pub(in crate::linalg) axis: Axis,
    greatest_width: usize,
}

impl Axis {
    /// Like [`repeat`], with a step for each block.
    pub(in crate::linalg) fn blocks<const N: usize>(
        &self,
        state: [Term; N],
        step: impl FnOnce(&Block, [Term; N]) -> Result<[Term; N]>,
    ) -> Result<[Term; N]> {
        self.each_block(|number, _| number.clone(), state, step)
    }

    /// Like [`blocks`](Self::blocks), from the last to the first.
    pub(in crate::linalg) fn blocks_backward<const N: usize>(
        &self,
        state: [Term; N],
        step: impl FnOnce(&Block, [Term; N]) -> Result<[Term; N]>,
    ) -> Result<[Term; N]> {
        self.each_block(|number, count| count - 1 - number, state, step)
    }

    fn each_block<const N: usize>(
        &self,
        place: impl FnOnce(&Term, &Term) -> Term,
        state: [Term; N],
        step: impl FnOnce(&Block, [Term; N]) -> Result<[Term; N]>,
    ) -> Result<[Term; N]> {
        if let Some(order) = self.known().filter(|order| (1..=WIDTH).contains(order)) {
            let [start, end] = [0, order as i64].map(Term::position);
            return step(&Block { start, end, axis: self.clone(), greatest_width: order }, state);
        }
        let width = WIDTH as i64;
        let count = (&self.count + (width - 1)).map(|x| floor_divide(x, width));
        repeat(&count, state, |number, state| {
            let start = place(number, &count) * width;
            let axis = self.with_count(&(&self.count - &start).minimum(width).without_last(1))?;
            step(&Block { end: &start + width, start, axis, greatest_width: WIDTH }, state)
        })
    }
}

impl Block {
    /// The slices before this block, in it and after it, along an axis that counts from the end.
    pub(in crate::linalg) fn split(&self, x: &Term, axis: isize) -> [Term; 3] {
        [
            x.between(axis, &Term::position(0), &self.start),
            x.between(axis, &self.start, &self.end),
            x.between(axis, &self.end, &Term::position(i64::MAX)),
        ]
    }

    /// A matrix with other rows in this block.
    pub(in crate::linalg) fn replace(&self, x: &Term, rows: Term) -> Term {
        let [before, _, after] = self.split(x, -2);
        Term::join(&[before, rows, after], -2).shaped_as(x)
    }

    /// The `X` of `T X = Y`, for a triangle of this block's order with ones on its diagonal and no
    /// much larger item.
    ///
    /// The inverse of `I + N` is `(I - N) (I + N²) (I + N⁴) …`, which ends since `N` is nilpotent.
    /// It may lose a bit or two for each row, and one step of refinement wins those back.
    pub(in crate::linalg) fn solve_unit_triangle<const N: usize>(
        &self,
        triangle: &Term,
        sides: [Term; N],
    ) -> [Term; N] {
        let identity = self.axis.eye(&self.axis);
        let mut power = triangle - &identity;
        let mut inverse = identity - &power;
        for _ in 1..self.greatest_width.next_power_of_two().ilog2() {
            power = power.dot(&power);
            inverse = &inverse + inverse.dot(&power);
        }
        sides.map(|y| {
            let x = inverse.dot(&y);
            &x + inverse.dot(&(y - triangle.dot(&x)))
        })
    }
}
