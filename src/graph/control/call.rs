//! A node that calls a body which has a name.

use std::sync::Arc;

use super::{Body, Control, Course, exported};
use crate::error::Result;
use crate::graph::{Site, Var};

/// Adds the node, for a body that was traced on parameters like `operands`.
pub(crate) fn call(name: Arc<str>, operands: &[Var], body: Body) -> Result<Vec<Var>> {
    record(name, operands, body, &Site::current())
}

pub(super) fn record(
    name: Arc<str>,
    operands: &[Var],
    body: Body,
    site: &Site,
) -> Result<Vec<Var>> {
    let inputs = [operands, &body.captures].concat();
    let results = (0..body.function.results().len()).map(|position| body.result(position).clone());
    let outputs = exported(results, &inputs);
    Control { course: Course::Call(name), bodies: vec![body.function], outputs }
        .record(&inputs, site)
}
