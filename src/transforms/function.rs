//! Functions that a model stores once.

use std::sync::Arc;

use super::trace::{regrouped, tensors, wrapped};
use crate::array::{Array, Arrays, recording, vars};
use crate::error::{Result, ensure};
use crate::graph::{Body, Course, call};

/// `f` as a function that a model stores once, as a `FunctionProto` of this name, and calls at each
/// use. On values it is just `f`.
///
/// `f` is traced for each call. Calls that need other nodes, as for another rank or dtype, get
/// functions of their own: `block_2` and so on. Pass the weights that differ as operands.
///
/// The result fails if `f` does, or if the name is not made of ASCII letters, digits and underscores.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let block = function("block", |x: &Array| Ok(exp(x)? + x));
/// let x = argument(shape!["N"], DType::FLOAT32)?;
/// let model = build([("x", &x)], [("y", &block(&block(&x)?)?)])?;
/// assert_eq!((model.functions.len(), model.graph.unwrap().node.len()), (1, 2));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn function<X: Arrays, Y: Arrays, F: Fn(&X) -> Result<Y>>(
    name: &str,
    f: F,
) -> impl Fn(&X) -> Result<Y> + use<X, Y, F> {
    let name: Arc<str> = name.into();
    move |x| {
        let is_word = name.chars().all(|own| own.is_ascii_alphanumeric() || own == '_');
        ensure!(
            is_word && !name.is_empty(),
            Value,
            "function: the name {name:?} is not made of ASCII letters, digits and underscores"
        );
        let operands = tensors(x);
        if !operands.iter().any(Array::is_lazy) {
            return f(x);
        }
        let (operands, mut y) = (vars(&operands), None);
        let body = Body::trace(&operands, |own| {
            Ok(vars(&tensors(y.insert(f(&regrouped(x, &wrapped(own)))?))))
        })?;
        let outputs = recording("function", || call(Course::Call(name.clone()), &operands, body))?;
        Ok(regrouped(&y.expect("the function has been traced"), &wrapped(&outputs)))
    }
}
