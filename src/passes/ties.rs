//! Stores tied weights once.
//!
//! Tracing computes the transpose of a constant, and each body has constants of its own. So this
//! finds ties by their data, in all bodies at once, and holds them: no later pass computes a second
//! form of a held constant. Quantized weights are held too, since such a form would be floats.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inspect::LITTLE;
use crate::graph::{Contents, Function, Id, Op, Type};
use crate::shape::Extents;
use crate::tensor::Tensor;

/// By the digest of each tied constant, the transpose that is stored in its place, if any.
type Ties = FxHashMap<u128, Option<Tensor>>;

pub(super) fn hold(function: Function) -> Function {
    let ties = find(&function);
    if ties.is_empty() { function } else { rewrite(function, &ties) }
}

fn find(function: &Function) -> Ties {
    let (mut ties, mut seen) = (Ties::default(), FxHashSet::default());
    // The latest of each shape and diagonal. A transpose has the same diagonal.
    let mut candidates = FxHashMap::<(Extents, u128), &Tensor>::default();
    for node in function.nested_nodes() {
        let Op::Constant(tensor) = &node.op else { continue };
        let is_large = tensor.stored().count() > LITTLE;
        if tensor.quantized().is_some() || (is_large && !seen.insert(tensor.digest())) {
            ties.entry(tensor.digest()).or_default();
        } else if let Some(diagonal) = is_large.then(|| diagonal(tensor)).flatten() {
            let order = swapped(tensor);
            let shape = order.iter().map(|&axis| tensor.shape()[axis]).collect();
            let is_tied =
                |other: &&&Tensor| other.transpose(&order).is_ok_and(|own| own == *tensor);
            if let Some(&other) = candidates.get(&(shape, diagonal)).filter(is_tied) {
                ties.extend([(other.digest(), None), (tensor.digest(), Some(other.clone()))]);
            } else {
                candidates.insert((tensor.shape().into(), diagonal), tensor);
            }
        }
    }
    ties
}

/// A hash of the diagonal of the first matrix in a stack of numbers.
fn diagonal(tensor: &Tensor) -> Option<u128> {
    let &[rows, columns] = tensor.shape().last_chunk().filter(|_| !tensor.is_compact())?;
    let items = tensor.memory()?.chunks(tensor.element().width()).step_by(columns + 1);
    Some(Tensor::vector(items.take(rows.min(columns)).flatten().copied().collect()).digest())
}

/// The axes with the last two swapped.
fn swapped(tensor: &Tensor) -> Extents {
    let last = tensor.shape().len() - 1;
    (0..last - 1).chain([last, last - 1]).collect()
}

fn rewrite(function: Function, ties: &Ties) -> Function {
    let function = super::with_bodies(function, |body| rewrite(body, ties));
    function.rewrite(|f, id, _| {
        let Op::Constant(tensor) = f[id].op.clone() else { return None };
        match ties.get(&tensor.digest())? {
            None => Some(held(f, tensor)),
            Some(transpose) => {
                let stored = held(f, transpose.clone());
                f.apply(Op::Transpose(swapped(&tensor)), &[stored])
            }
        }
    })
}

fn held(f: &mut Function, tensor: Tensor) -> Id {
    let ty = Type { contents: Contents::Held(tensor.clone()), ..Type::of_tensor(tensor.clone()) };
    f.add_typed(Op::Held(tensor), &[], ty)
}
