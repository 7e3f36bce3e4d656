//! Einstein summation as matrix products, which take every dtype that `matmul` does.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use super::equation::{Equation, Label};
use crate::array::{Array, DType, Sizes, call, owned, promote_all};
use crate::error::{Result, ensure, error};
use crate::functions::{Reduce, matmul, multiply, sum};
use crate::shape::{Extents, Size};

/// What a symbolic size counts as when the order of the products is chosen.
const TYPICAL_SIZE: usize = 64;

/// Multiplies operands and sums over the axes that the result does not name, as NumPy's does.
///
/// The operands take their common dtype. Of three or more, the pair with the smallest product goes
/// first. Fails if the equation is malformed, or does not fit the operands' number or shapes.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([[1, 2], [3, 4]])?;
/// assert_eq!(extra::einsum("ii", &[&x])?.item::<i32>()?, 5);
/// assert_eq!(extra::einsum("ij,kj->ik", &[&x, &x])?.to_vec::<i32>()?, [5, 11, 11, 25]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn einsum(equation: &str, operands: &[impl Borrow<Array>]) -> Result<Array> {
    let operands = &owned(operands)[..];
    call("einsum", &[&operands], || {
        let ranks: Vec<_> = operands.iter().map(Array::ndim).collect();
        let Equation { operands: labels, result } = Equation::parse(equation, &ranks)?;
        let operands = promote_all(operands)?;
        let dtype = operands[0].dtype();
        let carrier = if dtype == DType::BOOL { DType::INT64 } else { dtype.clone() };
        let factor = |(array, labels): (&Array, _)| {
            Factor { array: array.cast(&carrier)?, labels }.diagonal()
        };
        let factors: Vec<_> = operands.iter().zip(labels).map(factor).collect::<Result<_>>()?;

        let sizes = sizes(&factors)?;
        let mut factors: Vec<_> = factors
            .into_iter()
            .map(|factor| factor.without_stretched(&sizes))
            .collect::<Result<_>>()?;
        while let Some((first, second)) = cheapest_pair(&factors, &result, &sizes) {
            let needed = needed_after(&factors, (first, second), &result);
            let right = factors.remove(second);
            factors[first] = factors[first].contracted(&right, &needed)?;
        }
        factors[0].summed(|label| result.contains(label))?.arranged(&result)?.cast(&dtype)
    })
}

/// The size of each label, with 1 yielding to any other.
fn sizes(factors: &[Factor]) -> Result<BTreeMap<Label, Size>> {
    let mut sizes = BTreeMap::new();
    for (label, dim) in
        factors.iter().flat_map(|factor| factor.labels.iter().zip(factor.array.dims().iter()))
    {
        let size = sizes.entry(*label).or_insert(Size::ONE);
        *size = size
            .broadcast(dim)
            .ok_or_else(|| error!(Shape, "{label} has sizes {size} and {dim}"))?;
    }
    Ok(sizes)
}

/// The labels of a pair of factors that the result or another factor has too.
fn needed_after(
    factors: &[Factor],
    (first, second): (usize, usize),
    result: &[Label],
) -> Vec<Label> {
    let others =
        || factors.iter().enumerate().filter(|(position, _)| ![first, second].contains(position));
    let mut labels = [&factors[first].labels[..], &factors[second].labels].concat();
    labels.sort_unstable();
    labels.dedup();
    labels.retain(|label| {
        result.contains(label) || others().any(|(_, other)| other.labels.contains(label))
    });
    labels
}

fn cheapest_pair(
    factors: &[Factor],
    result: &[Label],
    sizes: &BTreeMap<Label, Size>,
) -> Option<(usize, usize)> {
    let pairs = (1..factors.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.min_by_key(|&pair| {
        let size = |label| sizes[&label].known().unwrap_or(TYPICAL_SIZE);
        needed_after(factors, pair, result).into_iter().map(size).fold(1, usize::saturating_mul)
    })
}

/// An array with a label for each axis.
struct Factor {
    array: Array,
    labels: Vec<Label>,
}

impl Factor {
    fn axis(&self, label: &Label) -> Option<usize> {
        self.labels.iter().position(|own| own == label)
    }

    fn labels_that(&self, test: impl Fn(&Label) -> bool) -> Vec<Label> {
        self.labels.iter().copied().filter(test).collect()
    }

    /// Takes diagonals until no label repeats.
    fn diagonal(self) -> Result<Self> {
        let earlier = |axis: usize| {
            Some((self.axis(&self.labels[axis]).filter(|&first| first < axis)?, axis))
        };
        let Some((first, second)) = (0..self.labels.len()).find_map(earlier) else {
            return Ok(self);
        };
        let (label, shape) = (self.labels[first], self.array.shape());
        ensure!(
            shape[first].unify(&shape[second]).is_some(),
            Shape,
            "{label} repeats with sizes {} and {}",
            shape[first],
            shape[second]
        );
        let places = self.array.positions(first)?;
        let array = self
            .array
            .with_axes_at(&[first, second], &[0, 1])?
            .get(crate::idx![&places, &places])?;
        let others = (0..self.labels.len()).filter(|&axis| axis != first && axis != second);
        Self {
            array,
            labels: [first].into_iter().chain(others).map(|axis| self.labels[axis]).collect(),
        }
        .diagonal()
    }

    /// Drops the axes of size 1 that broadcast against another factor's.
    fn without_stretched(self, sizes: &BTreeMap<Label, Size>) -> Result<Self> {
        let is_stretched =
            |&axis: &usize| self.array.shape()[axis].is(1) && !sizes[&self.labels[axis]].is(1);
        let (dropped, kept): (Extents, Extents) = (0..self.labels.len()).partition(is_stretched);
        let labels = kept.into_iter().map(|axis| self.labels[axis]).collect();
        Ok(Self { array: self.array.without_unit_axes(&dropped)?, labels })
    }

    fn summed(&self, is_kept: impl Fn(&Label) -> bool) -> Result<Self> {
        let axes: Vec<_> =
            (0..self.labels.len()).filter(|&axis| !is_kept(&self.labels[axis])).collect();
        let array = if axes.is_empty() {
            self.array.clone()
        } else {
            sum(&self.array, Reduce::over(axes).dtype(self.array.dtype()))?
        };
        Ok(Self { array, labels: self.labels_that(is_kept) })
    }

    /// The array with its axes in the order of `labels`, and a unit axis for each that it lacks.
    fn arranged(&self, labels: &[Label]) -> Result<Array> {
        let lacking: Extents =
            (0..labels.len()).filter(|&axis| self.axis(&labels[axis]).is_none()).collect();
        self.array
            .transposed(labels.iter().filter_map(|label| self.axis(label)))?
            .with_unit_axes(&lacking)
    }

    /// The product with `other`, summed over all labels but the `needed` ones.
    fn contracted(&self, other: &Self, needed: &[Label]) -> Result<Self> {
        let left = self.summed(|label| needed.contains(label) || other.labels.contains(label))?;
        let right = other.summed(|label| needed.contains(label) || self.labels.contains(label))?;
        let inner = left.labels_that(|label| !needed.contains(label));
        let columns = right.labels_that(|label| !left.labels.contains(label));
        if inner.is_empty() {
            let labels = [&left.labels[..], &columns].concat();
            let leading = labels.iter().take_while(|label| !right.labels.contains(label)).count();
            let array = multiply(left.arranged(&labels)?, right.arranged(&labels[leading..])?)?;
            return Ok(Self { array, labels });
        }
        let batch =
            left.labels_that(|label| needed.contains(label) && right.labels.contains(label));
        let rows = left.labels_that(|label| !right.labels.contains(label));
        let x = left.arranged(&[&batch[..], &rows, &inner].concat())?;
        let y = right.arranged(&[&batch[..], &inner, &columns].concat())?;
        let array = stacked_product(&x, &y, batch.len(), inner.len())?;
        Ok(Self { array, labels: [batch, rows, columns].concat() })
    }
}

/// Sums over the last `inner` axes of `x`, and as many of `y` after the `batch` axes of both.
fn stacked_product(x: &Array, y: &Array, batch: usize, inner: usize) -> Result<Array> {
    let (rows, columns) = (batch..x.ndim() - inner, batch + inner..y.ndim());
    let (left, right) = (x.merged(rows.end..x.ndim())?, y.merged(batch..columns.start)?);
    // One matrix or vector on the right meets any stack on the left as it is.
    if batch == 0 && columns.len() <= 1 {
        return matmul(&left, &right);
    }
    let product = matmul(&left.merged(rows.clone())?, &right.merged(batch + 1..right.ndim())?)?;
    if rows.len() <= 1 && columns.len() <= 1 {
        let added =
            [(batch, rows), (batch + 1, columns)].into_iter().filter(|(_, own)| own.is_empty());
        return product.without_unit_axes(&added.map(|(axis, _)| axis).collect::<Extents>());
    }
    product.reshape_as(
        &Sizes::from([product.sizes(0..batch), x.sizes(rows), y.sizes(columns)]).to_vector()?,
    )
}
