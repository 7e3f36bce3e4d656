//! What an export may assume about the numbers.

/// How closely an exported model follows the standard on unusual inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Math {
    /// The standard's answer on every input.
    #[default]
    Exact,
    /// Assumes finite floats, no care for the sign of zero, and no integer overflow or zero
    /// divisor in what you wrote. It drops the guards against those, and accumulates in the
    /// operand's dtype. Floats of 16 bits are not rounded between steps of arithmetic.
    Fast,
}
