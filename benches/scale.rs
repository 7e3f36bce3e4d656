//! Time and peak memory of long traces and of large weights. Each row runs in a process of its own.

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use onnxarray::{Array, DType, argument, asarray, build, shape, sin};

fn chain(x: &Array, nodes: usize) -> onnxarray::Result<Array> {
    (0..nodes).try_fold(x.clone(), |y, node| if node % 2 == 0 { sin(&y) } else { Ok(y * x) })
}

/// Two in three operations have a scalar, and one in three a scalar that no other has.
fn chain_with_scalars(x: &Array, nodes: usize) -> onnxarray::Result<Array> {
    (0..nodes).try_fold(x.clone(), |x, node| match node % 3 {
        0 => sin(&x),
        1 => Ok(x * 0.5),
        _ => Ok(x + node),
    })
}

fn dense_layers(x: &Array, mebibytes: usize) -> onnxarray::Result<Array> {
    (0..mebibytes / 4).try_fold(x.clone(), |x, layer| {
        x.matmul(&asarray(vec![layer as f32 + 0.5; 1 << 20])?.reshape([1024, 1024])?)
    })
}

fn measure(kind: &str, size: usize) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let x = argument(shape!["N", 1024], DType::FLOAT32)?;
    let y = match kind {
        "nodes" => chain(&x, size)?,
        "nodes with scalars" => chain_with_scalars(&x, size)?,
        _ => dense_layers(&x, size)?,
    };
    let bytes = build([("x", &x)], [("y", &y)])?.to_bytes()?;
    let seconds = start.elapsed().as_secs_f64();
    println!(
        "| {size} {kind} | {seconds:.3} s | {} | {} MiB |",
        peak_memory().unwrap_or("unknown".into()),
        bytes.len() >> 20
    );
    Ok(())
}

/// Linux alone tells it this way.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: usize =
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(format!("{} MiB", kibibytes >> 10))
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, kind, size] = &std::env::args().collect::<Vec<_>>()[..] {
        return measure(kind, size.parse()?);
    }
    println!("| Model | Trace, build and encode | Peak memory | File |\n|---|---|---|---|");
    for row in [
        ["nodes", "10000"],
        ["nodes", "100000"],
        ["nodes", "1000000"],
        ["nodes with scalars", "1000000"],
        ["MiB of weights", "1024"],
    ] {
        assert!(Command::new(std::env::current_exe()?).args(row).status()?.success());
    }
    Ok(())
}
