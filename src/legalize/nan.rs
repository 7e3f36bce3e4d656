//! NaN in the elementwise operators for which ONNX says nothing of it. Some runtimes drop it.

use crate::program::{Facts, Wire};

pub(super) fn propagate(y: Wire<'_>) -> Option<Wire<'_>> {
    matches!(y.operator(), "Max" | "Min" | "Clip" | "Sign").then_some(())?;
    let doubtful: Vec<_> = y.inputs().into_iter().filter(|x| x.may_be(Facts::NAN)).collect();
    (!doubtful.is_empty()).then(|| {
        let of_numbers = y.again(y.inputs()).emit();
        doubtful.iter().fold(of_numbers, |rest, &x| x.test("IsNaN").select(x, rest))
    })
}
