//! Fits a softmax classifier to Fisher's irises eagerly, exports it, and scores the saved model.

mod irises;

use std::error::Error;

use onnxarray::{self as ox, Array, DType, Reduce, Session, idx, proto::ModelProto, shape};

const STEPS: usize = 500;
const LEARNING_RATE: f64 = 0.5;

struct Classifier {
    mean: Array,
    scale: Array,
    weights: Array,
    bias: Array,
}

impl Classifier {
    fn fit(x: &Array, labels: &Array) -> ox::Result<Self> {
        let (weights, bias) = (ox::zeros([4, 3], DType::FLOAT32)?, ox::zeros([3], DType::FLOAT32)?);
        let mut model = Self { mean: x.mean(0)?, scale: x.std(0)?, weights, bias };
        let targets = labels
            .get(idx![.., None])?
            .equal(ox::arange(0, 3, 1, None)?)?
            .astype(DType::FLOAT32)?;
        let features = model.standardize(x).matrix_transpose()?;
        for _ in 0..STEPS {
            let step =
                (model.probabilities(x)? - &targets) * LEARNING_RATE / labels.size().unwrap_or(1);
            model.weights -= features.matmul(&step)?;
            model.bias -= step.sum(0)?;
        }
        Ok(model)
    }

    fn standardize(&self, x: &Array) -> Array {
        (x - &self.mean) / &self.scale
    }

    fn probabilities(&self, x: &Array) -> ox::Result<Array> {
        let each_row = || Reduce::over(1).keepdims(true);
        let scores = self.standardize(x).matmul(&self.weights)? + &self.bias;
        let odds = (&scores - scores.max(each_row())?).exp()?;
        Ok(&odds / odds.sum(each_row())?)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (flowers, labels) = irises::read()?;
    let classifier = Classifier::fit(&flowers, &labels)?;

    let x = ox::argument(shape!["batch", 4], DType::FLOAT32)?;
    let probabilities = classifier.probabilities(&x)?;
    let outputs = [("species", &probabilities.argmax(1)?), ("probabilities", &probabilities)];
    let path = std::env::temp_dir().join("iris.onnx");
    ox::build([("x", &x)], outputs)?.save(&path)?;

    let model = ModelProto::load(&path)?;
    let predicted = &Session::new(&model)?.run([("x", &flowers)])?["species"];
    println!("accuracy: {:.3}", predicted.equal(&labels)?.mean(..)?);
    println!("nodes:    {}", model.graph.as_ref().map_or(0, |graph| graph.node.len()));
    println!("xxh3:     {:032x}", xxhash_rust::xxh3::xxh3_128(&model.to_bytes()?));
    Ok(())
}
