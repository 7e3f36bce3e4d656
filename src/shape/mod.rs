//! Static shapes. The library computes with [`Size`] and [`Dims`], which are expressions; [`Dim`]
//! and [`Shape`] are what users state and see of those.

mod dims;
mod formula;
mod size;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use self::dims::Dims;
pub(crate) use self::formula::{Formulas, tuple};
pub(crate) use self::size::{Size, Step, unique};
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
    /// A size known when the model runs that has no name. Two of them need not be equal.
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

    /// The best description of two sizes that must be equal, or `None` if they cannot be.
    pub(crate) fn unify(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) if a != b => None,
            (Self::Anonymous, _) | (_, Self::Known(_)) => Some(other.clone()),
            _ => Some(self.clone()),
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
        extents.iter().copied().collect()
    }

    /// The number of items, if the known sizes decide it.
    pub(crate) fn count(&self) -> Option<usize> {
        Dims::of_shape(self).count()
    }

    pub(crate) fn broadcast(&self, other: &Self) -> Result<Self> {
        Ok(Dims::of_shape(self).broadcast(&Dims::of_shape(other))?.shape().clone())
    }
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
        f.write_str(&tuple(self.iter()))
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
