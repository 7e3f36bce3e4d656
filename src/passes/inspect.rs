//! The questions that patterns ask of a function's nodes.

use crate::graph::{Binary, Function, Id, Op, Unary};
use crate::shape::Dims;

/// A constant of at most this many items may be stored in several forms.
pub(super) const LITTLE: usize = 4096;

impl Function {
    pub(super) fn has_any(&self, is_wanted: impl Fn(&Op) -> bool) -> bool {
        self.ids().any(|id| is_wanted(&self[id].op))
    }

    pub(super) fn dims(&self, id: Id) -> &Dims {
        &self[id].ty.dims
    }

    pub(super) fn rank(&self, id: Id) -> usize {
        self.dims(id).len()
    }

    /// Whether it is the same all along the axis that is `depth` from the end, when broadcast.
    pub(super) fn is_unit_at_depth(&self, id: Id, depth: usize) -> bool {
        self.dims(id).iter().nth_back(depth - 1).is_none_or(|size| size.is(1))
    }

    /// Whether replacing its user makes it needless.
    pub(super) fn is_used_once(&self, id: Id) -> bool {
        self[id].uses <= 1
    }

    /// The number that a constant of rank 0 is.
    pub(super) fn scalar(&self, id: Id) -> Option<f64> {
        self[id].ty.tensor()?.float()
    }

    /// The integer that a constant of rank 0 is.
    pub(super) fn position(&self, id: Id) -> Option<i64> {
        self[id].ty.tensor().filter(|tensor| tensor.shape().is_empty())?.integer()?.try_into().ok()
    }

    /// Whether it is a constant whose data may be stored in another form: little, or needed once.
    pub(super) fn is_spare_constant(&self, id: Id) -> bool {
        let data = self[id].ty.tensor();
        data.is_some_and(|data| self.is_used_once(id) || data.stored().count() <= LITTLE)
    }

    pub(super) fn operand_of(&self, id: Id, op: Unary) -> Option<Id> {
        (self[id].op == Op::Unary(op)).then(|| self[id].inputs[0])
    }

    pub(super) fn operands_of(&self, id: Id, op: Binary) -> Option<[Id; 2]> {
        (self[id].op == Op::Binary(op)).then(|| [self[id].inputs[0], self[id].inputs[1]])
    }

    /// The operands of a commutative primitive in both orders, or nothing if it is another.
    pub(super) fn either_way(&self, id: Id, op: Binary) -> impl Iterator<Item = [Id; 2]> + use<> {
        self.operands_of(id, op).into_iter().flat_map(|[a, b]| [[a, b], [b, a]])
    }
}
