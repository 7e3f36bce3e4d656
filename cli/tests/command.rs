//! Runs the Python tests in this folder on the built command. They take their expected values from
//! NumPy, Pillow and the `onnx`, `onnxruntime` and `skl2onnx` packages.

use std::process::Command;

#[test]
fn the_command_agrees_with_the_python_packages() {
    let output = Command::new("python")
        .args(["-m", "pytest", "-q", "-p", "no:cacheprovider", "tests"])
        .env("ONNXARRAY_COMMAND", env!("CARGO_BIN_EXE_onnxarray"))
        .output()
        .unwrap();
    let [report, errors] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{report}{errors}");
}
