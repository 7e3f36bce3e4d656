//! The sizes of a tensor's axes, as the algebra has them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use smallvec::SmallVec;

use super::{Dim, Extents, Shape, Size, tuple};
use crate::error::{Result, ensure, error};

/// A slice of [`Size`]s that is cheap to clone. Users see it as a [`Shape`].
#[derive(Clone)]
pub(crate) struct Dims(Arc<Described>);

struct Described {
    sizes: SmallVec<[Size; 3]>,
    shape: OnceLock<Shape>,
    sampled: OnceLock<Box<Shape>>,
}

impl Dims {
    pub(crate) fn of_extents(extents: &[usize]) -> Self {
        if extents.is_empty() {
            return Self::default();
        }
        extents.iter().map(|&size| Size::of(size)).collect()
    }

    /// The sizes that a shape describes, where an anonymous one is unknown.
    pub(crate) fn of_shape(shape: &[Dim]) -> Self {
        let size = |dim: &Dim| match dim {
            Dim::Known(size) => Size::of(*size),
            Dim::Named(name) => Size::named(name.clone()),
            Dim::Anonymous => Size::Unknown,
        };
        shape.iter().map(size).collect()
    }

    /// What users see, in which all but numbers and plain names are anonymous.
    pub(crate) fn shape(&self) -> &Shape {
        let dim = |size: &Size| match size.name() {
            Some(name) => Dim::Named(name.clone()),
            None => size.known().into(),
        };
        self.0.shape.get_or_init(|| self.iter().map(dim).collect())
    }

    /// Keeps the shape that users see in place of that, while its symbols stand for numbers.
    pub(crate) fn sampled_shape(&self, shape: Shape) -> &Shape {
        self.0.sampled.get_or_init(|| shape.into())
    }

    pub(crate) fn known(&self) -> Option<Extents> {
        let mut extents = Extents::new();
        for size in self.iter() {
            extents.push(size.known()?);
        }
        Some(extents)
    }

    /// The number of items.
    pub(crate) fn total(&self) -> Size {
        Size::product(self.iter())
    }

    /// The number of items, if the known sizes decide it.
    pub(crate) fn count(&self) -> Option<usize> {
        if self.is_surely_empty() {
            return Some(0);
        }
        self.iter().try_fold(1, |count: usize, size| Some(count.saturating_mul(size.known()?)))
    }

    pub(crate) fn is_surely_empty(&self) -> bool {
        self.iter().any(|size| matches!(size, Size::Number(0)))
    }

    pub(crate) fn may_be_empty(&self) -> bool {
        self.iter().any(Size::may_be_zero)
    }

    /// These sizes with another on one axis.
    pub(crate) fn with(&self, axis: usize, size: impl Into<Size>) -> Self {
        self.spliced(axis..axis + 1, [size.into()])
    }

    /// These sizes with any number of others in place of some axes.
    pub(crate) fn spliced(
        &self,
        axes: std::ops::Range<usize>,
        sizes: impl IntoIterator<Item = Size>,
    ) -> Self {
        let (before, after) = (&self[..axes.start], &self[axes.end..]);
        before.iter().cloned().chain(sizes).chain(after.iter().cloned()).collect()
    }

    /// These sizes with 1 at ascending positions of the result.
    pub(crate) fn with_unit_axes(&self, axes: &[usize]) -> Self {
        let mut sizes = self.0.sizes.clone();
        axes.iter().for_each(|&axis| sizes.insert(axis, Size::ONE));
        sizes.into_iter().collect()
    }

    /// These sizes where `other` has the same, and unknown ones elsewhere.
    pub(crate) fn shared_with(&self, other: &Self) -> Self {
        let size = |(own, other)| if own == other { own } else { &Size::Unknown };
        self.iter().zip(other.iter()).map(size).collect()
    }

    /// These sizes with a symbol for each that is unknown, which `symbol` makes from its axis.
    pub(crate) fn resolved(self, mut symbol: impl FnMut(usize) -> Size) -> Self {
        if !self.contains(&Size::Unknown) {
            return self;
        }
        let size = |(axis, size): (usize, &Size)| match size {
            Size::Unknown => symbol(axis),
            _ => size.clone(),
        };
        self.iter().enumerate().map(size).collect()
    }

    /// Whether broadcasting `other` against these sizes gives them in every run, and cannot fail.
    pub(crate) fn covers(&self, other: &[Size]) -> bool {
        let mut pairs = self.iter().rev().zip(other.iter().rev());
        other.len() <= self.len() && pairs.all(|(own, size)| own.covers(size))
    }

    pub(crate) fn broadcast(&self, other: &Self) -> Result<Self> {
        let (long, short) = if self.len() >= other.len() { (self, other) } else { (other, self) };
        if short.is_empty() || long == short || long.covers(short) {
            return Ok(long.clone());
        }
        let (head, tail) = long.split_at(long.len() - short.len());
        let tail = tail.iter().zip(short.iter()).map(|(a, b)| a.broadcast(b));
        let dims: Option<Self> = head.iter().cloned().map(Some).chain(tail).collect();
        dims.ok_or_else(|| error!(Shape, "shapes {self} and {other} do not broadcast"))
    }

    /// Refuses known sizes whose bytes no address space holds. Zeros do not excuse the others,
    /// because sizes may be multiplied in any order.
    pub(crate) fn check_size(&self, item_width: usize) -> Result<()> {
        let mut sizes = self.iter().filter_map(Size::known).filter(|&size| size > 0);
        let bytes = sizes.try_fold(item_width, usize::checked_mul);
        ensure!(
            bytes.is_some_and(|bytes| bytes < isize::MAX as usize),
            Memory,
            "the size of shape {self} overflows"
        );
        Ok(())
    }
}

impl Size {
    pub(crate) fn of(size: usize) -> Self {
        Self::Number(size.try_into().unwrap_or(i64::MAX))
    }
}

/// Rank 0. All scalars share one allocation.
impl Default for Dims {
    fn default() -> Self {
        static SCALAR: LazyLock<Dims> = LazyLock::new(|| std::iter::empty::<Size>().collect());
        SCALAR.clone()
    }
}

impl Deref for Dims {
    type Target = [Size];

    fn deref(&self) -> &[Size] {
        &self.0.sizes
    }
}

impl<S: Into<Size>> FromIterator<S> for Dims {
    fn from_iter<I: IntoIterator<Item = S>>(sizes: I) -> Self {
        let sizes = sizes.into_iter().map(Into::into).collect();
        Self(Arc::new(Described { sizes, shape: OnceLock::new(), sampled: OnceLock::new() }))
    }
}

impl<const N: usize> From<[Size; N]> for Dims {
    fn from(sizes: [Size; N]) -> Self {
        sizes.into_iter().collect()
    }
}

impl PartialEq for Dims {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self[..] == other[..]
    }
}

impl Eq for Dims {}

impl Hash for Dims {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self[..].hash(state);
    }
}

impl fmt::Display for Dims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&tuple(self.iter()))
    }
}
