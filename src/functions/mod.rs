//! The standard's functions, one file for each of its chapters.

mod creation;
mod data_types;
mod elementwise;
mod embedding;
mod indexing;
mod linear_algebra;
mod lookup;
mod manipulation;
mod methods;
mod operators;
mod options;
mod ranges;
mod searching;
mod sets;
mod sorting;
mod statistics;
mod utilities;

pub use creation::*;
pub use data_types::*;
pub use elementwise::*;
pub use embedding::*;
pub use indexing::*;
pub use linear_algebra::*;
pub use manipulation::*;
pub use options::*;
pub use ranges::*;
pub use searching::*;
pub use sets::*;
pub use sorting::*;
pub use statistics::*;
pub use utilities::*;
