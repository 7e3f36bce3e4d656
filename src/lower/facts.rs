//! Cheap knowledge of what a value's items may be, which tells when a guard is needless.

use super::wire::Wire;
use super::{Program, ValueId};
use crate::element::ElementType;
use crate::tensor::Tensor;

bitflags::bitflags! {
    /// The kinds of item that cannot be ruled out. A flag too many is always safe.
    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct Facts: u8 {
        const NAN = 1;
        const INFINITE = 1 << 1;
        /// Less than zero.
        const NEGATIVE = 1 << 2;
        const NEGATIVE_ZERO = 1 << 3;
        /// A zero of either sign.
        const ZERO = 1 << 4;
    }
}

impl Facts {
    /// What fast math assumes away.
    pub(super) const UNUSUAL: Self = Self::NAN.union(Self::INFINITE).union(Self::NEGATIVE_ZERO);
    pub(super) const SIGNED: Self = Self::NEGATIVE.union(Self::NEGATIVE_ZERO);

    pub(super) fn of_type(element: ElementType) -> Self {
        match element {
            _ if element.is_float() => Self::all(),
            _ => Self::ZERO | Self::NEGATIVE.when(element.is_signed()),
        }
    }

    pub(super) fn of_tensor(tensor: &Tensor) -> Self {
        let facts = std::cell::Cell::new(Self::empty());
        let is_read = tensor.count() <= Wire::SMALL
            && tensor.all(&|item| {
                facts.set(facts.get() | Self::of_number(item));
                true
            });
        if is_read { facts.get() } else { Self::of_type(tensor.element()) }
    }

    fn of_number(x: f64) -> Self {
        Self::NAN.when(x.is_nan())
            | Self::INFINITE.when(x.is_infinite())
            | Self::NEGATIVE.when(x < 0.0)
            | Self::NEGATIVE_ZERO.when(x == 0.0 && x.is_sign_negative())
            | Self::ZERO.when(x == 0.0)
    }

    pub(super) fn of_result(
        operator: &str,
        inputs: &[ValueId],
        element: ElementType,
        program: &Program,
    ) -> Self {
        let facts = |position: usize| program[inputs[position]].facts;
        let union = |from: usize| (from..inputs.len()).map(facts).collect::<Self>();
        Self::of_type(element)
            & match operator {
                super::raw::RAW => Self::all(),
                "Reshape" | "Squeeze" | "Unsqueeze" | "Transpose" | "Expand" | "Tile" | "Slice"
                | "Gather" | "GatherElements" | "GatherND" | "Compress" => facts(0),
                "Concat" | "Min" => union(0),
                "Max" => {
                    union(0)
                        - Self::NEGATIVE
                            .when((0..inputs.len()).any(|i| !facts(i).contains(Self::NEGATIVE)))
                }
                "Where" => union(1),
                "Shape" | "Size" | "NonZero" | "ArgMax" | "ArgMin" | "Range" => Self::ZERO,
                "Cast" => facts(0).cast(program[inputs[0]].element, element),
                // Integer arithmetic wraps, so it may give anything.
                _ if !element.is_float() => Self::all(),
                "Mul" if inputs[0] == inputs[1] => {
                    (facts(0) | Self::INFINITE | Self::ZERO) - Self::SIGNED
                }
                _ => Self::of_arithmetic(operator, facts(0), facts(inputs.len() - 1)),
            }
    }

    fn of_arithmetic(operator: &str, x: Self, y: Self) -> Self {
        let zeros = Self::ZERO | Self::NEGATIVE_ZERO;
        match operator {
            "Abs" => x - Self::SIGNED,
            "Exp" => x & Self::NAN | Self::INFINITE | Self::ZERO,
            "Sqrt" => (x | Self::NAN.when(x.contains(Self::NEGATIVE))) - Self::NEGATIVE,
            "Add" | "Sum" if !(x | y).contains(Self::NEGATIVE) => {
                ((x | y) - zeros) | x & y & zeros | Self::INFINITE
            }
            "Add" | "Sum" => !Self::NEGATIVE_ZERO | x & y,
            "Sub" => !Self::NEGATIVE_ZERO | x,
            "Mul" | "Div" if !(x | y).intersects(Self::SIGNED) => !Self::SIGNED,
            "ReduceSum" => !Self::SIGNED | x,
            _ => Self::all(),
        }
    }

    fn cast(self, from: ElementType, to: ElementType) -> Self {
        match (from, to) {
            _ if to.holds(from) => self,
            _ if from.is_integer() && to.is_float() => {
                self | Self::INFINITE.when(to == ElementType::F16)
            }
            _ if from.is_float() && to.is_float() => {
                self | Self::INFINITE
                    | Self::ZERO
                    | Self::NEGATIVE_ZERO.when(self.contains(Self::NEGATIVE))
            }
            _ => Self::all(),
        }
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}
