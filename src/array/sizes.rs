//! Sizes as arrays, so that functions treat known and symbolic ones alike.

use std::ops::Range;

use super::{Array, Kind, Operand, call};
use crate::element::ElementType::{I64, U64};
use crate::error::{Result, ensure, error};
use crate::graph::{Binary, Op, Var};
use crate::shape::{Dim, Dims, Shape};
use crate::tensor::Tensor;

/// The sizes of a new array: integers, integer arrays of rank 0, or one vector of them.
///
/// Write `[2, 3]`, `5`, `()` for rank 0, `x.dynamic_shape()`, or [`sizes!`](crate::sizes!) for a mix.
/// `x.shape()` serves where all of its sizes are numbers.
#[derive(Clone, Debug)]
pub struct Sizes(Result<Vec<Operand>>);

impl Default for Sizes {
    fn default() -> Self {
        Self(Ok(Vec::new()))
    }
}

/// Makes [`Sizes`] from a mix of integers and arrays.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N", 3], DType::FLOAT32)?;
/// let rows = x.dynamic_shape().get(0)?;
/// assert_eq!(zeros(sizes![rows, 5], DType::INT8)?.shape(), &shape!["N", 5]);
/// # Ok::<(), ox::Error>(())
/// ```
#[macro_export]
macro_rules! sizes {
    ($($size:expr),* $(,)?) => {
        $crate::Sizes::from(::std::vec::Vec::<$crate::Operand>::from([$($crate::Operand::from($size)),*]))
    };
}

impl<T: Into<Operand>> From<T> for Sizes {
    fn from(size: T) -> Self {
        vec![size].into()
    }
}

impl From<()> for Sizes {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl<T: Into<Operand>> From<Vec<T>> for Sizes {
    fn from(sizes: Vec<T>) -> Self {
        Self(Ok(sizes.into_iter().map(Into::into).collect()))
    }
}

impl<T: Into<Operand>, const N: usize> From<[T; N]> for Sizes {
    fn from(sizes: [T; N]) -> Self {
        Vec::from(sizes).into()
    }
}

impl<T: Into<Operand> + Clone> From<&[T]> for Sizes {
    fn from(sizes: &[T]) -> Self {
        sizes.to_vec().into()
    }
}

impl From<&Shape> for Sizes {
    fn from(shape: &Shape) -> Self {
        let unknown = || {
            error!(
                Lazy,
                "shape {shape} is not known while tracing; pass the array's dynamic_shape()"
            )
        };
        shape.known().map_or_else(|| Self(Err(unknown())), Self::from)
    }
}

impl From<Shape> for Sizes {
    fn from(shape: Shape) -> Self {
        Self::from(&shape)
    }
}

impl Sizes {
    fn operands(&self) -> Result<&[Operand]> {
        self.0.as_deref().map_err(Clone::clone)
    }

    /// An int64 vector of known length.
    pub(crate) fn to_vector(&self) -> Result<Array> {
        let known = self
            .operands()?
            .iter()
            .map(|size| i64::try_from(size.integer()?).ok())
            .collect::<Option<Vec<_>>>();
        if let Some(sizes) = known {
            return Ok(Array::numbers(sizes));
        }
        let piece = |size: &Operand| match size.array() {
            Some(vector) if vector.ndim() == 1 => {
                ensure!(
                    vector.size().is_some(),
                    Shape,
                    "a vector of sizes has shape {}, but ranks have to be known while tracing",
                    vector.shape()
                );
                vector.to_indices()
            }
            _ => size.to_size()?.with_unit_axes(&[0]),
        };
        Array::join(&self.operands()?.iter().map(piece).collect::<Result<Vec<_>>>()?, 0)
    }

    /// Each size as an int64 scalar. Those that are known stay so beside others that are not.
    pub(crate) fn to_scalars(&self) -> Result<Vec<Array>> {
        let scalars = |size: &Operand| match size.array() {
            Some(vector) if vector.ndim() == 1 => {
                let vector = Self::from(vector).to_vector()?;
                (0..vector.size().unwrap_or_default())
                    .map(|position| vector.get(position))
                    .collect()
            }
            _ => Ok(vec![size.to_size()?]),
        };
        Ok(self.operands()?.iter().map(scalars).collect::<Result<Vec<Vec<_>>>>()?.concat())
    }
}

impl Array {
    /// The sizes as an int64 vector, which is lazy if any is unknown while tracing. A function that
    /// is given these sizes knows their names.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N", 3], DType::FLOAT32)?;
    /// assert_eq!(ones(x.dynamic_shape(), DType::BOOL)?.shape(), &shape!["N", 3]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn dynamic_shape(&self) -> Self {
        self.sizes(0..self.ndim())
    }

    /// The number of items as an int64 scalar, which is lazy if it is unknown while tracing. Make it
    /// [`weak`](Self::weak) to divide float32 by it and keep that dtype.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([[1, 2, 3]])?.dynamic_size().item::<i64>()?, 3);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn dynamic_size(&self) -> Self {
        self.measure(Op::Size)
    }

    /// The same array, with sizes that are fixed or named. `None` leaves a size as it is.
    ///
    /// A new name, such as one for the count of a mask, reaches the outputs of a model. What cannot
    /// be proved is checked when the model computes the array: that a size is the stated number,
    /// and that axes of one name are equal. A value keeps its known sizes.
    ///
    /// Fails if the rank or a known size differs, or if a name is empty.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N"], DType::FLOAT32)?;
    /// let kept = x.get(x.greater(0.0)?)?.with_shape(shape!["kept"])?;
    /// assert_eq!(exp(&kept)?.shape(), &shape!["kept"]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn with_shape(&self, shape: impl Into<Shape>) -> Result<Self> {
        let shape = shape.into();
        call("with_shape", &[self], || {
            ensure!(!shape.contains(&Dim::from("")), Shape, "the name of a size is empty");
            self.claimed(&shape)
        })
    }

    pub(crate) fn claimed(&self, shape: &Shape) -> Result<Self> {
        let claimed = self.moved(Op::Claim(shape.clone()), &[])?;
        if self.is_lazy() {
            return Ok(claimed);
        }
        self.moved(Op::Claim(shape.iter().map(Dim::known).collect()), &[])
    }

    /// The sizes that it has in a run in which each named size is what `size` says. An unnamed size
    /// of an input, and one that depends on data, is what `size` says of `None`. Arithmetic on
    /// sizes saturates at the limits of int64.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N", 3], DType::FLOAT32)?;
    /// assert_eq!(x.get(1..)?.shape_given(|_| 10), [9, 3]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn shape_given(&self, size: impl Fn(Option<&str>) -> usize) -> Vec<usize> {
        let symbol = |name: Option<&str>| size(name).try_into().unwrap_or(i64::MAX);
        self.dims().iter().map(|own| own.at(&symbol).max(0) as usize).collect()
    }

    pub(crate) fn sizes(&self, axes: Range<usize>) -> Self {
        self.measure(Op::Shape { start: axes.start, end: axes.end })
    }

    fn measure(&self, op: Op) -> Self {
        Self::of_var(Var::record(op, &[&self.vars[0]]).expect("every array has sizes"))
    }

    /// The size of an axis, as a scalar.
    pub(crate) fn length(&self, axis: usize) -> Result<Self> {
        if self.ndim() == 1 {
            Ok(self.dynamic_size())
        } else {
            self.sizes(axis..axis + 1).without_unit_axes(&[0])
        }
    }

    /// The product of the sizes of some axes, as a scalar.
    pub(crate) fn count_along(
        &self,
        mut axes: impl Iterator<Item = usize> + Clone,
    ) -> Result<Self> {
        if let Some(count) = Dims::from_iter(axes.clone().map(|axis| &self.dims()[axis])).count() {
            return Operand::from(count).to_size();
        }
        let first = self.length(axes.next().expect("an empty product is known"))?;
        axes.try_fold(first, |count, axis| count.combine(Binary::Multiply, self.length(axis)?))
    }

    pub(crate) fn numbers(numbers: impl IntoIterator<Item = i64>) -> Self {
        Self::constant(Tensor::vector(numbers.into_iter().collect()))
    }

    /// `0..count`, for use with this array. Beside a lazy one, a long range is not stored.
    pub(crate) fn range(&self, count: &Self) -> Result<Self> {
        let is_long = Operand::from(count).integer().is_some_and(|count| count > 64);
        Self::record(
            Op::Iota,
            &[&if is_long && self.is_lazy() { count.lazy() } else { count.clone() }],
        )
    }

    /// The positions along an axis.
    pub(crate) fn positions(&self, axis: usize) -> Result<Self> {
        self.range(&self.length(axis)?)
    }

    /// Integers as int64. One that is too large stays out of every range instead of wrapping.
    pub(crate) fn to_indices(&self) -> Result<Self> {
        ensure!(
            self.dtype.is(Kind::Integral),
            DType,
            "sizes and indices are integers, not {}",
            self.dtype
        );
        if self.dtype.element() == Some(U64) {
            self.combine(Binary::Minimum, i64::MAX)?.cast_to(I64)
        } else {
            self.cast_to(I64)
        }
    }
}
