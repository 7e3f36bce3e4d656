//! Steps that need no sizes of their operands, which are not known for every value within a recipe.

use crate::element::ElementType::I64;
use crate::program::Wire;
use crate::shape::Dims;

impl Wire<'_> {
    /// The size of an axis, as a vector, from this very value.
    pub(super) fn read_size(self, axis: usize) -> Self {
        let node = self.node("Shape").int("start", axis as i64).int("end", axis as i64 + 1);
        node.typed(I64).shaped(Some(Dims::of_extents(&[1]))).emit()
    }

    /// The numbers from 0 up to this scalar.
    pub(super) fn positions(self) -> Self {
        self.like(0.0).node("Range").with([self, self.like(1.0)]).emit()
    }

    pub(super) fn gathered(self, indices: Self, axis: usize) -> Self {
        let dims = self.try_dims().zip(indices.try_dims());
        let dims = dims.map(|(own, picked)| own.spliced(axis..axis + 1, picked.iter().cloned()));
        self.node("Gather").with([indices]).axis(axis).shaped(dims).emit()
    }
}
