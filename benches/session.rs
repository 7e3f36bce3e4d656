//! A run of `Session` beside one of plain `ort`: `cargo bench --bench session`.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use onnxarray::{self as ox, DType, RunOptions, Session, SessionOptions, shape};
use ort::value::TensorRef;

fn main() -> Result<(), Box<dyn Error>> {
    let x = ox::argument(shape!["N"], DType::FLOAT32)?;
    let model = ox::build([("x", &x)], [("y", &(&x + 1.0))])?;
    let ours = Session::with_options(&model, &SessionOptions::default().threads(1))?;
    let environment = ort::init_from(ox::runtime_info()?.path)?.build()?;
    let mut theirs = ort::session::Session::builder(&environment)?
        .with_intra_threads(1)?
        .commit_from_memory(&model.to_bytes()?)?;
    let (plain, limited) = (RunOptions::default(), RunOptions::default().timeout(Duration::MAX));

    for (size, count, calls) in [("8 items", 8, 200), ("4 MiB", 1 << 20, 1)] {
        let items = vec![1_f32; count];
        let array = ox::asarray(items.clone())?;
        let borrowed = |options| {
            let outputs = ours.run_with([("x", &items)], options).unwrap();
            black_box(outputs.view::<f32>("y").unwrap());
        };
        let mut jobs: [(&str, &mut dyn FnMut()); 4] = [
            ("ort", &mut || {
                let x = TensorRef::from_array_view(([count], &items[..])).unwrap();
                let outputs = theirs.run(ort::inputs!["x" => x]).unwrap();
                black_box(outputs["y"].try_extract_tensor::<f32>().unwrap());
            }),
            ("run_with", &mut || borrowed(&plain)),
            ("run_with and a time limit", &mut || borrowed(&limited)),
            ("run", &mut || drop(black_box(ours.run([("x", &array)]).unwrap()))),
        ];
        // The jobs take turns, and each keeps its best one.
        let mut best = [Duration::MAX; 4];
        for _ in 0..500 {
            for ((_, job), best) in jobs.iter_mut().zip(&mut best) {
                job();
                let start = Instant::now();
                (0..calls).for_each(|_| job());
                *best = (start.elapsed() / calls).min(*best);
            }
        }
        for ((name, _), time) in jobs.iter().zip(best) {
            println!("{size:8} {name:26} {time:>10.2?} {:.2}x", time.div_duration_f64(best[0]));
        }
    }
    Ok(())
}
