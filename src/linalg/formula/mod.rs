//! The notation that the methods are written in.

mod axis;
mod loops;
mod matrix;
mod scaling;

pub(super) use axis::Axis;
pub(super) use loops::{iterate, repeat};
pub(super) use matrix::{largest, smallest};

pub(super) use crate::term::Term;
