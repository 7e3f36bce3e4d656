//! Choosing between two values by a condition.
//!
//! The runtime's Where blanks each branch with zeros and keeps whichever is not zero. So it loses a
//! `-0.0` of the first branch, and one of the second if that is broadcast against the first.

use super::facts::Facts;
use super::wire::{Operand, Wire};
use crate::element::ElementType::Bool;

impl<'b> Wire<'b> {
    /// `if self { yes } else { no }`, exactly.
    pub(super) fn select(self, yes: impl Operand<'b>, no: Self) -> Self {
        let yes = yes.beside(no);
        match self.made_by("Not") {
            Some([negated]) => negated.select(no, yes),
            None if self.keeps_zeros(yes, no) => self.choose(yes, no),
            None if self.keeps_zeros(no, yes) => (!self).choose(no, yes),
            None => self.choose(1.0, no) * (!self).choose(1.0, yes),
        }
    }

    fn keeps_zeros(self, yes: Self, no: Self) -> bool {
        !yes.may_be(Facts::NEGATIVE_ZERO)
            && (!no.may_be(Facts::NEGATIVE_ZERO) || yes.is_within(&[self, no]))
    }

    /// Like [`select`](Self::select), for recipes in which Where can lose no sign that matters.
    pub(super) fn choose(self, yes: impl Operand<'b>, no: Self) -> Self {
        let yes = yes.beside(no);
        match self.made_by("Not") {
            _ if no.element() == Bool => match (yes.scalar(), no.scalar()) {
                (Some(0.0), _) => !self & no,
                (Some(_), _) => self | no,
                (_, Some(0.0)) => self & yes,
                (_, Some(_)) => !self | yes,
                _ => (self & yes) | (!self & no),
            },
            // 1.32 would remove the Not by swapping the branches.
            Some([negated]) if no.may_be(Facts::NEGATIVE_ZERO) => (negated ^ 1.0).choose(yes, no),
            Some([negated]) => negated.choose(no, yes),
            None => {
                let branches = [yes, no].map(|branch| branch.widened_for("Where"));
                self.elementwise("Where", branches)
                    .typed(branches[0].element())
                    .emit()
                    .cast(no.element())
            }
        }
    }
}
