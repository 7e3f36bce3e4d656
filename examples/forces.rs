//! Exports the Lennard-Jones energy of any number of particles, and the force on each.

use onnxarray::proto::ModelProto;
use onnxarray::{self as ox, Array, DType, Session, idx, shape};

fn energy(positions: &Array) -> ox::Result<Array> {
    let offsets = positions.get(idx![.., None])? - positions;
    let squares = ox::square(&offsets)?.sum(-1)?;
    // A particle does not act on itself. Masking the result instead would leave 0 × ∞ in the forces.
    let count = positions.dynamic_shape().get(0)?;
    let is_itself = ox::eye(&count, &count, 0, DType::BOOL)?;
    let sixth = ox::pow(ox::r#where(&is_itself, 1.0, squares)?, -3.0)?;
    Ok((ox::square(&sixth)? - sixth).sum(..)? * 2.0)
}

fn model() -> ox::Result<ModelProto> {
    let positions = ox::argument(shape!["particles", 3], DType::FLOAT64)?;
    let (total, slopes) = ox::value_and_grad(energy)(&positions)?;
    ox::build([("positions", &positions)], [("energy", &total), ("forces", &-slopes)])
}

fn main() -> ox::Result<()> {
    let model = model()?;
    model.save(std::env::temp_dir().join("forces.onnx"))?;
    let triangle = ox::asarray([[0.0, 0.0, 0.0], [1.1, 0.0, 0.0], [0.0, 1.3, 0.0]])?;
    let results = Session::new(&model)?.run([("positions", &triangle)])?;
    println!("energy: {:.4}\nforces:\n{:.4}", results["energy"], results["forces"]);
    Ok(())
}

#[test]
fn a_pair_follows_the_closed_form() -> ox::Result<()> {
    let r = 1.5_f64;
    let pair = ox::asarray([[0.0, 0.0, 0.0], [0.0, r, 0.0]])?;
    let results = Session::new(&model()?)?.run([("positions", &pair)])?;
    let push = 48.0 * r.powi(-13) - 24.0 * r.powi(-7);
    let expected = ox::asarray([[0.0, -push, 0.0], [0.0, push, 0.0]])?;
    assert!((results["energy"].item::<f64>()? - 4.0 * (r.powi(-12) - r.powi(-6))).abs() < 1e-12);
    assert!((&results["forces"] - expected).abs()?.max(..)?.item::<f64>()? < 1e-12);
    Ok(())
}
