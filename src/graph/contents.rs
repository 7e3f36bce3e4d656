//! Follows sizes through the short int64 tensors that hold them, so that a size which is read from
//! one array, computed with and given to another stays an expression.

use super::{Binary, Contents, Op, Reduction, Type, Unary};
use crate::element::ElementType;
use crate::shape::Size;

/// The longest vector that is followed.
pub(super) const MOST_ITEMS: usize = 64;

/// The items of a primitive's result, if anything is known of them.
pub(super) fn sizes(op: &Op, inputs: &[&Type], result: &Type) -> Option<Vec<Size>> {
    let count = short_length(result)?;
    let has_sizes = inputs.iter().any(|input| matches!(input.contents, Contents::Sizes(_)));
    let x = || items(inputs[0]);
    let sizes = match op {
        Op::Shape { start, end } => inputs[0].dims[*start..*end].to_vec(),
        Op::Size => vec![inputs[0].dims.total()],
        Op::Concat { .. } => {
            inputs.iter().map(|input| items(input)).collect::<Option<Vec<_>>>()?.concat()
        }
        _ if !has_sizes => return None,
        Op::Reshape | Op::Squeeze(_) | Op::Unsqueeze(_) => x()?,
        Op::Slice(slices) => {
            let (items, step) = (x()?, slices[0].step);
            let first = slices[0].resolve(items.len()).0 as i64;
            (0..count as i64).map(|i| items[(first + i * step) as usize].clone()).collect()
        }
        Op::Take { .. } => {
            let (items, indices) = (x()?, inputs[1].tensor()?.dense().ok()?);
            let item = |index: &i64| items[index.rem_euclid(items.len() as i64) as usize].clone();
            indices.items().iter().map(item).collect()
        }
        Op::Unary(Unary::Negative) => {
            x()?.iter().map(|x| combine(x, &(-1).into(), times)).collect()
        }
        Op::Unary(Unary::Not) => x()?.iter().map(|x| combine(&(-1).into(), x, minus)).collect(),
        Op::Binary(op) => {
            let (operation, left, right) = (arithmetic(*op)?, x()?, items(inputs[1])?);
            let pairs = left.iter().cycle().zip(right.iter().cycle());
            pairs.take(count).map(|(a, b)| combine(a, b, operation)).collect()
        }
        Op::Reduce { kind: Reduction::Prod, axes, .. } if !axes.is_empty() => {
            vec![x()?.iter().fold(Size::ONE, |product, size| combine(&product, size, times))]
        }
        _ => return None,
    };
    sizes.iter().any(|size| *size != Size::Unknown).then_some(sizes)
}

fn short_length(of: &Type) -> Option<usize> {
    let is_vector = of.element == ElementType::I64 && of.dims.len() <= 1;
    is_vector.then(|| of.dims.count())?.filter(|&count| count <= MOST_ITEMS)
}

fn items(of: &Type) -> Option<Vec<Size>> {
    short_length(of).and_then(|_| of.items().ok())
}

type Operation = fn(&Size, &Size) -> Size;

fn arithmetic(op: Binary) -> Option<Operation> {
    Some(match op {
        Binary::Add => |a, b| a + b,
        Binary::Subtract => minus,
        Binary::Multiply => times,
        Binary::FloorDivide => quotient,
        Binary::Remainder => remainder,
        Binary::Maximum => Size::greater,
        Binary::Minimum => Size::lesser,
        _ => return None,
    })
}

fn minus(a: &Size, b: &Size) -> Size {
    a - b
}

fn times(a: &Size, b: &Size) -> Size {
    a * b
}

fn quotient(a: &Size, b: &Size) -> Size {
    b.number().filter(|&divisor| divisor > 0).map_or(Size::Unknown, |b| a.floor_divided(b))
}

fn remainder(a: &Size, b: &Size) -> Size {
    match quotient(a, b) {
        Size::Unknown => Size::Unknown,
        whole => a - whole * b,
    }
}

/// The algebra saturates where a run wraps, so nothing is said of numbers near the limits.
fn combine(a: &Size, b: &Size, operation: Operation) -> Size {
    let result = operation(a, b);
    let is_huge = |size: &Size| size.number().is_some_and(|n| n.unsigned_abs() >= 1 << 62);
    if [a, b, &result].into_iter().any(is_huge) { Size::Unknown } else { result }
}
