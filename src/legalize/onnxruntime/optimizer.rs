//! The last sweep: keeps the optimizer from the rewrites that change an answer.
//!
//! Each guard asks what the optimizer may find behind an operand, and not what is there now.

use rustc_hash::FxHashSet;

use super::appearance::{Appearance, Appearances};
use super::matmul::{batch, has_terms};
use super::substitutes::unfoldable;
use crate::element::ElementType::{F16, F32, F64};
use crate::program::{Attribute, Data, Facts, Program, RAW, ValueId, Wire, Wires};
use crate::shape::Size;

pub(super) fn guard(program: Program) -> Program {
    // Fed data is run without the optimizer, which merges casts all the same.
    let is_optimized = program.data == Data::Stored;
    let results = program.regions.iter().flat_map(|region| &region.results).copied();
    let results = if is_optimized { results.collect() } else { FxHashSet::default() };
    let mut guards = Guards { seen: Appearances::default(), results };
    program.sweep(|y| {
        (is_optimized || y.operator() == "Cast").then_some(())?;
        guards.seen.update(&y.builder.program());
        guards.guarded(y)
    })
}

/// The same items, behind a node that no rewrite removes or looks through. Transposes pass a Max
/// of one input, and an Identity is removed.
fn barrier(x: Wire<'_>) -> Wire<'_> {
    x.node("Expand").with([x.builder.axes(&[])]).shaped(x.try_dims()).emit()
}

struct Guards {
    seen: Appearances,
    /// The outputs of the model and of its subgraphs.
    results: FxHashSet<ValueId>,
}

impl Guards {
    fn guarded<'b>(&self, y: Wire<'b>) -> Option<Wires<'b>> {
        let inputs = y.inputs();
        let has = |position: usize, appearance| self.seen.has(inputs[position], appearance);
        let is_hazard = |position: usize| match (y.operator(), position) {
            ("MatMul" | "Gemm", 0 | 1) => self.fuses_into_product(y, position),
            ("Cast", 0) => has(0, Appearance::CAST) && !is_kept_pair(y),
            // It would become a Slice, which forgives a bad index.
            ("Gather", 1) => has(1, Appearance::RANGE),
            // The mean of any power would be taken for the variance in a norm.
            ("ReduceMean", 0) => has(0, Appearance::POW),
            // Pushing a Transpose through a Pad of some axes fails.
            ("Pad", 0) => inputs.len() == 4 && has(0, Appearance::TRANSPOSE),
            // 1.32 would swap the branches, of which the first loses the sign of a zero.
            ("Where", 0) => has(0, Appearance::NOT) && inputs[2].may_be(Facts::NEGATIVE_ZERO),
            // A fused GELU has other last bits.
            ("Add", _) => has(position, Appearance::ERF) && !y.builder.is_fast(),
            ("Mul" | "Div", _) => self.fuses_with_factor(y, position),
            (RAW, _) => has(position, Appearance::TRANSPOSE) && multiplies_matrices(y),
            _ => false,
        };
        let shielded = |position| {
            if is_hazard(position) { barrier(inputs[position]) } else { inputs[position] }
        };
        let new: Wires<'b> = (0..inputs.len()).map(shielded).collect();
        let is_shielded = new.iter().zip(&inputs).any(|(new, old)| new.id != old.id);
        match self.unremovable(y, &inputs, &new) {
            Some(kept) => Some(kept.into()),
            None => is_shielded.then(|| y.again(new).emit_all()),
        }
    }

    /// Whether a Transpose or a factor before a matrix product would fuse into it, and go wrong.
    fn fuses_into_product(&self, y: Wire<'_>, position: usize) -> bool {
        let inputs = y.inputs();
        let (x, is_plain) =
            (inputs[position], y.element() == F32 && has_terms(inputs[0], inputs[1]));
        let is_transposed = self.seen.has(x, Appearance::TRANSPOSE)
            && !self.is_harmless_transpose(y, position, is_plain);
        // Moving a factor past the sum changes last bits, and what overflows.
        let is_scaled = self.seen.has(x, Appearance::SCALING) && y.operator() == "MatMul" && {
            let is_single = |source| !self.seen.has(source, Appearance::SCALING);
            !(y.builder.is_fast()
                && is_plain
                && moderate_scaling(x).is_some_and(|(source, _)| is_single(source)))
        };
        y.element().is_float() && (is_transposed || is_scaled)
    }

    /// A fused Transpose is lost beside a vector, and crashes behind a Cast. On 1.22 it also has no
    /// float64 kernel, loses an output that it computes, and fails on some empty operands.
    fn is_harmless_transpose(&self, y: Wire<'_>, position: usize, is_plain: bool) -> bool {
        let (x, other) = (y.inputs()[position], y.inputs()[1 - position]);
        let (Some([source]), Some(Attribute::Ints(order))) =
            (x.made_by("Transpose"), x.attribute("perm"))
        else {
            return false;
        };
        if self.seen.has(source, Appearance::TRANSPOSE) || self.results.contains(&x.id) {
            return false;
        }
        let last = order.len() as i64 - 1;
        let swaps_last_two = order.iter().copied().eq((0..last - 1).chain([last, last - 1]));
        let moves_first = order[..order.len() - 2].iter().copied().eq(1..last);
        let (own, others) = (x.dims(), other.dims());
        let may_lack_batch = || batch(&own).iter().chain(batch(&others)).any(Size::may_be_zero);
        match swaps_last_two {
            true => {
                is_plain && others.len() >= 2 && (own.len() == others.len() || !may_lack_batch())
            }
            false => !moves_first,
        }
    }

    /// Whether the node before an operand of a Mul or Div would fuse with it, and go wrong.
    fn fuses_with_factor(&self, y: Wire<'_>, position: usize) -> bool {
        let (x, other) = (y.inputs()[position], y.inputs()[1 - position]);
        let is_mul = y.operator() == "Mul";
        // `(1 / x) * y` would become `y / x`, and 1.22 has no float64 kernel for `x * Sigmoid(x)`.
        let sigmoid = if y.element() == F64 { Appearance::SIGMOID } else { Appearance::empty() };
        if is_mul && self.seen.has(x, Appearance::RECIPROCAL | sigmoid) {
            return true;
        }
        let is_scaled = self.seen.is_lone_constant(other) && (is_mul || position == 0);
        if !is_scaled || !y.element().is_float() || !self.seen.has(x, Appearance::MATMUL) {
            return false;
        }
        // The factors would become one float32 of the product, and lose their rank on 1.22.
        let is_plain =
            y.element() == F32 && x.made_by("MatMul").is_some_and(|[a, b]| has_terms(a, b));
        let is_exact =
            |factor: f64| is_mul || y.builder.is_fast() || factor.abs().log2().fract() == 0.0;
        !(is_plain && moderate_scaling(y).is_some_and(|(_, factor)| is_exact(factor)))
    }

    /// A form of a node that is not removed as if it changed nothing, if it would be.
    /// `new` are its operands behind any barriers.
    fn unremovable<'b>(&self, y: Wire<'b>, old: &[Wire<'b>], new: &[Wire<'b>]) -> Option<Wire<'b>> {
        let (operator, is_float) = (y.operator(), y.element().is_float());
        let is_empty = || y.try_dims().is_some_and(|dims| dims.is_surely_empty());
        let passes_for = |position: usize, number| self.seen.passes_for(old[position], number);
        Some(match operator {
            "Expand" if is_empty() => y.again([emptied(new[0], y)?, new[1]]).emit(),
            // An Expand to size 0 is dropped once its sizes are folded.
            "Expand"
                if self.seen.has(old[1], Appearance::CONSTANT)
                    && y.try_dims().is_none_or(|dims| dims.may_be_empty())
                    && old[1].tensor().is_none() =>
            {
                y.again([new[0], unfoldable(new[1])]).emit()
            }
            // 1.22 drops arithmetic with an empty constant, or crashes on it.
            "Add" | "Sub" | "Mul" | "Div" if is_empty() => new[0].equal(new[1]).cast(y.element()),
            "Add" if is_float && (passes_for(0, 0.0) || passes_for(1, 0.0)) => {
                new[0].zip("Sum", new[1])
            }
            "Sub" if is_float && passes_for(1, 0.0) => new[0].zip("Sum", -new[1]),
            "Mul" | "Div" if y.element() == F64 && passes_for(1, 1.0) => {
                scaled(operator, new[0], new[1])
            }
            "Mul" if y.element() == F64 && passes_for(0, 1.0) => scaled(operator, new[1], new[0]),
            _ => return None,
        })
    }
}

/// Two casts are merged even if the first changes values, but a rounding that is widened stays.
fn is_kept_pair(y: Wire<'_>) -> bool {
    let rounded = y.inputs()[0];
    let source = rounded.made_by("Cast").map(|[source]| source.element());
    matches!(
        (source, rounded.element(), y.element()),
        (Some(F32), F16, F32) | (Some(F64), F32, F64)
    )
}

/// The operand and the factor of a Mul or Div by a scalar that is far from 0 and from overflow.
fn moderate_scaling(y: Wire<'_>) -> Option<(Wire<'_>, f64)> {
    let [x, factor] = y.made_by("Mul").or_else(|| y.made_by("Div"))?;
    Some((x, factor.scalar().filter(|factor| (1e-6..=1e6).contains(&factor.abs()))?))
}

fn multiplies_matrices(raw: Wire<'_>) -> bool {
    let program = raw.builder.program();
    let fragment = program.producer(raw.id).and_then(|node| node.fragment());
    fragment.is_some_and(|own| {
        own.nested_nodes().any(|node| matches!(node.op_type(), "MatMul" | "Gemm" | "Pad"))
    })
}

/// `x` cut to size 0 on the axes that are empty in `result`, since an Expand to 0 is dropped.
fn emptied<'b>(x: Wire<'b>, result: Wire<'b>) -> Option<Wire<'b>> {
    let (dims, wanted) = (x.try_dims()?, result.dims());
    let aligned = (0..dims.len()).rev().zip(wanted.iter().rev());
    let cuts = aligned.filter(|&(axis, size)| size.is(0) && !dims[axis].is(0));
    Some(x.slice(&cuts.map(|(axis, _)| (axis, 0, 0, 1)).collect::<Vec<_>>()))
}

/// A float64 Mul or Div by a factor that is 1 as a float32, which would be dropped.
fn scaled<'b>(operator: &'static str, x: Wire<'b>, factor: Wire<'b>) -> Wire<'b> {
    if factor.tensor().is_some() {
        return -x.zip(operator, -factor);
    }
    // Only the optimizer will know the factor, so neither sign of it is safe.
    let opposite_sign = factor.sign_bit().choose(1.0, x.like(-1.0));
    x.zip(operator, -factor.abs()).zip("Mul", opposite_sign)
}
