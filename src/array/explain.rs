//! Shows what has been recorded.

use super::{Arrays, flatten};
use crate::graph::Function;

/// The primitives that compute some arrays, one to a line, with their dtypes and sizes.
///
/// It shows them as they were recorded, with equal ones once. The arguments are the function's
/// parameters, and `?1`, `?2` are sizes without a name. The text is for people, and may change.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N", 3], DType::FLOAT32)?;
/// let text = explain(&exp(&x.get(1..)?)?);
/// assert_eq!(text.lines().nth(2), Some("  v2: float32[max(N - 1, 0), 3] = exp(v1)"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn explain(outputs: &impl Arrays) -> String {
    let arrays = flatten(outputs);
    Function::close(&[], &Vec::from_iter(arrays.iter().flat_map(|array| &array.vars))).to_string()
}
