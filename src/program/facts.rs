//! Cheap knowledge of what a value's items may be, which tells when a guard is needless.

use crate::element::ElementType;
use crate::tensor::Tensor;

/// The most items of a constant that are worth looking at, or storing in a second form.
pub(super) const SMALL: usize = 256;

bitflags::bitflags! {
    /// The kinds of item that cannot be ruled out. A flag too many is always safe.
    #[derive(Clone, Copy, PartialEq)]
    pub(crate) struct Facts: u8 {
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
    pub(crate) const SIGNED: Self = Self::NEGATIVE.union(Self::NEGATIVE_ZERO);

    pub(super) fn of_type(element: ElementType) -> Self {
        match element {
            _ if element.is_float() => Self::all(),
            _ => Self::ZERO | Self::NEGATIVE.when(element.is_signed()),
        }
    }

    /// The key of an eager plan holds these, so finding them does not count as reading the items.
    pub(crate) fn of_tensor(tensor: &Tensor) -> Self {
        let facts = std::cell::Cell::new(Self::empty());
        let is_read = tensor.count() <= SMALL
            && tensor.unwatched().all(&|item| {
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

    /// Those of an operator's result, given the type and facts of each operand.
    pub(super) fn of_result(
        operator: &str,
        operands: &[(ElementType, Self)],
        is_square: bool,
        element: ElementType,
    ) -> Self {
        let Some((&(from, first), &(_, last))) = operands.first().zip(operands.last()) else {
            return Self::of_type(element);
        };
        let all = || operands.iter().map(|(_, facts)| *facts);
        let possible = match operator {
            "Reshape" | "Squeeze" | "Unsqueeze" | "Transpose" | "Expand" | "Tile" | "Slice"
            | "Gather" | "GatherElements" | "GatherND" | "Compress" => first,
            "Concat" | "Min" => all().collect(),
            "Max" | "Clip" => {
                let has_floor = all().take(2).any(|facts| !facts.contains(Self::NEGATIVE));
                let ceiling = all().skip(2).collect();
                (all().collect::<Self>() - Self::NEGATIVE.when(has_floor)) | ceiling
            }
            "Where" => all().skip(1).collect(),
            "Shape" | "Size" | "NonZero" | "ArgMax" | "ArgMin" | "Range" => Self::ZERO,
            "Cast" => first.cast(from, element),
            // Integer arithmetic wraps, so it may give anything.
            _ if !element.is_float() => Self::all(),
            "Mul" if is_square => (first | Self::INFINITE | Self::ZERO) - Self::SIGNED,
            _ => Self::of_arithmetic(operator, first, last),
        };
        possible & Self::of_type(element)
    }

    fn of_arithmetic(operator: &str, x: Self, y: Self) -> Self {
        let (either, both) = (x | y, x & y);
        match operator {
            "Abs" => x - Self::SIGNED,
            "Exp" => x & Self::NAN | Self::INFINITE | Self::ZERO,
            "Sqrt" => (x | Self::NAN.when(x.contains(Self::NEGATIVE))) - Self::NEGATIVE,
            // Nothing cancels, so only two zeros give one.
            "Add" if !either.contains(Self::NEGATIVE) => {
                let zeros = Self::ZERO | Self::NEGATIVE_ZERO;
                (either - zeros) | both & zeros | Self::INFINITE
            }
            "Add" => !Self::NEGATIVE_ZERO | both,
            "Sub" => !Self::NEGATIVE_ZERO | x,
            "Mul" | "Div" if !either.intersects(Self::SIGNED) => !Self::SIGNED,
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
