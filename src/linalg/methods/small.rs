//! Elimination on matrices of a small known order, as straight code across the stack.
//!
//! The runtime is slow on short rows, so here the matrix axes come first: an item of the matrix is
//! an array over the stack, and a row is a few of those.

use super::lu::Elimination;
use crate::array::{Array, Sizes};
use crate::error::Result;
use crate::functions as ox;
use crate::linalg::formula::{Axis, Term};

/// The graph grows with the square of the order, and at this one is about as large as the loops.
const MOST_ORDER: usize = 4;

/// The order of matrices, if these methods suit them.
pub(in crate::linalg) fn order(n: &Axis) -> Option<usize> {
    n.known().filter(|order| (1..=MOST_ORDER).contains(order))
}

/// What [`lu::eliminate`](super::lu::eliminate) gives.
pub(in crate::linalg) fn eliminate(a: &Term, b: &Term, order: usize) -> Result<Elimination> {
    let stacks = if b.is_absent() { vec![a.clone()] } else { vec![a.like(b), b.like(a)] };
    let mut rows = rows(&stacks, order)?;
    let mut sign = item(&rows[0], 0).re().map(|x| ox::ones_like(x, None));
    for k in 0..order {
        for i in k + 1..order {
            // Products with 0 and 1 swap the rows several times faster than Where does.
            let [upper, lower] = [&rows[k], &rows[i]];
            let swap = item(lower, 0).size().greater(item(upper, 0).size()).float();
            let keep = 1.0 - &swap;
            [rows[k], rows[i]] = [upper * &keep + lower * &swap, lower * &keep + upper * &swap];
            sign = sign * (keep - swap);
        }
        // A row loses the columns that are eliminated, so it starts with its pivot.
        for i in k + 1..order {
            let multiplier = item(&rows[i], 0) / item(&rows[k], 0);
            rows[i] = after(&rows[i], 1) - multiplier * after(&rows[k], 1);
        }
    }
    let pivots: Vec<_> = rows.iter().map(|row| item(row, 0)).collect();
    let is_zero = pivots.iter().map(|pivot| pivot.size().equal(0.0)).reduce(|a, b| a | b);
    Ok(Elimination {
        solution: if b.is_absent() { Term::absent() } else { substitute(&rows) },
        pivots: axes_last(&stacked(&[stacked(&pivots)])).transpose(),
        sign: sign.with_matrix_axes(),
        is_regular: !is_zero.expect("there is a pivot"),
    })
}

/// The `X` of `U X = Y`, from the rows of `[U | Y]` that start at the diagonal.
fn substitute(rows: &[Term]) -> Term {
    let mut solved: Vec<Term> = Vec::new();
    for row in rows.iter().rev() {
        let known = solved.iter().zip(1..).map(|(x, j)| item(row, j) * x);
        let side = known.fold(after(row, solved.len() + 1), |side, term| side - term);
        solved.insert(0, side / item(row, 0));
    }
    axes_last(&stacked(&solved))
}

/// What [`cholesky::factor`](super::cholesky::factor) gives, with zeros below the diagonal.
pub(in crate::linalg) fn cholesky(a: &Term, order: usize) -> Result<[Term; 2]> {
    let whole = rows(std::slice::from_ref(a), order)?;
    let mut rows: Vec<_> = whole.iter().enumerate().map(|(i, row)| after(row, i)).collect();
    let zero = item(&rows[0], 0).zeros();
    let (mut items, mut witness) = (Vec::new(), zero.re());
    for k in 0..order {
        let root = item(&rows[k], 0).re().sqrt();
        let row = &rows[k] / &root;
        for (later, distance) in rows[k + 1..].iter_mut().zip(1..) {
            *later = &*later - item(&row, distance).conj() * after(&row, distance);
        }
        witness = witness + item(&row, 0).size();
        items.extend(vec![zero.clone(); k].into_iter().chain([root + &zero]));
        items.extend((1..order - k).map(|j| item(&row, j)));
    }
    let rows: Vec<_> = items.chunks(order).map(stacked).collect();
    Ok([axes_last(&stacked(&rows)), (!witness.isnan()).with_matrix_axes()])
}

/// The rows of some stacks of one shape, side by side.
///
/// They are flat while they are cut apart, or the runtime's optimizer would move the transpose
/// past all the steps that follow.
fn rows(stacks: &[Term], order: usize) -> Result<Vec<Term>> {
    let first = stacks[0].array()?;
    let [row_axis, column_axis] = [2, 1].map(|from_end| first.ndim() - from_end);
    let flat = |stack: &Term| {
        stack.map(|x| x.with_axes_at(&[row_axis, column_axis], &[0, 1])?.merged(1..x.ndim()))
    };
    let joined = Term::join(&Vec::from_iter(stacks.iter().map(flat)), -1);
    let widths = stacks.iter().map(|stack| stack.re().map(|x| x.length(column_axis)));
    let width = widths.reduce(|a, b| a + b).expect("there is a stack").array()?;
    let sizes = Sizes::from([width, first.sizes(0..row_axis)]).to_vector()?;
    Ok((0..order).map(|i| item(&joined, i).map(|row| row.reshape_as(&sizes))).collect())
}

fn axes_last(x: &Term) -> Term {
    x.map(|x| x.with_axes_at(&[0, 1], &[x.ndim() - 2, x.ndim() - 1]))
}

fn item(x: &Term, position: usize) -> Term {
    x.with(position as i64, |x, position| x.gather(position, 0))
}

fn after(x: &Term, count: usize) -> Term {
    x.map(|x| x.cut(0, Some(count as i64), None))
}

fn stacked(terms: &[Term]) -> Term {
    Term::partwise(terms, |parts: &[Array]| ox::stack(parts, 0))
}
