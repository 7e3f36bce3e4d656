//! Exports one step of gradient descent, and trains by running that model in a loop.
//!
//! The loop needs nothing but ONNX Runtime, so it could as well run on a device or in a browser.

use onnxarray::proto::ModelProto;
use onnxarray::{self as ox, Array, DType, Session, shape};

const STEPS: usize = 200;
const LEARNING_RATE: f64 = 0.2;

/// From a batch and the parameters of a linear model, to its loss and better parameters.
fn training_step() -> ox::Result<ModelProto> {
    let floats = |shape| ox::argument(shape, DType::FLOAT32);
    let (x, y) = (floats(shape!["batch", 2])?, floats(shape!["batch"])?);
    let (w, b) = (floats(shape![2])?, floats(shape![])?);

    let error = |(w, b): &(Array, Array)| ox::square(&(x.matmul(w)? + b - &y))?.mean(..);
    let (loss, (dw, db)) = ox::value_and_grad(error)(&(w.clone(), b.clone()))?;
    let (next_w, next_b) = (&w - dw * LEARNING_RATE, &b - db * LEARNING_RATE);
    ox::build(
        [("x", &x), ("y", &y), ("w", &w), ("b", &b)],
        [("loss", &loss), ("next_w", &next_w), ("next_b", &next_b)],
    )
}

/// The parameters for points on the plane `2 u - 3 v + 1`.
fn train() -> ox::Result<(Array, Array)> {
    let session = Session::new(&training_step()?)?;
    let x = ox::asarray([[1.0_f32, 0.0], [0.0, 1.0], [-1.0, 1.0], [1.0, -2.0]])?;
    let y = ox::asarray([3.0_f32, -2.0, -4.0, 9.0])?;
    let (mut w, mut b) = (ox::zeros(2, DType::FLOAT32)?, ox::zeros((), DType::FLOAT32)?);
    for step in 0..STEPS {
        let results = session.run([("x", &x), ("y", &y), ("w", &w), ("b", &b)])?;
        (w, b) = (results["next_w"].clone(), results["next_b"].clone());
        if step % 50 == 0 {
            println!("step {step:3}: loss {:.6}", results["loss"]);
        }
    }
    Ok((w, b))
}

fn main() -> ox::Result<()> {
    let (w, b) = train()?;
    println!("w = {w:.3}, b = {b:.3}");
    Ok(())
}

#[test]
fn the_loop_finds_the_plane() {
    let (w, b) = train().unwrap();
    assert_eq!(format!("{w:.3} {b:.3}"), "[2.000, -3.000] 1.000");
}
