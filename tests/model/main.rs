//! The structural tools on generated models. cli/tests checks them against the `onnx` package.

mod exercise;
mod generate;
mod mutation;
mod structure;
