//! Groups of arrays that control flow and transforms take as one.

use std::borrow::Borrow;
use std::hash::Hasher;

use super::Array;
use crate::graph::Var;

/// An array or several: what a branch returns, a loop carries or a transformed function takes.
///
/// It is implemented for [`Array`] and `()`, and for tuples, arrays and vectors of such types.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// struct Moments {
///     mean: Array,
///     spread: Array,
/// }
///
/// impl Arrays for Moments {
///     fn map_arrays(&self, map: &mut dyn FnMut(&Array) -> Array) -> Self {
///         Self { mean: map(&self.mean), spread: map(&self.spread) }
///     }
/// }
///
/// let moments = Moments { mean: asarray(1.0)?, spread: asarray(2.0)? };
/// assert!(moments.map_arrays(&mut Array::lazy).spread.is_lazy());
/// # Ok::<(), ox::Error>(())
/// ```
pub trait Arrays: Sized {
    /// The same structure with each array replaced. It visits them in the same order every time.
    #[must_use]
    fn map_arrays(&self, map: &mut dyn FnMut(&Array) -> Array) -> Self;

    /// Hashes all that it holds besides arrays, such as lengths and settings. [`jit`](crate::jit)
    /// traces again where this differs, so a type that has such parts has to implement it.
    fn hash_structure(&self, _state: &mut dyn Hasher) {}
}

impl Arrays for Array {
    fn map_arrays(&self, map: &mut dyn FnMut(&Array) -> Array) -> Self {
        map(self)
    }
}

impl Arrays for () {
    fn map_arrays(&self, _: &mut dyn FnMut(&Array) -> Array) -> Self {}
}

impl<S: Arrays> Arrays for Vec<S> {
    fn map_arrays(&self, map: &mut dyn FnMut(&Array) -> Array) -> Self {
        self.iter().map(|part| part.map_arrays(map)).collect()
    }

    fn hash_structure(&self, state: &mut dyn Hasher) {
        state.write_usize(self.len());
        self.iter().for_each(|part| part.hash_structure(state));
    }
}

impl<S: Arrays, const N: usize> Arrays for [S; N] {
    fn map_arrays(&self, map: &mut dyn FnMut(&Array) -> Array) -> Self {
        self.each_ref().map(|part| part.map_arrays(map))
    }

    fn hash_structure(&self, state: &mut dyn Hasher) {
        self.iter().for_each(|part| part.hash_structure(state));
    }
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($part:ident $position:tt)*] $next:ident $last:tt $($rest:tt)*) => {
        impl<$($part: Arrays,)* $next: Arrays> Arrays for ($($part,)* $next,) {
            fn map_arrays(&self, map: &mut dyn FnMut(&Array) -> Array) -> Self {
                ($(self.$position.map_arrays(map),)* self.$last.map_arrays(map),)
            }

            fn hash_structure(&self, state: &mut dyn Hasher) {
                $(self.$position.hash_structure(state);)*
                self.$last.hash_structure(state);
            }
        }
        tuples!([$($part $position)* $next $last] $($rest)*);
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);

/// The arrays of a group, in its order.
pub(crate) fn flatten(group: &impl Arrays) -> Vec<Array> {
    let mut arrays = Vec::new();
    let _ = group.map_arrays(&mut |array| {
        arrays.push(array.clone());
        array.clone()
    });
    arrays
}

/// A group like `template` that holds the next of `arrays`.
pub(crate) fn refill<S: Arrays>(template: &S, arrays: &mut impl Iterator<Item = Array>) -> S {
    template.map_arrays(&mut |_| arrays.next().expect("a group visits the same arrays every time"))
}

/// Handles of arrays that may be borrowed.
pub(crate) fn owned(arrays: &[impl Borrow<Array>]) -> Vec<Array> {
    arrays.iter().map(|array| array.borrow().clone()).collect()
}

/// The tensors of some arrays, in their order.
pub(crate) fn vars(arrays: &[Array]) -> Vec<Var> {
    arrays.iter().flat_map(Array::vars).cloned().collect()
}

/// Arrays of the dtypes of `like`, made of `vars`.
pub(crate) fn arrays(like: &[Array], vars: &[Var]) -> Vec<Array> {
    let mut vars = vars.iter().cloned();
    let mut next = |_: &Var| vars.next().expect("there is an output for each field");
    like.iter().map(|array| array.map_vars(&mut next)).collect()
}

impl Array {
    /// The tensor of each primitive field.
    pub(crate) fn vars(&self) -> &[Var] {
        &self.vars
    }

    /// An array of this one's dtype with other tensors, each made from the one that it replaces.
    pub(crate) fn map_vars(&self, map: impl FnMut(&Var) -> Var) -> Self {
        Self { dtype: self.dtype(), vars: self.vars.iter().map(map).collect() }
    }
}
