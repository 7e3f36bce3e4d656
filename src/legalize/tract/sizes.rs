//! The last sweep: tells tract each shape in a form that it can follow.
//!
//! tract has two kinds of int64. Shape, Size and Cast give *formulas* in the inputs' symbols, which
//! few kernels take and which hold numbers of 32 bits. Reshape and Expand take nothing else. So every
//! int64 of the program becomes a plain number, and those operators get formulas that are written
//! anew from the result's sizes. A size that has none becomes a symbol: the length of a Range.
//!
//! Some operators need their operands' formulas to be the same, and not only their values. Where
//! that is in doubt, a Gather of every position gives an operand the other's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::movement::{item, numbers};
use super::veil::{depending_on, veiled};
use super::{regions, unsupported};
use crate::element::ElementType::I64;
use crate::error::Result;
use crate::graph::{ShapeRule, StandardOperator};
use crate::program::{Builder, Hint, Node, Over, Program, ValueId, Wire, Wires};
use crate::shape::{Dims, Size, Step};

/// tract refuses an anonymous size, and reads a name that is no identifier as a formula.
pub(crate) fn input_size_names(program: &Program) -> FxHashMap<Size, String> {
    let is_identifier = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|own| own.is_ascii_alphanumeric() || own == '_')
    };
    let mut names = FxHashMap::default();
    let inputs = program.main().parameters.iter().flat_map(|&id| &program[id].dims);
    for size in inputs.flat_map(|dims| dims.iter()).filter(|size| size.known().is_none()) {
        let own = size.name().filter(|name| is_identifier(name));
        let name = own.map_or_else(|| format!("_{}", names.len()), ToString::to_string);
        names.entry(size.clone()).or_insert(name);
    }
    names
}

pub(super) fn settle(program: Program) -> Result<Program> {
    let (given, live) = (input_size_names(&program), program.live_values());
    let mut sizes = Sizes { given, astray: FxHashSet::default() };
    let mut refusal = None;
    let program = program.sweep(|y| {
        let own: Wires<'_> = {
            let program = y.builder.program();
            let node =
                program.producer(y.id).filter(|node| node.outputs().any(|id| live[id.index()]))?;
            if !sizes.can_enter(&program, node) {
                let lack = "branch or scan whose sizes depend on data, or differ between its parts";
                refusal.get_or_insert_with(|| unsupported::refusal(node, lack));
            }
            node.outputs().map(|id| y.builder.wire(id)).collect()
        };
        let rewritten = sizes.rewritten(y);
        if sizes.goes_astray(y) {
            sizes.astray.extend(rewritten.as_ref().unwrap_or(&own).iter().map(|output| output.id));
        }
        rewritten
    });
    refusal.map_or(Ok(program), Err)
}

struct Sizes {
    /// The symbols of the inputs.
    given: FxHashMap<Size, String>,
    /// The values whose formulas may not be those that [`Sizes::formula`] writes for their sizes.
    astray: FxHashSet<ValueId>,
}

impl Sizes {
    /// Whether a size has a formula in the inputs' symbols.
    fn is_settled(&self, size: &Size) -> bool {
        let is_leaf = |leaf: &Size| match leaf.number() {
            Some(number) => i32::try_from(number).is_ok(),
            None => self.given.contains_key(leaf),
        };
        size.evaluate(&is_leaf, &|step, a, b| a && b && !matches!(step, Step::Broadcast))
    }

    fn are_settled(&self, x: Wire<'_>) -> bool {
        x.try_dims().is_some_and(|dims| dims.iter().all(|size| self.is_settled(size)))
    }

    fn is_astray(&self, x: Wire<'_>) -> bool {
        self.astray.contains(&x.id)
    }

    fn goes_astray(&self, y: Wire<'_>) -> bool {
        let (operator, inputs) = (y.operator(), y.inputs());
        let follows_astray = inputs.iter().any(|&x| self.is_astray(x));
        let Some(dims) = y.try_dims() else {
            return follows_astray
                || matches!(operator, "Range" | "Reshape" | "Expand" | "TopK" | "NonZero");
        };
        let operands = || inputs.iter().filter_map(|x| x.try_dims());
        let is_stretched = |own: Dims| {
            own.iter().rev().zip(dims.iter().rev()).any(|(own, size)| own != size && !own.is(1))
        };
        let is_new = |size: &Size| {
            size.known().is_none() && !operands().any(|own| own.iter().any(|own| own == size))
        };
        let broadcasts = StandardOperator::find("", operator)
            .is_some_and(|own| matches!(own.shape, ShapeRule::Broadcast));
        match operator {
            _ if dims.is_empty() => false,
            "Shape" => false,
            _ if !self.are_settled(y) => true,
            "Range" | "Reshape" => false,
            "Expand" => self.is_astray(inputs[0]) || inputs[0].try_dims().is_some_and(is_stretched),
            "Concat" | "Pad" | "TopK" => follows_astray,
            _ if broadcasts => follows_astray || operands().any(is_stretched),
            _ => follows_astray || (operands().count() == inputs.len() && dims.iter().any(is_new)),
        }
    }

    /// Whether tract can tell the sizes within the bodies of a node, if it has any.
    fn can_enter(&self, program: &Program, node: &Node) -> bool {
        let results = || node.bodies().flat_map(|body| &program[body].results);
        match node.operator {
            "If" => {
                regions::are_alike(program, node) && results().all(|id| !self.astray.contains(id))
            }
            "Scan" => node.inputs.iter().all(|id| !self.astray.contains(id)),
            _ => true,
        }
    }

    /// The size of an axis as a scalar formula, if it is settled.
    fn formula<'b>(&self, y: Wire<'b>, axis: usize) -> Option<Wire<'b>> {
        let size = Some(y.try_dims()?[axis].clone()).filter(|size| self.is_settled(size))?;
        let read = |leaf: &Size| match leaf.number() {
            Some(number) => Some(y.builder.numbers([number]).only_size()),
            None => y.builder.source_of(leaf).map(|(input, axis)| own_formula(input, axis)),
        };
        size.evaluate(&read, &|step, a, b| {
            let (a, b) = a.zip(b)?;
            match step {
                Step::Add => Some(a + b),
                Step::Multiply => Some(a * b),
                Step::Divide => Some(a / b),
                Step::Maximum => Some(a.maximum(b)),
                Step::Broadcast => None,
            }
        })
    }

    /// The value of a formula in the sizes of `x`. A symbol gets its value from the node that brought
    /// it, which tract drops if only its shape is needed.
    fn measured<'b>(&self, x: Wire<'b>, formula: Wire<'b>) -> Wire<'b> {
        if self.is_astray(x) { depending_on(x, as_int64(formula)) } else { as_number(formula) }
    }

    fn rewritten<'b>(&self, y: Wire<'b>) -> Option<Wires<'b>> {
        let mut inputs = y.inputs();
        let x = *inputs.first()?;
        let rank = || y.inputs().iter().chain([&y]).find_map(|x| Some(x.try_dims()?.len()));
        let output = match y.operator() {
            // Its optimizer may break the graph as it merges nodes, so equal sizes are one node here.
            "Shape" if self.are_settled(x) && !self.is_astray(x) => {
                let start = y.attribute("start").map_or(0, |_| y.int("start") as usize);
                let axes =
                    start..y.attribute("end").map_or(x.dims().len(), |_| y.int("end") as usize);
                let formulas: Option<Vec<_>> = axes.map(|axis| self.formula(x, axis)).collect();
                veiled(as_int64(
                    formulas.map_or_else(|| y.again(inputs).emit(), |own| vector(y.builder, own)),
                ))
            }
            "Shape" | "Size" => self.measured(x, y.again(inputs).emit()),
            "Cast" if y.element() == I64 => as_int64(x),
            "Range" if x.scalar() == Some(0.0) && inputs[2].scalar() == Some(1.0) => {
                positions(self.formula(y, 0).unwrap_or(inputs[1]))
            }
            "Range" => veiled(y.again(inputs).emit()),
            "TopK" => {
                let count = self.formula(y, y.int("axis") as usize)?;
                return Some(y.again([x, vector(y.builder, [count])]).emit_all());
            }
            "Reshape" => self.reshape(y, x, inputs[1])?,
            "Expand" => self.expand(y, x, inputs[1])?,
            "Squeeze" => {
                let axes = numbers(inputs[1])?.into_iter().map(|axis| axis as usize);
                let is_in_doubt = |&axis: &usize| {
                    self.is_astray(x) || x.try_dims().is_some_and(|dims| !dims[axis].is(1))
                };
                let one = y.builder.numbers([1]).only_size();
                let fitted = axes.filter(is_in_doubt).fold(x, |x, axis| resized(x, axis, one));
                y.again([fitted, inputs[1]]).emit()
            }
            "Concat" => {
                let others = (0..rank()?).filter(|&axis| axis as i64 != y.int("axis"));
                let axes: Vec<_> = others.map(|axis| (axis, axis)).collect();
                let is_like_result = |x: &Wire<'b>| {
                    let dims = x.try_dims().zip(y.try_dims());
                    let agrees =
                        |(own, its): (Dims, Dims)| axes.iter().all(|&(at, _)| own[at] == its[at]);
                    !self.is_astray(*x) && dims.is_some_and(agrees)
                };
                let model = inputs.iter().copied().find(is_like_result).unwrap_or(x);
                let parts: Wires<'b> =
                    inputs.iter().map(|&x| self.agreeing(x, model, &axes)).collect();
                y.again(parts).emit()
            }
            "ScatterElements" => {
                let axes: Vec<_> = (0..rank()?).map(|axis| (axis, axis)).collect();
                inputs[2] = self.agreeing(inputs[2], inputs[1], &axes);
                y.again(inputs).emit()
            }
            "MatMul" => {
                let (a, b) = (x.try_dims()?, inputs[1].try_dims()?);
                let batch = (0..a.len()).rev().zip((0..b.len()).rev()).skip(2);
                let axes = batch.filter(|&(own, its)| a[own] == b[its]);
                let axes: Vec<_> = axes.chain([(a.len() - 1, b.len().saturating_sub(2))]).collect();
                y.again([self.agreeing(x, inputs[1], &axes), inputs[1]]).emit()
            }
            _ => return None,
        };
        Some(output.into())
    }

    /// `x` with the formulas of `other`, for pairs of their axes.
    fn agreeing<'b>(&self, x: Wire<'b>, other: Wire<'b>, axes: &[(usize, usize)]) -> Wire<'b> {
        let (dims, is_astray) =
            (x.try_dims().zip(other.try_dims()), self.is_astray(x) || self.is_astray(other));
        let is_in_doubt = |&&(own, its): &&(usize, usize)| {
            (x.id, own) != (other.id, its)
                && (is_astray || dims.as_ref().is_some_and(|dims| dims.0[own] != dims.1[its]))
        };
        axes.iter().filter(is_in_doubt).fold(x, |x, &(own, its)| {
            // A symbol has no value before the node that brings it has run.
            let x = if self.is_astray(other) { depending_on(other, x) } else { x };
            resized(x, own, own_formula(other, its))
        })
    }

    /// An axis whose size has no formula is stretched by a Gather.
    fn expand<'b>(&self, y: Wire<'b>, x: Wire<'b>, sizes: Wire<'b>) -> Option<Wire<'b>> {
        sizes.tensor().is_none().then_some(())?;
        let count = length_of(sizes, y)?;
        let first =
            y.try_dims().or(x.try_dims()).map_or(0, |dims| dims.len().saturating_sub(count));
        let formulas: Vec<_> = (0..count).map(|slot| self.formula(y, first + slot)).collect();
        let one = y.builder.numbers([1]).only_size();
        let settled = x.expand(vector(y.builder, formulas.iter().map(|own| own.unwrap_or(one))));
        let others = (0..count).filter(|&slot| formulas[slot].is_none());
        Some(others.fold(settled, |x, slot| {
            let (axis, stated) = (first + slot, item(sizes, slot));
            let own = as_number(own_formula(x, axis));
            let (is_stretched, size) = (own.equal(1.0), stated.equal(1.0).select(own, stated));
            let sources = is_stretched.select(0.0, positions(size));
            let is_wrong = size.less(0.0) | (!is_stretched & !own.equal(size));
            x.gathered(failing_if(is_wrong, sources), axis)
        }))
    }

    /// tract has to prove that a Reshape keeps the number of items. Elsewhere, the items are picked
    /// from a flat copy.
    fn reshape<'b>(&self, y: Wire<'b>, x: Wire<'b>, sizes: Wire<'b>) -> Option<Wire<'b>> {
        let (builder, rank) = (y.builder, length_of(sizes, y)?);
        let flat = || x.reshape(builder.numbers([-1]));
        let is_proved = self.are_settled(x) && !self.is_astray(x) && self.are_settled(y);
        let is_proved = is_proved && !has_product_of_sums(x) && !has_product_of_sums(y);
        if is_proved && !y.has_hint(Hint::Claim) && x.dims().total() == y.dims().total() {
            let formulas: Option<Vec<_>> = (0..rank).map(|axis| self.formula(y, axis)).collect();
            return Some(x.reshape(vector(builder, formulas?)));
        }
        if numbers(sizes) == Some(vec![-1]) && !self.are_settled(y) {
            return Some(flat());
        }
        let total = as_number(x.node("Size").typed(I64).emit());
        let stated = |axis| match item(sizes, axis) {
            size if size.scalar() == Some(0.0) && y.attribute("allowzero").is_none() => {
                as_number(own_formula(x, axis))
            }
            size => size,
        };
        let stated = vector(builder, (0..rank).map(stated));
        let reduced = |operator, x| Over { axes: &[0], keepdims: false }.apply(operator, x);
        let rest = total / reduced("ReduceProd", stated).map("Abs").maximum(1.0);
        let sizes = stated.equal(-1.0).select(rest, stated);
        let is_wrong =
            !reduced("ReduceProd", sizes).equal(total) | reduced("ReduceMin", sizes).less(0.0);

        let places = (0..rank).fold(total.like(0.0), |outer, axis| {
            let size = veiled(item(sizes, axis));
            let spaced = (outer * size).node("Unsqueeze").with([builder.numbers([-1])]).emit();
            spaced + positions(self.formula(y, axis).unwrap_or(size))
        });
        Some(flat().gathered(failing_if(is_wrong, places), 0))
    }
}

/// tract does not multiply out the number of items of such a value.
fn has_product_of_sums(x: Wire<'_>) -> bool {
    let has_sum =
        |size: &Size| size.evaluate(&|_| false, &|step, a, b| a || b || matches!(step, Step::Add));
    let dims = x.dims();
    dims.iter().filter(|size| size.known().is_none()).count() > 1 && dims.iter().any(has_sum)
}

/// `x` with a formula for an axis. The run fails if that is not its size.
fn resized<'b>(x: Wire<'b>, axis: usize, formula: Wire<'b>) -> Wire<'b> {
    let differs = !as_number(formula).equal(as_number(own_formula(x, axis)));
    x.gathered(failing_if(differs, positions(formula)), axis)
}

/// The number of sizes in the vector by which `y` is shaped.
fn length_of(sizes: Wire<'_>, y: Wire<'_>) -> Option<usize> {
    match (sizes.try_dims(), sizes.operator()) {
        (Some(dims), _) => dims[0].known(),
        (None, "Concat") => sizes.inputs().iter().map(|part| part.try_dims()?[0].known()).sum(),
        _ => Some(y.try_dims()?.len()),
    }
}

fn own_formula(x: Wire<'_>, axis: usize) -> Wire<'_> {
    x.read_size(axis).squeeze(&[0])
}

fn vector<'b>(builder: &'b Builder, items: impl IntoIterator<Item = Wire<'b>>) -> Wire<'b> {
    let part = |item: Wire<'b>| match item.tensor() {
        Some(known) => builder.numbers(known.items().iter().copied()),
        None => item.unsqueeze(&[0]),
    };
    let parts: Vec<_> =
        [builder.numbers([])].into_iter().chain(items.into_iter().map(part)).collect();
    match parts.iter().map(|&part| numbers(part)).collect::<Option<Vec<_>>>() {
        Some(known) => builder.numbers(known.concat()),
        None => Wire::concat(&parts, 0),
    }
}

/// Unlike Cast, CastLike gives plain numbers.
fn as_int64(x: Wire<'_>) -> Wire<'_> {
    let like = x.builder.numbers([0]);
    x.node("CastLike").with([like]).typed(I64).shaped(x.try_dims()).emit()
}

/// The value of a formula. The optimizer would go on to reason about it, with the operands of a
/// difference swapped and floats taken for integers.
fn as_number(formula: Wire<'_>) -> Wire<'_> {
    if formula.tensor().is_some() { formula } else { veiled(as_int64(formula)) }
}

/// It reasons in the same way about the items of a Range of symbolic length.
fn positions(count: Wire<'_>) -> Wire<'_> {
    if count.tensor().is_some() { count.positions() } else { veiled(count.positions()) }
}

/// The same positions, or a run that fails with an index out of range.
fn failing_if<'b>(is_wrong: Wire<'b>, positions: Wire<'b>) -> Wire<'b> {
    let zero = positions.builder.numbers([0]).take_along(as_int64(is_wrong).unsqueeze(&[0]), 0);
    positions + zero.squeeze(&[0])
}
