//! The third sweep: runs an operator in a wider type where it has no kernel for its own.

use super::{kernels, select};
use crate::legalize::widening;
use crate::program::{Wire, Wires};

pub(super) fn widen(y: Wire<'_>) -> Option<Wires<'_>> {
    match y.operator() {
        "Where" => select::exact_where(y).map(Into::into),
        // The first sweep's own formulas use these where they are right.
        "ReduceSum" | "Sin" => None,
        _ => widening::widen(y, &kernels::has),
    }
}
