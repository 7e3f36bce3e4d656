//! The `onnxarray` command, for `cargo install`.

use std::process::ExitCode;

fn main() -> ExitCode {
    onnxarray_cli::main(std::env::args_os().skip(1), None).into()
}
