//! Rewrites of a [`Function`]. Each pass takes linear time, and each runs a fixed number of times.
//!
//! The first passes bring a program to one spelling, so that the later ones match that alone.

mod broadcasts;
mod factors;
mod fusion;
mod inspect;
mod layout;
mod scaling;
mod selections;
mod siblings;
mod spelling;

use crate::graph::{Control, Function, Math, Op, Shared};

pub(crate) fn simplify(function: Function, math: Math) -> Function {
    let function =
        layout::sink(broadcasts::drop_implied(spelling::respell(in_bodies(function, math))));
    let function = layout::sink(siblings::merge(selections::reduce_in_place(function, math)));
    match math {
        Math::Exact => function,
        Math::Fast => scaling::fold_into_weights(fusion::fuse(function)),
    }
}

/// Simplifies the bodies of branches and loops, each by itself.
fn in_bodies(function: Function, math: Math) -> Function {
    function.rewrite(|f, id, _| {
        let Op::Control(control) = &f[id].op else { return None };
        let bodies = control.bodies.iter().map(|body| simplify(body.clone(), math)).collect();
        let control = Control { course: control.course, bodies, outputs: control.outputs.clone() };
        let (inputs, ty) = (f[id].inputs.clone(), f[id].ty.clone());
        Some(f.add_typed(Op::Control(Shared::new(control)), &inputs, ty))
    })
}
