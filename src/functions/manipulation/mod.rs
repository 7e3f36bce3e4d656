//! Functions that move items and never look at them, so that they work on every dtype.

mod axes;
mod joining;
mod repeating;

pub use axes::*;
pub use joining::*;
pub use repeating::*;
