//! What the functions ask of their operands.

use crate::array::{Array, DType, Kind};
use crate::error::{Result, ensure};
use crate::functions::{all, logical_not};
use crate::graph::label;

pub(super) fn ensure_real(x: &Array) -> Result<()> {
    let dtype = x.dtype();
    let is_real = dtype == DType::BOOL || dtype.element().is_some_and(|own| own.is_number());
    ensure!(is_real, DType, "it takes real numbers, not {dtype}");
    Ok(())
}

/// Real numbers as floats, which are float64 unless they were floats before.
pub(crate) fn real_floats(x: &Array) -> Result<Array> {
    ensure_real(x)?;
    if x.dtype().is(Kind::RealFloating) { Ok(x.clone()) } else { x.cast(&DType::FLOAT64) }
}

/// `x`, provided that a condition holds everywhere. A lazy condition is checked when the model runs.
pub(super) fn provided(x: &Array, condition: &Array, fault: &str) -> Result<Array> {
    let holds = all(condition, ..)?;
    if holds.is_lazy() {
        // ONNX has no assertion, but an index out of range is an error, which quotes the label.
        let (only, index) = (x.with_unit_axes(&[0])?, logical_not(&holds)?.cast(&DType::INT64)?);
        let _label = label(&fault.replace(char::is_control, " "))?;
        return only.gather(&index, 0);
    }
    ensure!(holds.item::<bool>()?, Value, "{fault}");
    Ok(x.clone())
}

/// `x`, provided that it has the shape of `model` without broadcasting.
pub(super) fn shaped_like(x: &Array, model: &Array, name: &str) -> Result<Array> {
    let (own, wanted) = (x.shape(), model.shape());
    let may_agree = own.iter().zip(wanted.iter()).all(|(own, wanted)| own.unify(wanted).is_some());
    let fault = format!("the {name} have shape {own}, not {wanted}");
    ensure!(x.ndim() == model.ndim() && may_agree, Shape, "{fault}");
    let sizes = model.dynamic_shape();
    provided(x, &x.dynamic_shape().equal(&sizes)?, &fault)?.reshape_as(&sizes)
}
