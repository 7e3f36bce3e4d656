//! The cost of tracing, exporting and evaluating from Rust.

use std::hint::black_box;

use criterion::Criterion;
use onnxarray::{Array, DType, Result, argument, build, linspace, shape, sin};

fn chain(x: &Array) -> Result<Array> {
    (0..1000).try_fold(x.clone(), |x, step| Ok(sin(&x)? * 0.5 + f64::from(step) / 1000.0))
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();

    let x = argument(shape!["N"], DType::FLOAT32)?;
    let y = chain(&x)?;
    criterion.bench_function("trace 3000 operations", |bench| {
        bench.iter(|| chain(black_box(&x)).unwrap())
    });
    criterion.bench_function("build 3000 operations", |bench| {
        bench.iter(|| build([("x", &x)], [("y", black_box(&y))]).unwrap())
    });

    for count in [8, 1_000_000] {
        let x = linspace(0, 1, count, true, DType::FLOAT32)?;
        criterion.bench_function(&format!("eager x + x, {count} items"), |bench| {
            bench.iter(|| black_box(&x) + &x)
        });
        criterion.bench_function(&format!("eager sum(exp(x) + x), {count} items"), |bench| {
            bench.iter(|| (black_box(&x).exp().unwrap() + &x).sum(..).unwrap());
        });
    }
    criterion.final_summary();
    Ok(())
}
