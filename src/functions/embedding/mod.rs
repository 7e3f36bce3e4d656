//! What other tools build their graphs with: control flow and raw operators.

mod attribute;
mod control;
mod operator;
#[cfg(all(test, feature = "runtime"))]
mod reuse_tests;

pub use attribute::Attribute;
pub use control::{cond, scan, while_loop};
pub use operator::Operator;

use crate::array::{Array, call};
use crate::error::{ErrorKind, Result};
use crate::graph::{Fragment, Shared, Var, VarType};

/// Applies raw operators, and computes them if their inputs are values.
pub(crate) fn apply_fragment(
    fragment: &Shared<Fragment>,
    inputs: &[Var],
    outputs: &[VarType],
) -> Result<Vec<Array>> {
    let record = |inputs: &[Var]| {
        call(&fragment.name, &[], || {
            Ok(fragment.record(inputs, outputs.to_vec())?.into_iter().map(Array::of_var).collect())
        })
    };
    record(inputs).or_else(|error| {
        if error.kind() != ErrorKind::Runtime || inputs.is_empty() {
            return Err(error);
        }
        // Within a body, which may never run, a failure has to wait until it does.
        match inputs.iter().map(Var::deferred).collect::<Option<Vec<_>>>() {
            Some(deferred) => record(&deferred),
            None if fragment.imports.has_custom_domain() => Err(crate::Error::new(
                error.kind(),
                format!("{error}; to keep a custom operator in the graph, make an input lazy"),
            )),
            None => Err(error),
        }
    })
}
