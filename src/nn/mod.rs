//! Neural networks.

mod quantize;

pub use quantize::quantize;
