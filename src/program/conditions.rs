//! What the node that computes a condition tells about it.

use super::facts::Facts;
use super::wire::Wire;
use crate::element::ElementType::Bool;

/// How many logical operators are looked through, which keeps a question's cost constant.
const DEPTH: usize = 3;

impl Wire<'_> {
    /// The numbers of which it tells whether they are not zero. Halves are compared in another type.
    pub(crate) fn tested_for_zero(self) -> Option<Self> {
        let [source] = self.made_by("Cast").filter(|_| self.element() == Bool)?;
        Some(source).filter(|source| source.element().is_number() && !source.element().is_half())
    }

    /// Its negation, if one comparison gives that. Floats have none, since a NaN fails them all.
    pub(super) fn opposite_test(self) -> Option<Self> {
        if let Some(numbers) = self.tested_for_zero() {
            return Some(numbers.equal(0.0));
        }
        let opposite = match self.operator() {
            "Greater" => "LessOrEqual",
            "GreaterOrEqual" => "Less",
            "Less" => "GreaterOrEqual",
            "LessOrEqual" => "Greater",
            _ => return None,
        };
        let [x, y] = self.made_by(self.operator()).filter(|[x, _]| x.element().is_integer())?;
        Some(x.node(opposite).with([y]).typed(Bool).shaped(self.try_dims()).emit())
    }

    /// Whether it is sure to be `outcome` wherever `x` is a zero.
    pub(crate) fn is_at_zero(self, x: Self, outcome: bool) -> bool {
        self.at_zero(x, DEPTH) == Some(outcome)
    }

    fn at_zero(self, x: Self, depth: usize) -> Option<bool> {
        let operand = |condition: Self| condition.at_zero(x, depth.checked_sub(1)?);
        match (self.operator(), &self.inputs()[..]) {
            ("Not", &[a]) => operand(a).map(|outcome| !outcome),
            (operator @ ("And" | "Or"), &[a, b]) => {
                let (decisive, outcomes) = (Some(operator == "Or"), [a, b].map(operand));
                if outcomes.contains(&decisive) { decisive } else { outcomes[0].and(outcomes[1]) }
            }
            ("IsNaN" | "IsInf" | "Cast", &[a]) if a.id == x.id => Some(false),
            ("Equal", &[a, b]) if a.id == x.id => zero_equals(b),
            ("Equal", &[a, b]) if b.id == x.id => zero_equals(a),
            ("Greater", &[high, low]) | ("Less", &[low, high]) => exceeds(high, low, x),
            ("LessOrEqual", &[a, b]) | ("GreaterOrEqual", &[b, a]) => {
                // Against a NaN, both comparisons fail.
                let is_ordered = !if a.id == x.id { b } else { a }.may_be(Facts::NAN);
                let is_above = exceeds(a, b, x)?;
                (is_above || is_ordered).then_some(!is_above)
            }
            _ => None,
        }
    }
}

fn zero_equals(other: Wire<'_>) -> Option<bool> {
    if other.may_be(Facts::ZERO) {
        other.is_always(|own| own == 0.0).then_some(true)
    } else {
        Some(false)
    }
}

/// Whether `high > low`, if one of them is `x` and that is a zero.
fn exceeds<'b>(high: Wire<'b>, low: Wire<'b>, x: Wire<'b>) -> Option<bool> {
    match (high.id == x.id, low.id == x.id) {
        (true, _) if !low.may_be(Facts::NEGATIVE) => Some(false),
        (true, _) if low.is_always(|low| low < 0.0) => Some(true),
        (_, true) if high.is_always(|high| high <= 0.0) => Some(false),
        (_, true) if high.is_always(|high| high > 0.0) => Some(true),
        _ => None,
    }
}
