//! The second sweep: quantized weights in the form in which the optimizer fuses them into a product.
//!
//! It fuses a DequantizeLinear into a MatMul only if the codes and scales are constants of the same
//! graph that nothing else takes. Those of an outer graph fail the load on 1.32, and crash 1.22. A
//! Transpose that moves nothing is folded into such a constant first, so the file holds no copies.

use rustc_hash::FxHashMap;

use crate::element::ElementType::{F32, I8};
use crate::program::{Attribute, Program, Wire};
use crate::tensor::Tensor;

/// Each copy costs memory once the model is loaded. Further products share the last one.
const MOST_COPIES: usize = 8;

pub(super) fn make_fusable(program: Program) -> Program {
    // Each use of quantized weights has such a node, if only a dead one.
    if program.nodes.iter().all(|node| node.operator != "DequantizeLinear") {
        return program;
    }
    let (live, mut copies) = (program.live_values(), FxHashMap::<u128, usize>::default());
    program.sweep(|y| {
        let fusable = match y.operator() {
            "DequantizeLinear" if live[y.id.index()] => {
                let stored: [_; 2] = y.made_by("DequantizeLinear")?;
                let digest = y.builder.program().constant(stored[1].id)?.digest();
                let earlier = copies.entry(digest).or_default();
                // Equal nodes would be merged, so each copy is made from the one before.
                let steps = (*earlier + usize::from(y.builder.is_in_subgraph())).min(MOST_COPIES);
                *earlier = steps + 1;
                y.again(stored.map(|x| (0..steps).fold(x, |x, _| copy(x)))).emit()
            }
            "Cast" => from_nibbles(y)?,
            _ => with_bias(y)?,
        };
        Some(fusable.into())
    })
}

fn copy(x: Wire<'_>) -> Wire<'_> {
    x.elementwise("Transpose", []).attribute("perm", Attribute::Ints(vec![0, 1])).emit()
}

/// 1.22 has no Cast from int4. It folds a DequantizeLinear only where one node lies between that and
/// a QuantizeLinear.
fn from_nibbles(y: Wire<'_>) -> Option<Wire<'_>> {
    let [codes] = y.made_by("Cast")?;
    y.builder.program().constant(codes.id).is_some_and(Tensor::has_nibbles).then_some(())?;
    let [one, zero] = [Tensor::scalar(1_f32), Tensor::scalar(0_i8)].map(|x| y.builder.literal(x));
    let floats = codes.node("DequantizeLinear").with([one]).typed(F32).emit();
    Some(copy(floats).node("QuantizeLinear").with([one, zero]).typed(I8).emit())
}

/// 1.22 makes a Gemm of a product of matrices and an Add, and fuses no weights into that.
fn with_bias(y: Wire<'_>) -> Option<Wire<'_>> {
    let is_quantized = |w: Wire<'_>| w.operator() == "DequantizeLinear";
    if let Some([x, w, bias]) = y.made_by("Gemm") {
        let product = || x.node("MatMul").with([w]).shaped(y.try_dims()).emit();
        return is_quantized(w).then(|| product().zip("Sum", bias));
    }
    let [a, b] = y.made_by("Add")?;
    let is_product = |term: Wire<'_>| {
        term.made_by("MatMul").is_some_and(|[_, w]| is_quantized(w) && term.dims().len() == 2)
    };
    (is_product(a) || is_product(b)).then(|| a.zip("Sum", b))
}
