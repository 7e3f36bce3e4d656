//! Checks of the groups of arrays that branches and loops pass.

use crate::array::{Array, DType};
use crate::error::{Result, ensure};
use crate::graph::Var;

pub(super) fn predicate(flag: &Array, role: &str) -> Result<Var> {
    ensure!(flag.dtype() == DType::BOOL, DType, "{role} has dtype {}, not bool", flag.dtype());
    ensure!(
        flag.ndim() == 0,
        Shape,
        "{role} has shape {}, not (); reduce it with `any` or `all`",
        flag.shape()
    );
    let var = flag.primitive()?;
    var.check_in_scope().map(|()| var.clone())
}

/// Checks that two groups have as many arrays, of the same dtypes and ranks.
pub(super) fn agree(a: &[Array], b: &[Array], [first, second]: [&str; 2]) -> Result<()> {
    let counts = (a.len(), b.len());
    ensure!(
        counts.0 == counts.1,
        Value,
        "the number of arrays is {} in {first} but {} in {second}",
        counts.0,
        counts.1
    );
    for (position, (a, b)) in a.iter().zip(b).enumerate() {
        ensure!(
            a.dtype() == b.dtype(),
            DType,
            "array {position} has dtype {} in {first} but {} in {second}; cast one with `astype`",
            a.dtype(),
            b.dtype()
        );
        ensure!(
            a.ndim() == b.ndim(),
            Shape,
            "array {position} has shape {} in {first} but {} in {second}; the ranks must be equal",
            a.shape(),
            b.shape()
        );
    }
    Ok(())
}
