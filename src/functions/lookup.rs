//! Tables that are known while tracing, as ONNX's LabelEncoder.

use indexmap::IndexMap;

use super::{Operator, arange, asarray, concat, equal, full, take};
use crate::array::{Array, DType, Kind, common_dtype};
use crate::error::{Result, ensure, error};

impl Array {
    /// For each item, the value at the position of the last key that equals it, or else `default`.
    ///
    /// `keys` is a value, and a vector as long as `values`. `default` is a scalar of their dtype.
    /// A NaN key matches NaN.
    pub(crate) fn look_up(&self, keys: &Self, values: &Self, default: &Self) -> Result<Self> {
        let (x, keys, kept) = comparable(self, keys)?;
        let values = take(values, &kept, 0)?;
        if keys.size() == Some(0) {
            return full(self.dynamic_shape(), default, None);
        }
        let encode = |values: &Self, default: &Self| {
            let table = Operator::new("LabelEncoder")
                .domain("ai.onnx.ml")
                .version(4)
                .attribute("keys_tensor", &keys)
                .attribute("values_tensor", values)
                .attribute("default_tensor", &default.flattened()?);
            Ok(table.output(x.shape().clone(), values.dtype()).apply([&x])?.remove(0))
        };
        // The table holds values of the types that its keys have, and else their positions.
        let is_held = [DType::INT64, DType::FLOAT64, DType::UTF8].contains(&values.dtype());
        if is_held && !values.is_lazy() && !default.is_lazy() {
            return encode(&values, default);
        }
        let positions = encode(&arange(0, keys.dynamic_size(), 1, None)?, &keys.dynamic_size())?;
        take(&concat(&[values, default.flattened()?], 0)?, &positions, 0)
    }
}

/// The items and the distinct keys as int64, float64 or text, and the position of each such key.
fn comparable(x: &Array, keys: &Array) -> Result<(Array, Array, Array)> {
    ensure!(!keys.is_lazy(), Lazy, "the keys are lazy; use searchsorted on a table that is");
    // The common dtype of uint64 and a signed one would round both.
    let are_integers = x.dtype().is(Kind::Integral) && keys.dtype().is(Kind::Integral);
    let dtype = if are_integers { x.dtype() } else { common_dtype(&x.dtype(), &keys.dtype())? };
    let (x, converted) = (x.cast(&dtype)?, keys.cast(&dtype)?);
    let fits = if are_integers { equal(&converted, keys)?.to_vec()? } else { Vec::new() };

    let (x, keys) = (as_key(&x)?, as_key(&converted)?);
    let identities: Vec<String> = match keys.to_vec::<f64>() {
        // Adding zero makes the two zeros one.
        Ok(floats) => floats.into_iter().map(|float| (float + 0.0).to_string()).collect(),
        Err(_) => keys.cast(&DType::UTF8)?.to_vec()?,
    };
    let positions = identities.into_iter().zip(0_i64..);
    let last: IndexMap<_, _> =
        positions.filter(|&(_, position)| fits.get(position as usize) != Some(&false)).collect();
    let kept = asarray(last.into_values().collect::<Vec<_>>())?;
    Ok((x, take(&keys, &kept, 0)?, kept))
}

fn as_key(x: &Array) -> Result<Array> {
    match &x.fields()[..] {
        [] if x.dtype() == DType::UTF8 => Ok(x.clone()),
        [] if x.dtype().is(Kind::RealFloating) => x.cast(&DType::FLOAT64),
        [] => x.cast(&DType::INT64),
        [only] => as_key(only),
        _ => Err(error!(DType, "{} has several fields, and a key has one", x.dtype())),
    }
}
