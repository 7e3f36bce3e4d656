//! Indexing and assignment, with Python's meaning.

mod band;
mod get;
mod region;
mod set;

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use super::{Array, Operand};

/// One entry of [`Indices`]. [`idx!`](crate::idx!) writes them concisely.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Index {
    /// A position, an integer array of positions, or a boolean mask over as many axes as it has.
    At(Operand),
    /// Python's `start:stop:step`. The bounds are integers or integer arrays of rank 0.
    #[expect(missing_docs, reason = "the parts of a slice")]
    Slice { start: Option<Operand>, stop: Option<Operand>, step: i64 },
    /// A new axis of size 1.
    NewAxis,
    /// All of each axis that the other entries leave.
    Ellipsis,
}

/// What goes between Python's square brackets: one [`Index`], or several from [`idx!`](crate::idx!).
#[derive(Clone, Debug, Default)]
pub struct Indices(Vec<Index>);

/// Makes [`Indices`] with Python's meaning.
///
/// `a..b;step` is `a:b:step`, negative steps included, `...` is the ellipsis and `None` a new axis.
/// Each bound is an integer or an array of rank 0, owned or borrowed.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([[0, 1, 2, 3], [4, 5, 6, 7]])?;
/// assert_eq!(x.get(idx![-1, 3..0;-2])?.to_vec::<i32>()?, [7, 5]);
/// assert_eq!(x.get(idx![None, ..., 1..])?.shape(), &shape![1, 2, 3]);
/// let n = asarray(2)?;
/// assert_eq!(x.get(idx![0, &n..&n + 1])?.to_vec::<i32>()?, [2]);
/// # Ok::<(), ox::Error>(())
/// ```
#[macro_export]
macro_rules! idx {
    // Rust's ranges have bounds of one type, so an entry's tokens are searched for the two bounds.
    (@bounds $entry:expr, [$($start:tt)+] .. $stop:expr $(; $step:expr)? $(, $($rest:tt)*)?) => {
        $crate::Operand::from($($start)+)..$crate::Operand::from($stop)
    };
    (@bounds $entry:expr, [$($start:tt)*] $(, $($rest:tt)*)?) => { $entry };
    (@bounds $entry:expr, [$($start:tt)*] $next:tt $($rest:tt)*) => {
        $crate::idx!(@bounds $entry, [$($start)* $next] $($rest)*)
    };
    // The entries that are left come twice: as tokens, and to be parsed.
    (@[$($done:expr,)*] []) => {{
        #[allow(clippy::reversed_empty_ranges)]
        let entries: ::std::vec::Vec<$crate::Index> = ::std::vec![$($done),*];
        $crate::Indices::from(entries)
    }};
    (@[$($done:expr,)*] $tokens:tt ... $(, $($rest:tt)*)?) => {
        $crate::idx!(@[$($done,)* $crate::Index::Ellipsis,] [$($($rest)*)?] $($($rest)*)?)
    };
    (@[$($done:expr,)*] $tokens:tt None $(, $($rest:tt)*)?) => {
        $crate::idx!(@[$($done,)* $crate::Index::NewAxis,] [$($($rest)*)?] $($($rest)*)?)
    };
    (@[$($done:expr,)*] [$($tokens:tt)*] $range:expr; $step:expr $(, $($rest:tt)*)?) => {
        $crate::idx!(
            @[$($done,)* $crate::Index::stepped($crate::idx!(@bounds $range, [] $($tokens)*), $step),]
            [$($($rest)*)?] $($($rest)*)?
        )
    };
    (@[$($done:expr,)*] [$($tokens:tt)*] $entry:expr $(, $($rest:tt)*)?) => {
        $crate::idx!(
            @[$($done,)* $crate::Index::from($crate::idx!(@bounds $entry, [] $($tokens)*)),]
            [$($($rest)*)?] $($($rest)*)?
        )
    };
    ($($entries:tt)*) => { $crate::idx!(@[] [$($entries)*] $($entries)*) };
}

/// A range whose bounds are those of a slice.
pub trait SliceBounds {
    fn bounds(self) -> (Option<Operand>, Option<Operand>);
}

macro_rules! ranges {
    ($($(<$bound:ident>)? $range:ident: |$own:pat_param| $start:expr, $stop:expr;)+) => {$(
        impl$(<$bound: Into<Operand>>)? SliceBounds for $range$(<$bound>)? {
            fn bounds(self) -> (Option<Operand>, Option<Operand>) {
                let $own = self;
                ($start, $stop)
            }
        }

        impl$(<$bound: Into<Operand>>)? From<$range$(<$bound>)?> for Index {
            fn from(range: $range$(<$bound>)?) -> Self { Self::stepped(range, 1) }
        }
    )+};
}

ranges! {
    <T> Range: |range| Some(range.start.into()), Some(range.end.into());
    <T> RangeFrom: |range| Some(range.start.into()), None;
    <T> RangeTo: |range| None, Some(range.end.into());
    RangeFull: |_| None, None;
}

impl Index {
    /// The slice with the bounds of `a..b`, `a..`, `..b` or `..`, and a step.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let reversed = asarray([1, 2, 3])?.get(Index::stepped(.., -1))?;
    /// assert_eq!(reversed.to_vec::<i32>()?, [3, 2, 1]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn stepped(range: impl SliceBounds, step: i64) -> Self {
        let (start, stop) = range.bounds();
        Self::Slice { start, stop, step }
    }

    /// The mask, if it is one. A missing item selects nothing.
    fn mask(&self) -> Option<Array> {
        match self {
            Self::At(operand) if operand.integer().is_none() => {
                let array = operand.alone().ok()?;
                (array.present_dtype() == super::DType::BOOL).then(|| array.truth().ok())?
            }
            _ => None,
        }
    }
}

impl<T: Into<Operand>> From<T> for Index {
    fn from(position: T) -> Self {
        Self::At(position.into())
    }
}

impl<T: Into<Index>> From<T> for Indices {
    fn from(entry: T) -> Self {
        Self(vec![entry.into()])
    }
}

impl From<Vec<Index>> for Indices {
    fn from(entries: Vec<Index>) -> Self {
        Self(entries)
    }
}
