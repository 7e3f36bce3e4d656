//! Prints which ONNX Runtime is in use, or where it was looked for.

fn main() -> onnxarray::Result<()> {
    let info = onnxarray::runtime_info()?;
    println!("ONNX Runtime {} at {:?}", info.version, info.path);
    println!("providers: {}", info.providers.join(", "));
    Ok(())
}
