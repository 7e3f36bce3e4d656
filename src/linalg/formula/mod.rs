//! The notation that the methods are written in.

mod arithmetic;
mod axis;
mod loops;
mod matrix;
mod term;

pub(super) use axis::Axis;
pub(super) use loops::{iterate, repeat};
pub(super) use matrix::{largest, smallest};
pub(super) use term::Term;
