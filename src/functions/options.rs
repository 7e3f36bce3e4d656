//! Axes and optional arguments. Each options type converts from its axes alone.

use std::ops::RangeFull;

use smallvec::SmallVec;

use crate::array::{Array, DType};
use crate::error::{Result, error};
use crate::shape::{Extents, resolve_axes, resolve_axis};

/// Axes that may count from the end: `1`, `[0, -1]`, or `..` for the standard's `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Axes(Option<SmallVec<[isize; 4]>>);

impl Axes {
    pub(crate) fn listed(&self) -> Option<&[isize]> {
        self.0.as_deref()
    }

    /// The distinct axes of an array of some rank, in the order given.
    pub(crate) fn resolve(&self, rank: usize) -> Result<Extents> {
        self.listed().map_or_else(|| Ok((0..rank).collect()), |axes| resolve_axes(axes, rank))
    }

    pub(crate) fn ascending(&self, rank: usize) -> Result<Extents> {
        let mut axes = self.resolve(rank)?;
        axes.sort_unstable();
        Ok(axes)
    }

    /// An array and one axis of it, where `..` means the array flattened.
    pub(super) fn one_of(&self, x: &Array) -> Result<(Array, usize)> {
        match self.listed() {
            None => Ok((x.flattened()?, 0)),
            Some(&[axis]) => Ok((x.clone(), resolve_axis(axis, x.ndim())?)),
            Some(axes) => Err(error!(Axis, "it takes one axis, not {axes:?}")),
        }
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}

macro_rules! axes {
    ($($integer:ty),+) => {$(
        impl From<&[$integer]> for Axes {
            fn from(axes: &[$integer]) -> Self {
                Self(Some(axes.iter().map(|&axis| (axis as i128).clamp(isize::MIN as i128, isize::MAX as i128) as isize).collect()))
            }
        }

        impl From<$integer> for Axes {
            fn from(axis: $integer) -> Self { [axis].into() }
        }

        impl<const N: usize> From<[$integer; N]> for Axes {
            fn from(axes: [$integer; N]) -> Self { axes[..].into() }
        }

        impl From<Vec<$integer>> for Axes {
            fn from(axes: Vec<$integer>) -> Self { axes[..].into() }
        }
    )+};
}

axes!(i32, isize, usize);

/// The axes of a reduction, and whether they stay with size 1.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reduce {
    pub(crate) axes: Axes,
    pub(crate) keepdims: bool,
}

impl Reduce {
    /// Reduces some axes, and drops them.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([[1, 2]])?.sum(Reduce::over(1))?.shape(), &shape![1]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn over(axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), keepdims: false }
    }

    /// Keeps the reduced axes with size 1, so that the result broadcasts against the operand.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([[1, 2]])?.max(Reduce::over(1).keepdims(true))?.shape(), &shape![1, 1]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn keepdims(self, keepdims: bool) -> Self {
        Self { keepdims, ..self }
    }

    /// Sets the dtype of a [`sum`](crate::sum) or [`prod`](crate::prod), to which the items are cast first.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let total = asarray([200_u8, 100])?.sum(Reduce::over(..).dtype(DType::UINT8))?;
    /// assert_eq!(total.item::<u8>()?, 44);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Accumulate {
        Accumulate { reduce: self, dtype: dtype.into() }
    }

    /// Sets what [`var`](crate::var) and [`std`](crate::std()) take from the count: 1 for a sample.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([1.0, 3.0])?.var(Reduce::over(..).correction(1.0))?.item::<f64>()?, 2.0);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn correction(self, correction: f64) -> Spread {
        Spread { reduce: self, correction }
    }
}

impl<T: Into<Axes>> From<T> for Reduce {
    fn from(axes: T) -> Self {
        Self::over(axes)
    }
}

/// The options of a sum or product: axes, a [`Reduce`], or the result of [`Reduce::dtype`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Accumulate {
    pub(super) reduce: Reduce,
    pub(super) dtype: Option<DType>,
}

impl<T: Into<Reduce>> From<T> for Accumulate {
    fn from(reduce: T) -> Self {
        reduce.into().dtype(None)
    }
}

/// The options of a variance: axes, a [`Reduce`], or the result of [`Reduce::correction`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Spread {
    pub(crate) reduce: Reduce,
    pub(crate) correction: f64,
}

impl<T: Into<Reduce>> From<T> for Spread {
    fn from(reduce: T) -> Self {
        reduce.into().correction(0.0)
    }
}

/// The options of a running sum or product.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Cumulative {
    pub(crate) axis: Axes,
    pub(super) dtype: Option<DType>,
    pub(super) include_initial: bool,
}

impl Cumulative {
    /// Runs along one axis; `..` suits a vector.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let totals = cumulative_sum(&asarray([[1, 2], [3, 4]])?, Cumulative::along(0))?;
    /// assert_eq!(totals.to_vec::<i64>()?, [1, 2, 4, 6]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn along(axis: impl Into<Axes>) -> Self {
        Self { axis: axis.into(), ..Self::default() }
    }

    /// Sets the dtype of the result, to which the items are cast first.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let totals = cumulative_sum(&asarray([1, 2])?, Cumulative::along(0).dtype(DType::FLOAT32))?;
    /// assert_eq!(totals.to_vec::<f32>()?, [1.0, 3.0]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// Starts the result with the 0 or 1 that precedes the first item.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let totals = cumulative_sum(&asarray([1, 2])?, Cumulative::along(0).include_initial(true))?;
    /// assert_eq!(totals.to_vec::<i64>()?, [0, 1, 3]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn include_initial(self, include_initial: bool) -> Self {
        Self { include_initial, ..self }
    }
}

impl<T: Into<Axes>> From<T> for Cumulative {
    fn from(axis: T) -> Self {
        Self::along(axis)
    }
}

/// The axis and direction of a sort.
#[derive(Clone, Debug)]
#[must_use]
pub struct Order {
    pub(super) axis: Axes,
    pub(super) descending: bool,
}

impl Order {
    /// Ascends along one axis; `..` flattens the array first.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(sort(&asarray([2, 1])?, Order::along(-1))?.to_vec::<i32>()?, [1, 2]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn along(axis: impl Into<Axes>) -> Self {
        Self { axis: axis.into(), descending: false }
    }

    /// Descends instead. Equal items still keep their order.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(sort(&asarray([1, 2])?, Order::along(0).descending(true))?.to_vec::<i32>()?, [2, 1]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn descending(self, descending: bool) -> Self {
        Self { descending, ..self }
    }
}

impl<T: Into<Axes>> From<T> for Order {
    fn from(axis: T) -> Self {
        Self::along(axis)
    }
}
