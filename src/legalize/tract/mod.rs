//! tract 0.23.
//!
//! It differs from ONNX Runtime in two ways that shape this folder. It has to know every shape as a
//! formula when it loads a model, which `sizes` sees to. And its optimizer cannot be turned off and
//! takes liberties with constants, which `veil` hides from it.

mod arithmetic;
mod empty;
mod formulas;
mod kernels;
mod matmul;
mod movement;
mod reductions;
mod regions;
mod scans;
mod sizes;
mod unsupported;
mod veil;

pub(super) use sizes::input_size_names;

use super::{nan, widening};
use crate::error::Result;
use crate::program::{Program, Wire, Wires};

/// Each sweep may add what a later one has to mend, and nothing that an earlier one would.
pub(super) fn legalize(program: Program) -> Result<Program> {
    let program = regions::flatten(program);
    unsupported::check(&program)?;
    let rules: [fn(Wire<'_>) -> Option<Wire<'_>>; 6] = [
        empty::substitute,
        movement::substitute,
        matmul::substitute,
        reductions::substitute,
        nan::propagate,
        arithmetic::substitute,
    ];
    // Some formulas are for float64 alone, and all use kernels that may need a wider type.
    let program = program.sweep(widen).sweep(|y| formulas::substitute(y).map(Into::into));
    let program = program.sweep(reductions::top_without_nan);
    let mend = |program: Program, rule: fn(Wire<'_>) -> Option<Wire<'_>>| {
        program.sweep(|y| rule(y).map(Into::into))
    };
    let program = empty::keep_types(rules.into_iter().fold(program.sweep(widen), mend));
    let program = veil::guard(program).sweep(scans::share_stacks).sweep(scans::keep_initial_states);
    sizes::settle(program).map(scans::stack_copies)
}

fn widen(y: Wire<'_>) -> Option<Wires<'_>> {
    widening::widen(y, &|operator, element| kernels::has(operator, element, y.builder.is_fast()))
}
