//! One function, evaluated eagerly and then from a saved model that takes any length.

use onnxarray::{self as ox, Array, DType, Session, shape};

fn mean_drop_outliers(a: &Array) -> ox::Result<Array> {
    let keep = a.greater(-5.0)? & a.less(5.0)?;
    a.get(&keep)?.mean(..)
}

fn main() -> ox::Result<()> {
    let data = ox::asarray([-10.0, 0.5, 1.0, 5.0])?;
    println!("eager: {}", mean_drop_outliers(&data)?);

    let x = ox::argument(shape!["N"], DType::FLOAT64)?;
    let model = ox::build([("x", &x)], [("y", &mean_drop_outliers(&x)?)])?;
    let path = std::env::temp_dir().join("mean_drop_outliers.onnx");
    model.save(&path)?;
    println!("model: {}", Session::load(&path)?.run([("x", &data)])?["y"]);
    Ok(())
}
