//! What other tools build their graphs with: control flow and raw operators.

mod attribute;
mod branch;
mod groups;
mod loops;
mod operator;
#[cfg(all(test, feature = "runtime"))]
mod reuse_tests;
mod signature;

pub use attribute::Attribute;
pub use branch::cond;
pub use loops::{growing_loop, growing_scan, scan, while_loop};
pub use operator::Operator;

use crate::array::{Array, call_as, recording};
use crate::error::{ErrorKind, Result, error};
use crate::graph::{Fragment, Shared, Var, VarType};

/// Applies raw operators, and computes them if their inputs are values. The `stated` sizes of
/// their outputs are claims.
pub(crate) fn apply_fragment(
    function: &'static str,
    fragment: &Shared<Fragment>,
    inputs: &[Var],
    stated: &[VarType],
) -> Result<Vec<Array>> {
    let claimed = |(position, (output, (_, shape))): (usize, (Array, &VarType))| {
        let (name, found) = (fragment.name.escape_debug(), output.dims().shape());
        let mismatch = |_| {
            error!(Shape, "{name}: output {position} has shape {found}, not the stated {shape}")
        };
        recording(function, || output.claimed(shape)).map_err(mismatch)
    };
    apply_unclaimed(function, fragment, inputs, stated)?
        .into_iter()
        .zip(stated)
        .enumerate()
        .map(claimed)
        .collect()
}

/// Like [`apply_fragment`], but takes only types and ranks from what is `stated`.
pub(crate) fn apply_unclaimed(
    function: &'static str,
    fragment: &Shared<Fragment>,
    inputs: &[Var],
    stated: &[VarType],
) -> Result<Vec<Array>> {
    let record = |inputs: &[Var]| {
        let arrays =
            || Ok(fragment.record(inputs, stated)?.into_iter().map(Array::of_var).collect());
        call_as(function, || fragment.name.clone(), arrays)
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
