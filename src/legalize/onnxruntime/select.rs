//! Where, which has few kernels and loses the sign of some zeros.
//!
//! It blanks each branch with zeros and keeps whichever is not zero. So it loses a `-0.0` of the
//! first branch, and one of the second if that is broadcast against the first.

use super::kernels;
use crate::element::ElementType::{Bool, I64};
use crate::program::{Facts, Hint, Wire};

pub(super) fn exact_where(y: Wire<'_>) -> Option<Wire<'_>> {
    let [condition, yes, no] = y.made_by("Where")?;
    if no.element() == Bool {
        return Some(logical(condition, yes, no));
    }
    let is_plain = y.has_hint(Hint::PlainFirstBranch);
    match condition.made_by("Not") {
        Some([test]) if is_plain && no.may_be(Facts::NEGATIVE_ZERO) => {
            Some(kernel(negated(test), yes, no))
        }
        Some([test]) if is_plain => Some(kernel(test, no, yes)),
        Some([test]) => Some(keeping_zeros(test, no, yes)),
        None if is_plain || keeps_zeros(condition, true, yes, no) => {
            (!kernels::has("Where", no.element())).then(|| kernel(condition, yes, no))
        }
        None => Some(keeping_zeros(condition, yes, no)),
    }
}

fn keeping_zeros<'b>(condition: Wire<'b>, yes: Wire<'b>, no: Wire<'b>) -> Wire<'b> {
    if keeps_zeros(condition, true, yes, no) {
        kernel(condition, yes, no)
    } else if keeps_zeros(condition, false, no, yes) {
        kernel(negated(condition), no, yes)
    } else {
        kernel(condition, no.like(1.0), no) * kernel(negated(condition), no.like(1.0), yes)
    }
}

/// Whether the kernel is right if it takes `first` where the condition has an `outcome`. A zero that
/// the condition never selects, as in `where(x > 0, x, y)`, cannot be lost.
fn keeps_zeros<'b>(condition: Wire<'b>, outcome: bool, first: Wire<'b>, second: Wire<'b>) -> bool {
    let is_safe = |branch: Wire<'b>, unselected| {
        !branch.may_be(Facts::NEGATIVE_ZERO) || condition.is_at_zero(branch, unselected)
    };
    is_safe(first, !outcome) && (first.is_within(&[condition, second]) || is_safe(second, outcome))
}

/// 1.32 would remove a Not by swapping the branches.
fn negated(condition: Wire<'_>) -> Wire<'_> {
    condition ^ 1.0
}

fn kernel<'b>(condition: Wire<'b>, yes: Wire<'b>, no: Wire<'b>) -> Wire<'b> {
    let carrier = kernels::carrier("Where", no.element()).unwrap_or(I64);
    condition.select(yes.cast(carrier), no.cast(carrier)).cast(no.element())
}

fn logical<'b>(condition: Wire<'b>, yes: Wire<'b>, no: Wire<'b>) -> Wire<'b> {
    match (yes.scalar(), no.scalar()) {
        (Some(0.0), _) => !condition & no,
        (Some(_), _) => condition | no,
        (_, Some(0.0)) => condition & yes,
        (_, Some(_)) => !condition | yes,
        _ => (condition & yes) | (!condition & no),
    }
}
