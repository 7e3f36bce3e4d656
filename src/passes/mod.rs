//! Rewrites of a [`Function`]. Each pass takes linear time, and each runs a fixed number of times.
//!
//! The first passes bring a program to one spelling, so that the later ones match that alone. A
//! rule returns the node that replaces the one it is given, or `None` if it does not apply.

mod broadcasts;
mod fusion;
mod inspect;
mod layout;
mod marks;
mod partial_sorts;
mod scaling;
mod selections;
mod siblings;
mod spelling;
#[cfg(test)]
mod tests;
mod ties;

use crate::graph::{Control, Function, Math, Op, Shared};

pub(crate) fn simplify(function: Function, math: Math) -> Function {
    simplify_alone(ties::hold(function), math)
}

/// Simplifies a function, and each of its bodies by itself.
fn simplify_alone(mut function: Function, math: Math) -> Function {
    function = with_bodies(marks::remove(function), |body| simplify_alone(body, math));
    function = spelling::respell(function);
    function = partial_sorts::shorten(function);
    function = broadcasts::drop_implied(function);
    function = layout::sink(function);
    function = selections::reduce_in_place(function, math);
    function = siblings::merge(function);
    // Merging brings in transposes and reshapes of its own.
    function = layout::sink(function);
    if math == Math::Fast {
        function = scaling::fold_into_weights(function);
        function = fusion::fuse(function);
    }
    function
}

/// Applies a pass to the bodies of branches, loops and calls.
fn with_bodies(function: Function, pass: impl Fn(Function) -> Function) -> Function {
    function.rewrite(|f, id, _| {
        let Op::Control(control) = &f[id].op else { return None };
        let bodies = control.bodies.iter().cloned().map(&pass).collect();
        let control =
            Control { course: control.course.clone(), bodies, outputs: control.outputs.clone() };
        let (inputs, ty) = (f[id].inputs.clone(), f[id].ty.clone());
        Some(f.add_typed(Op::Control(Shared::new(control)), &inputs, ty))
    })
}
