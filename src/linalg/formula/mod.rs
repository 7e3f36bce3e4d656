//! The notation that the methods are written in.

mod axis;
mod blocks;
mod loops;
mod matrix;
mod scaling;

pub(super) use axis::Axis;
pub(super) use blocks::Block;
pub(super) use loops::{by_size, collect, iterate, repeat};
pub(super) use matrix::{largest, smallest};

pub(super) use crate::term::Term;
