//! Functions that are written as array code, and for which ONNX has an operator too.

use super::arrays::vars;
use super::{Array, DType};
use crate::error::Result;
use crate::graph::{Body, Course, Kernel, Var, call};

/// The result of `formula`, which a model may compute by `kernel` instead. Floats of 16 bits are
/// computed as float32, and rounded once.
pub(crate) fn composite(
    kernel: impl Into<Option<Kernel>>,
    operands: &[Array],
    formula: impl FnOnce(&[Array]) -> Result<Array>,
) -> Result<Array> {
    let is_narrow = |x: &Array| x.dtype.element().is_some_and(|own| own.is_half());
    let widened = |x: &Array| if is_narrow(x) { x.cast(&DType::FLOAT32) } else { Ok(x.clone()) };
    let rounded = |operands: &[Array]| {
        let y = formula(&operands.iter().map(widened).collect::<Result<Vec<_>>>()?)?;
        if y.has_floats() { y.cast(&operands[0].dtype) } else { Ok(y) }
    };
    // Values are computed in exact math.
    let may_serve = |kernel: &Kernel| kernel.is_exact || operands.iter().any(Array::is_lazy);
    let Some(kernel) = kernel.into().filter(may_serve) else { return rounded(operands) };
    let tensors = vars(operands);
    let of_vars = |own: &[Var]| Vec::from_iter(own.iter().cloned().map(Array::of_var));
    let body = Body::trace(&tensors, |own| Ok(vars(&[rounded(&of_vars(own))?])))?;
    let course = Course::Composite(Kernel { operands: tensors.len(), ..kernel }.into());
    Ok(of_vars(&call(course, &tensors, body)?).remove(0))
}
