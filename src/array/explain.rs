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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::array::{Array, DType, argument};
    use crate::error::Result;
    use crate::graph::{Binary, Math, Op};
    use crate::legalize::legalize;
    use crate::lower::lower;
    use crate::passes::simplify;
    use crate::program::{Data, Program, Target};
    use crate::shape::Dim;

    fn operators(program: &Program) -> String {
        let live = program.live_values();
        let nodes = program.nodes.iter().filter(|node| node.outputs().any(|id| live[id.index()]));
        format!("\n{}\n", nodes.map(|node| node.operator).collect::<Vec<_>>().join(" → "))
    }

    #[test]
    fn the_architecture_shows_each_form_as_it_is() -> Result<()> {
        let x = argument([Dim::from("N"), 2.into()], DType::FLOAT64)?;
        let v = argument([Dim::from("N")], DType::FLOAT64)?;
        let column = |j: usize| {
            x.gather(&Array::numbers([j as i64]).get(0)?, 1)?
                .combine(Binary::Subtract, j as f64 + 0.5)?
                .with_unit_axes(&[0])
        };
        let y = Array::record(Op::MatMul, &[&Array::join(&[column(0)?, column(1)?], 0)?, &v])?;
        let function = Function::close(&[&x.vars[0], &v.vars[0]], &[&y.vars[0]]);
        let function = simplify(function, Math::Exact);
        let lowered = lower(&function, &["x", "v"], Target::default(), Data::Stored)?;
        let forms = [
            explain(&y),
            function.to_string(),
            operators(&lowered),
            operators(&legalize(lowered)?),
        ];
        let page = include_str!("../../docs/architecture.md");
        assert!(forms.iter().all(|form| page.contains(form)), "{}", forms.concat());
        Ok(())
    }
}
