//! Static shapes: a known rank, and sizes that are known, named or anonymous.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::{Result, ensure, error};

/// The sizes of an array whose shape is fully known, or a list of its axes.
pub(crate) type Extents = SmallVec<[usize; 4]>;

/// What is known about the size of one axis. Any size may be zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dim {
    /// A size known while tracing.
    Known(usize),
    /// A size known when the model runs. Axes with the same name have the same size.
    Named(Arc<str>),
    /// A size known when the model runs, with no stated relation to any other.
    Anonymous,
}

impl Dim {
    /// The size, if it is known while tracing.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(Dim::from(3).known(), Some(3));
    /// assert_eq!(Dim::from("N").known(), None);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn known(&self) -> Option<usize> {
        match self {
            Self::Known(size) => Some(*size),
            _ => None,
        }
    }

    pub(crate) fn is(&self, size: usize) -> bool {
        self.known() == Some(size)
    }

    pub(crate) fn may_be_zero(&self) -> bool {
        self.known().is_none_or(|size| size == 0)
    }

    /// Whether the two are equal in every run. Two anonymous sizes need not be.
    pub(crate) fn is_surely(&self, other: &Self) -> bool {
        self == other && *self != Self::Anonymous
    }

    /// The best description of two sizes that must be equal, or `None` if they cannot be.
    pub(crate) fn unify(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) if a != b => None,
            (Self::Anonymous, _) | (_, Self::Known(_)) => Some(other.clone()),
            _ => Some(self.clone()),
        }
    }

    /// The size that two sizes broadcast to, or `None` if they cannot.
    pub(crate) fn broadcast(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Known(1), dim) | (dim, Self::Known(1)) => Some(dim.clone()),
            (Self::Known(_), _) | (_, Self::Known(_)) => self.unify(other),
            // Either symbolic size may turn out to be 1, so neither name describes the result.
            _ => Some(if self == other { self.clone() } else { Self::Anonymous }),
        }
    }
}

impl From<usize> for Dim {
    fn from(size: usize) -> Self {
        Self::Known(size)
    }
}

impl From<&str> for Dim {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl From<Option<usize>> for Dim {
    fn from(size: Option<usize>) -> Self {
        size.map_or(Self::Anonymous, Self::Known)
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(size) => write!(f, "{size}"),
            Self::Named(name) => write!(f, "{}", name.escape_debug()),
            Self::Anonymous => f.write_str("?"),
        }
    }
}

/// The static shape of an array: a slice of [`Dim`]s that is cheap to clone.
///
/// Write one with [`shape!`](crate::shape!), or collect one from an iterator.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(Arc<[Dim]>);

/// Makes a [`Shape`] from known sizes, names, and `None` for anonymous sizes.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(shape!["N", 4, None].to_string(), "(N, 4, ?)");
/// # Ok::<(), ox::Error>(())
/// ```
#[macro_export]
macro_rules! shape {
    () => { $crate::Shape::default() };
    ($($dim:expr),+ $(,)?) => { $crate::Shape::from([$($crate::Dim::from($dim)),+]) };
}

impl Shape {
    /// The sizes, if all of them are known.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(shape![2, 3].known(), Some(vec![2, 3]));
    /// assert_eq!(shape!["N", 3].known(), None);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn known(&self) -> Option<Vec<usize>> {
        self.iter().map(Dim::known).collect()
    }

    pub(crate) fn of_extents(extents: &[usize]) -> Self {
        // The default shares one allocation among all scalars.
        if extents.is_empty() { Self::default() } else { extents.iter().copied().collect() }
    }

    /// The number of items, if the known sizes decide it.
    pub(crate) fn count(&self) -> Option<usize> {
        product(self.iter()).known()
    }

    pub(crate) fn may_be_empty(&self) -> bool {
        self.iter().any(Dim::may_be_zero)
    }

    /// This shape with another size on one axis.
    pub(crate) fn with(&self, axis: usize, dim: impl Into<Dim>) -> Self {
        let mut dims = self.to_vec();
        dims[axis] = dim.into();
        dims.into()
    }

    /// Whether broadcasting `other` against this shape gives this shape in every run.
    pub(crate) fn covers(&self, other: &[Dim]) -> bool {
        let mut pairs = self.iter().rev().zip(other.iter().rev());
        other.len() <= self.len() && pairs.all(|(own, dim)| dim.is(1) || own.is_surely(dim))
    }

    pub(crate) fn broadcast(&self, other: &Self) -> Result<Self> {
        let (long, short) = if self.len() >= other.len() { (self, other) } else { (other, self) };
        if long == short || long.covers(short) {
            return Ok(long.clone());
        }
        let (head, tail) = long.split_at(long.len() - short.len());
        let tail = tail.iter().zip(short.iter()).map(|(a, b)| a.broadcast(b));
        let dims: Option<Self> = head.iter().cloned().map(Some).chain(tail).collect();
        dims.ok_or_else(|| error!(Shape, "shapes {self} and {other} do not broadcast"))
    }

    /// Refuses known sizes whose bytes no address space holds. Zeros do not excuse the others,
    /// because the runtime multiplies sizes in any order.
    pub(crate) fn check_size(&self, item_width: usize) -> Result<()> {
        let mut sizes = self.iter().filter_map(Dim::known).filter(|&size| size > 0);
        let bytes = sizes.try_fold(item_width, usize::checked_mul);
        ensure!(
            bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok()),
            Memory,
            "the size of shape {self} overflows"
        );
        Ok(())
    }
}

/// The product of sizes. It keeps a name when all other factors are 1.
pub(crate) fn product<'a>(dims: impl IntoIterator<Item = &'a Dim>) -> Dim {
    dims.into_iter().fold(Dim::Known(1), |total, dim| match (&total, dim) {
        (Dim::Known(a), Dim::Known(b)) => Dim::Known(a.saturating_mul(*b)),
        (Dim::Known(0), _) | (_, Dim::Known(1)) => total,
        (Dim::Known(1), _) | (_, Dim::Known(0)) => dim.clone(),
        _ => Dim::Anonymous,
    })
}

/// Resolves an axis that may count from the end.
pub(crate) fn resolve_axis(axis: isize, rank: usize) -> Result<usize> {
    let resolved = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) };
    resolved
        .filter(|&resolved| resolved < rank)
        .ok_or_else(|| error!(Axis, "axis {axis} is out of range for rank {rank}"))
}

/// Resolves distinct axes, keeping their order.
pub(crate) fn resolve_axes(axes: &[isize], rank: usize) -> Result<Extents> {
    let mut resolved = Extents::new();
    for &axis in axes {
        let axis = resolve_axis(axis, rank)?;
        ensure!(!resolved.contains(&axis), Axis, "axis {axis} is repeated in {axes:?}");
        resolved.push(axis);
    }
    Ok(resolved)
}

impl Deref for Shape {
    type Target = [Dim];

    fn deref(&self) -> &[Dim] {
        &self.0
    }
}

impl<D: Into<Dim>> FromIterator<D> for Shape {
    fn from_iter<I: IntoIterator<Item = D>>(dims: I) -> Self {
        Self(dims.into_iter().map(Into::into).collect())
    }
}

impl<D: Into<Dim>, const N: usize> From<[D; N]> for Shape {
    fn from(dims: [D; N]) -> Self {
        dims.into_iter().collect()
    }
}

impl<D: Into<Dim>> From<Vec<D>> for Shape {
    fn from(dims: Vec<D>) -> Self {
        dims.into_iter().collect()
    }
}

impl From<&Shape> for Shape {
    fn from(shape: &Shape) -> Self {
        shape.clone()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dims: Vec<_> = self.iter().map(Dim::to_string).collect();
        write!(f, "({}{})", dims.join(", "), if dims.len() == 1 { "," } else { "" })
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
