//! What a trace is lowered for.

use std::ops::RangeInclusive;

use crate::error::{Result, ensure};

/// How closely an exported model follows the standard on unusual inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Math {
    /// The standard's answer on every input.
    #[default]
    Exact,
    /// Assumes finite floats, no care for the sign of zero, and no integer overflow or zero
    /// divisor. It drops the guards against those, and accumulates in the operand's dtype.
    Fast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) opset: u32,
    /// Whether the caller chose the opset. Otherwise it rises to what raw operators need.
    pub(crate) is_chosen: bool,
    pub(crate) math: Math,
}

impl Default for Target {
    fn default() -> Self {
        Self { opset: 21, is_chosen: false, math: Math::Exact }
    }
}

impl Target {
    /// The opsets that the kernel table describes.
    const OPSETS: RangeInclusive<u32> = 18..=28;

    pub(super) fn check(self) -> Result<()> {
        let (opset, (oldest, newest)) = (self.opset, Self::OPSETS.into_inner());
        ensure!(
            Self::OPSETS.contains(&opset),
            Build,
            "opset {opset} is not supported; choose one from {oldest} to {newest}"
        );
        Ok(())
    }

    /// The oldest IR version that has the opset, which the most runtimes can read.
    pub(crate) fn ir_version(self) -> i64 {
        match self.opset {
            ..=18 => 8,
            19 | 20 => 9,
            21 | 22 => 10,
            23 => 11,
            24 => 12,
            25..=27 => 13,
            _ => 14,
        }
    }
}
