//! What the optimizer may find behind a value, once it has folded constants, removed what changes
//! nothing, inlined calls and constant branches and pushed transposes forward.

use rustc_hash::FxHashSet;

use crate::element::ElementType::{F16, I64};
use crate::graph::Fragment;
use crate::program::{CALL, Data, Node, OPERAND, Producer, Program, ValueId, Wire};

bitflags::bitflags! {
    /// What may come to compute a value directly. A flag too many costs a barrier and no more.
    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct Appearance: u32 {
        const CONSTANT = 1;
        const TRANSPOSE = 1 << 1;
        /// A Reshape of a Transpose, which a further Reshape may undo.
        const MERGED_AXES = 1 << 2;
        const CAST = 1 << 3;
        const NOT = 1 << 4;
        const RANGE = 1 << 5;
        const POW = 1 << 6;
        const ERF = 1 << 7;
        const SIGMOID = 1 << 8;
        const MATMUL = 1 << 9;
        /// A Mul or Div by a constant of one item.
        const SCALING = 1 << 10;
        /// A Div of a constant that passes for 1.
        const RECIPROCAL = 1 << 11;
        const RELU = 1 << 12;
        /// It has a size that comes from constants, and that only the optimizer will know.
        const FOLDED_SIZE = 1 << 13;
        const DEQUANTIZED = 1 << 14;
        const PAD = 1 << 15;
        const ADD = 1 << 16;
    }
}

/// The operators that a Transpose is not pushed through. It is taken to pass all others.
const OPAQUE: [&str; 32] = [
    "Expand",
    "GatherElements",
    "GatherND",
    "ScatterElements",
    "Compress",
    "CumSum",
    "CumProd",
    "TopK",
    "Trilu",
    "Unique",
    "NonZero",
    "Range",
    "Shape",
    "Size",
    "MatMul",
    "Gemm",
    "DequantizeLinear",
    "DFT",
    "Conv",
    "ConvTranspose",
    "Attention",
    "LayerNormalization",
    "BitwiseAnd",
    "BitwiseOr",
    "BitwiseXor",
    "BitwiseNot",
    "StringConcat",
    "If",
    "Loop",
    "Scan",
    "LabelEncoder",
    "TreeEnsemble",
];

/// The appearance of each value so far.
pub(super) struct Appearances {
    of_values: Vec<Appearance>,
    /// The number of nodes whose outputs are described.
    seen: usize,
    /// The outputs of the model and of its subgraphs.
    results: FxHashSet<ValueId>,
}

impl Appearances {
    /// None yet, for a sweep over `program`.
    pub(super) fn new(program: &Program) -> Self {
        let optimized = program.regions.iter().filter(|_| program.data == Data::Stored);
        let results = optimized.flat_map(|region| &region.results).copied().collect();
        Self { of_values: Vec::new(), seen: 0, results }
    }

    pub(super) fn is_result(&self, x: Wire<'_>) -> bool {
        self.results.contains(&x.id)
    }

    /// Describes the values that were added since the last call.
    pub(super) fn update(&mut self, program: &Program) {
        let of_leaf = |id: ValueId| match program[id].producer {
            Producer::Constant(_) => Appearance::CONSTANT,
            _ => Appearance::empty(),
        };
        self.of_values.extend(program.ids_from(self.of_values.len()).map(of_leaf));
        for node in &program.nodes[self.seen..] {
            for (slot, output) in node.outputs().enumerate() {
                self.of_values[output.index()] = self.of_output(program, node, slot, output);
            }
        }
        self.seen = program.nodes.len();
    }

    pub(super) fn has(&self, x: Wire<'_>, appearance: Appearance) -> bool {
        self.of_values.get(x.id.index()).is_some_and(|own| own.intersects(appearance))
    }

    /// Whether it may become a constant of one item, which most rewrites look for.
    pub(super) fn is_lone_constant(&self, x: Wire<'_>) -> bool {
        self.is_lone(&x.builder.program(), x.id)
    }

    /// Whether the optimizer, which compares in float32, may take it for the constant `number`.
    pub(super) fn passes_for(&self, x: Wire<'_>, number: f32) -> bool {
        self.may_equal(&x.builder.program(), x.id, number)
    }

    fn is_lone(&self, program: &Program, id: ValueId) -> bool {
        let count = || program[id].dims.as_ref()?.count();
        self.of_values[id.index()].contains(Appearance::CONSTANT) && count().is_none_or(|n| n == 1)
    }

    fn may_equal(&self, program: &Program, id: ValueId, number: f32) -> bool {
        let differs =
            || program.constant(id).is_some_and(|own| own.all(&|item| item as f32 != number));
        self.is_lone(program, id) && !differs()
    }

    fn of_output(
        &self,
        program: &Program,
        node: &Node,
        slot: usize,
        output: ValueId,
    ) -> Appearance {
        let of = |id: &ValueId| self.of_values[id.index()];
        let any: Appearance = node.inputs.iter().map(of).collect();
        let is_folded = self.is_folded(program, node, slot);
        let rank = |id: ValueId| program[id].dims.as_ref().map(|dims| dims.len());
        let mut own = match (node.operator, node.fragment()) {
            (OPERAND, _) => return any,
            ("If" | CALL, _) if is_folded => {
                return node.bodies().map(|body| of(&program[body].results[slot])).collect();
            }
            ("If" | "Loop" | "Scan", _) => return Appearance::empty(),
            // The runtime computes most float16 operators as float32, and casts the result.
            (_, Some(fragment)) if program[output].element == F16 => {
                of_raw(fragment, slot, any) | Appearance::CAST
            }
            (_, Some(fragment)) => of_raw(fragment, slot, any),
            _ => {
                self.of_operator(program, node, output)
                    | pushed(node, any, [rank(node.inputs[0]), rank(output)])
            }
        };
        let may_be_size = |id: &ValueId| {
            let is_computed =
                of(id).contains(Appearance::CONSTANT) && program.constant(*id).is_none();
            is_computed && program[*id].element == I64
        };
        let has_folded_size =
            any.contains(Appearance::FOLDED_SIZE) || node.inputs.iter().any(may_be_size);
        own.set(Appearance::CONSTANT, is_folded);
        own.set(Appearance::FOLDED_SIZE, has_folded_size && !has_known_sizes(program, output));
        if rank(output).is_some_and(|rank| rank < 2) && own.contains(Appearance::TRANSPOSE) {
            own = (own - Appearance::TRANSPOSE) | Appearance::MERGED_AXES;
        }
        own
    }

    /// Whether constants are all that an output of a node needs.
    fn is_folded(&self, program: &Program, node: &Node, slot: usize) -> bool {
        let has = |id: &ValueId, appearance| self.of_values[id.index()].intersects(appearance);
        let reads_sizes = |operator: &str| matches!(operator, "Shape" | "Size");
        let is_enough = |operator: &str, id: &ValueId| {
            let has_fixed_sizes =
                || has(id, Appearance::FOLDED_SIZE) || has_known_sizes(program, *id);
            has(id, Appearance::CONSTANT) || (reads_sizes(operator) && has_fixed_sizes())
        };
        let Some(fragment) = node.fragment() else {
            return node.inputs.iter().all(|id| is_enough(node.operator, id));
        };
        let (_, used) = fragment.needs(|own| own == slot);
        let mut inputs = node.inputs.iter().zip(&fragment.inputs);
        let operator = last_operator(fragment, slot);
        !fragment.is_random
            && inputs.all(|(id, name)| !used.contains(name.as_str()) || is_enough(operator, id))
    }

    /// What the node itself looks like, and what shows through it if it is removed or moved.
    fn of_operator(&self, program: &Program, node: &Node, output: ValueId) -> Appearance {
        let (inputs, of) = (&node.inputs, |id: ValueId| self.of_values[id.index()]);
        let first = of(inputs[0]);
        let beside = |test: &dyn Fn(ValueId) -> bool| {
            let other = |position: usize| test(inputs[position]).then(|| of(inputs[1 - position]));
            other(0).into_iter().chain(other(1)).reduce(|a, b| a | b)
        };
        let neutral = |number| {
            beside(&|id| self.may_equal(program, id, number)).unwrap_or(Appearance::empty())
        };
        let (from, to) = (&program[inputs[0]].dims, &program[output].dims);
        let may_keep_shape = || {
            from.as_ref().zip(to.as_ref()).is_none_or(|(from, to)| {
                from.len() == to.len()
                    && from.iter().zip(to.iter()).all(|(a, b)| a.unify(b).is_some())
            })
        };
        match node.operator {
            "Transpose" => first | Appearance::TRANSPOSE,
            "Expand" if program.constant(inputs[1]).is_some_and(|sizes| sizes.count() == 0) => {
                Appearance::empty()
            }
            "Expand" | "Slice" if may_keep_shape() => first,
            "Reshape" | "Squeeze" | "Unsqueeze"
                if first.intersects(Appearance::TRANSPOSE | Appearance::MERGED_AXES) =>
            {
                first - Appearance::TRANSPOSE
            }
            "Cast" => first & Appearance::PAD | Appearance::CAST,
            "Add" => neutral(0.0) | Appearance::ADD,
            "Sub" => neutral(0.0),
            "Mul" | "Div" => {
                let is_reciprocal =
                    node.operator == "Div" && self.may_equal(program, inputs[0], 1.0);
                let scaled = beside(&|id| self.is_lone(program, id));
                let mut own = scaled
                    .map_or(Appearance::empty(), |x| x & Appearance::MATMUL | Appearance::SCALING);
                own.set(Appearance::RECIPROCAL, is_reciprocal);
                own | neutral(1.0)
            }
            operator => of_name(operator),
        }
    }
}

fn has_known_sizes(program: &Program, id: ValueId) -> bool {
    program[id].dims.as_ref().is_some_and(|dims| dims.iter().all(|size| size.known().is_some()))
}

fn last_operator(fragment: &Fragment, slot: usize) -> &str {
    let last = fragment.nodes.iter().rfind(|node| node.output.contains(&fragment.outputs[slot]));
    last.map_or("Identity", |node| node.op_type())
}

fn of_name(operator: &str) -> Appearance {
    match operator {
        "Cast" | "CastLike" => Appearance::CAST,
        "DequantizeLinear" => Appearance::DEQUANTIZED,
        "Not" => Appearance::NOT,
        "Range" => Appearance::RANGE,
        "Pow" => Appearance::POW,
        "Erf" => Appearance::ERF,
        "Sigmoid" => Appearance::SIGMOID,
        "Relu" => Appearance::RELU,
        "Pad" => Appearance::PAD,
        "MatMul" => Appearance::MATMUL,
        _ => Appearance::empty(),
    }
}

/// The transposes that may come out of a node, given the ranks of its operand and its result.
fn pushed(node: &Node, operands: Appearance, [from, to]: [Option<usize>; 2]) -> Appearance {
    let is_reached = operands.intersects(Appearance::TRANSPOSE | Appearance::MERGED_AXES);
    match node.operator {
        _ if !is_reached => Appearance::empty(),
        "Reshape" if to.is_some() && to < from => Appearance::MERGED_AXES,
        "Reshape" | "Unsqueeze" | "Squeeze" => Appearance::TRANSPOSE,
        operator if OPAQUE.contains(&operator) => Appearance::empty(),
        _ => operands & Appearance::TRANSPOSE,
    }
}

/// Nothing is known of the constants and sizes within raw operators, so any of them may go.
fn of_raw(fragment: &Fragment, slot: usize, operands: Appearance) -> Appearance {
    let before = if fragment.nodes.len() > 1 { Appearance::all() } else { operands };
    match last_operator(fragment, slot) {
        "Transpose" => before | Appearance::TRANSPOSE,
        "Mul" | "Div" => before | Appearance::SCALING | Appearance::RECIPROCAL,
        "Identity" | "Dropout" | "If" | "Expand" | "Slice" | "Reshape" | "Sub" => before,
        "Add" => before | Appearance::ADD,
        "Cast" | "CastLike" => before | Appearance::CAST,
        operator if OPAQUE.contains(&operator) => of_name(operator),
        operator => of_name(operator) | before & Appearance::TRANSPOSE,
    }
}
