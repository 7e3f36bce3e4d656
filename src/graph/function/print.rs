//! Writes a [`Function`] as text, one primitive to a line.

use std::fmt::{self, Debug, Write};

use rustc_hash::FxHashMap;

use super::{Function, Id};
use crate::element::ElementType::Utf8;
use crate::graph::{AxisSlice, Course, Op, Reduction, Type};
use crate::shape::Formulas;
use crate::tensor::Tensor;

/// A constant of at most this many items, and of rank 0 or 1, is written where it is used.
const MOST_SHOWN: usize = 8;

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer { out: f, formulas: Formulas::default(), count: 0 }.function(self, "")
    }
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    formulas: Formulas,
    /// The names that are given so far. Those of a body go on from those around it.
    count: usize,
}

impl Printer<'_> {
    fn function(&mut self, function: &Function, indent: &str) -> fmt::Result {
        let mut names = vec![String::new(); function.ids().len()];
        let is_input = |id: &Id| matches!(function[*id].op, Op::Parameter | Op::Argument { .. });
        let inputs: Vec<_> = function.ids().filter(is_input).collect();
        let inputs = self.declare(function, &inputs, &mut names);
        writeln!(self.out, "{indent}function({inputs}):")?;

        let mut later_outputs = FxHashMap::<_, Vec<_>>::default();
        for id in function.ids() {
            if let Op::Output(slot) = function[id].op {
                later_outputs.entry(function[id].inputs[0]).or_default().push((slot, id));
            }
        }
        for id in function.ids().filter(|id| !is_input(id)) {
            let node = &function[id];
            if let Some(text) = node.ty.tensor().and_then(literal) {
                names[id.index()] = text;
            } else if !matches!(node.op, Op::Output(_)) {
                let mut outputs = self.declare(function, &[id], &mut names);
                let later = later_outputs.remove(&id).unwrap_or_default();
                for slot in 1..=later.iter().map(|(slot, _)| *slot).max().unwrap_or(0) {
                    outputs += ", ";
                    outputs += &match later.iter().find(|(own, _)| *own == slot) {
                        Some(&(_, output)) => self.declare(function, &[output], &mut names),
                        None => "_".into(),
                    };
                }
                self.line(function, id, &format!("{indent}  {outputs}"), &names)?;
                if let Op::Control(control) = &node.op {
                    let indent = format!("{indent}    ");
                    control.bodies.iter().try_for_each(|body| self.function(body, &indent))?;
                }
            }
        }
        let results: Vec<_> = function.results().iter().map(|id| &*names[id.index()]).collect();
        writeln!(self.out, "{indent}  return {}", results.join(", "))
    }

    fn line(&mut self, function: &Function, id: Id, start: &str, names: &[String]) -> fmt::Result {
        let node = &function[id];
        let (name, parameters) = spelled(&node.op);
        let operands = node.inputs.iter().map(|input| names[input.index()].clone());
        let arguments: Vec<_> = operands.chain(parameters).collect();
        write!(self.out, "{start} = {name}({})", arguments.join(", "))?;
        match &node.site.label {
            Some(label) => writeln!(self.out, "  # {}", label.escape_debug()),
            None => writeln!(self.out),
        }
    }

    /// Names some nodes, and lists them with their types.
    fn declare(&mut self, function: &Function, ids: &[Id], names: &mut [String]) -> String {
        let declaration = |&id: &Id| {
            names[id.index()] = format!("v{}", self.count);
            self.count += 1;
            let Type { element, dims, .. } = &function[id].ty;
            let sizes: Vec<_> = dims.iter().map(|size| self.formulas.size(size)).collect();
            format!("{}: {element}[{}]", names[id.index()], sizes.join(", ").escape_debug())
        };
        ids.iter().map(declaration).collect::<Vec<_>>().join(", ")
    }
}

fn literal(tensor: &Tensor) -> Option<String> {
    let is_short = tensor.shape().len() <= 1 && tensor.count() <= MOST_SHOWN;
    let texts = is_short.then(|| tensor.dense()?.cast(Utf8))?.ok()?;
    let item =
        |text: &String| if tensor.element() == Utf8 { format!("{text:?}") } else { text.clone() };
    let items = texts.items().iter().map(item).collect::<Vec<_>>().join(", ");
    Some(if tensor.shape().is_empty() { items } else { format!("[{items}]") })
}

/// A primitive's name, and its parameters.
fn spelled(op: &Op) -> (String, Vec<String>) {
    let on_axis = |axis: &usize| format!("axis={axis}");
    let flag = |name: &str, is_set: &bool| is_set.then(|| name.to_owned());
    let (name, parameters): (&str, &[Option<String>]) = match op {
        Op::Argument { .. } | Op::Parameter | Op::Output(_) => unreachable!("they have no line"),
        Op::Constant(_) => ("constant", &[]),
        Op::Held(_) => ("held_constant", &[]),
        Op::Control(control) => match &control.course {
            Course::Branch => ("cond", &[]),
            Course::Call(name) => ("call", &[Some(format!("name={name:?}"))]),
            Course::Composite(kernel) => {
                ("composite", &[Some(format!("operator={}", kernel.operator))])
            }
            Course::While => ("while_loop", &[]),
            Course::Scan { states, .. } => ("scan", &[Some(format!("states={states}"))]),
        },
        Op::Raw(raw) => ("raw", &[Some(format!("name={:?}", raw.fragment.name))]),
        Op::Deferred => ("deferred", &[]),
        Op::StopGradient => ("stop_gradient", &[]),
        Op::Derived(rule) => ("with_derivative", &[Some(format!("of={}", rule.name))]),
        Op::Claim(_) => ("claim", &[]),
        Op::Unary(op) => (&snake_case(op), &[]),
        Op::Binary(op) => (&snake_case(op), &[]),
        Op::Select => ("where", &[]),
        Op::Clip => ("clip", &[]),
        Op::Cast(_) => ("cast", &[]),
        Op::Reduce { kind, axes, keepdims } => {
            (&reduction(kind), &[Some(format!("axes={axes:?}")), flag("keepdims", keepdims)])
        }
        Op::ReduceSelected { kind, axes, keepdims, axis } => (
            &(reduction(kind) + "_of_selected"),
            &[Some(on_axis(axis)), Some(format!("axes={axes:?}")), flag("keepdims", keepdims)],
        ),
        Op::ArgReduce { kind, axis, keepdims } => (
            &format!("arg{}", snake_case(kind)),
            &[Some(on_axis(axis)), flag("keepdims", keepdims)],
        ),
        Op::CumulativeSum { axis } => ("cumulative_sum", &[Some(on_axis(axis))]),
        Op::CumulativeProd { axis } => ("cumulative_prod", &[Some(on_axis(axis))]),
        Op::ArgSort { axis, descending } => {
            ("argsort", &[Some(on_axis(axis)), flag("descending", descending)])
        }
        Op::TopK { axis, descending } => {
            ("top_k", &[Some(on_axis(axis)), flag("descending", descending)])
        }
        Op::Softmax { axis, log } => {
            (if *log { "log_softmax" } else { "softmax" }, &[Some(on_axis(axis))])
        }
        Op::Dft { axis } => ("dft", &[Some(on_axis(axis))]),
        Op::LayerNorm { epsilon } => {
            ("layer_norm", &[Some(format!("epsilon={:?}", f32::from_bits(*epsilon)))])
        }
        Op::MatMul => ("matmul", &[]),
        Op::Gemm => ("gemm", &[]),
        Op::Shape { start, end } => ("shape", &[Some(format!("axes={start}:{end}"))]),
        Op::Size => ("size", &[]),
        Op::Iota => ("iota", &[]),
        Op::Reshape => ("reshape", &[]),
        Op::Broadcast => ("broadcast", &[]),
        Op::Transpose(axes) => ("transpose", &[Some(format!("axes={axes:?}"))]),
        Op::Squeeze(axes) => ("squeeze", &[Some(format!("axes={axes:?}"))]),
        Op::Unsqueeze(axes) => ("unsqueeze", &[Some(format!("axes={axes:?}"))]),
        Op::Concat { axis } => ("concat", &[Some(on_axis(axis))]),
        Op::Tile => ("tile", &[]),
        Op::Pad(axes) => ("pad", &[Some(format!("axes={axes:?}"))]),
        Op::Triangle { diagonal, upper } => {
            (if *upper { "triu" } else { "tril" }, &[Some(format!("k={diagonal}"))])
        }
        Op::Slice(slices) => ("slice", &[Some(subscript(slices))]),
        Op::SliceBetween { axis, step } => {
            ("slice_between", &[Some(on_axis(axis)), Some(format!("step={step}"))])
        }
        Op::Take { axis } => ("take", &[Some(on_axis(axis))]),
        Op::TakeAlong { axis } => ("take_along", &[Some(on_axis(axis))]),
        Op::TakePoints => ("take_points", &[]),
        Op::PutAlong { axis, add } => ("put_along", &[Some(on_axis(axis)), flag("add", add)]),
        Op::Compress { axis } => ("compress", &[Some(on_axis(axis))]),
        Op::NonZero => ("nonzero", &[]),
    };
    (name.into(), parameters.iter().flatten().cloned().collect())
}

fn reduction(kind: &Reduction) -> String {
    match kind {
        Reduction::Extreme(extreme) => snake_case(extreme),
        _ => snake_case(kind),
    }
}

fn snake_case(variant: &impl Debug) -> String {
    let word = |letter: char| match letter.is_uppercase() {
        true => format!("_{}", letter.to_lowercase()),
        false => letter.into(),
    };
    format!("{variant:?}").chars().map(word).collect::<String>().split_off(1)
}

/// Slices as Python writes them.
fn subscript(slices: &[AxisSlice]) -> String {
    let bound = |bound: Option<i64>| bound.map(|bound| bound.to_string()).unwrap_or_default();
    let entry = |axis| match slices.iter().find(|slice| slice.axis == axis) {
        Some(slice) if slice.step == 1 => format!("{}:{}", bound(slice.start), bound(slice.stop)),
        Some(slice) => format!("{}:{}:{}", bound(slice.start), bound(slice.stop), slice.step),
        None => ":".into(),
    };
    let last = slices.iter().map(|slice| slice.axis).max().unwrap_or(0);
    format!("[{}]", (0..=last).map(entry).collect::<Vec<_>>().join(", "))
}
