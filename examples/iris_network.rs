//! Fits a network with a hidden layer to Fisher's irises, with `grad` and `jit`.

mod irises;

use std::error::Error;

use onnxarray::{self as ox, Array, DType, extra, idx};

const HIDDEN: usize = 8;
const STEPS: usize = 500;
const LEARNING_RATE: f64 = 0.5;

/// The weights and the bias of each layer.
type Network = [Array; 4];

fn scores([w1, b1, w2, b2]: &Network, x: &Array) -> ox::Result<Array> {
    Ok(ox::tanh(&(x.matmul(w1)? + b1))?.matmul(w2)? + b2)
}

fn cross_entropy(network: &Network, x: &Array, labels: &Array) -> ox::Result<Array> {
    let logarithms = extra::log_softmax(&scores(network, x)?, 1)?;
    Ok(-ox::take_along_axis(&logarithms, &labels.get(idx![.., None])?, 1)?.mean(..)?)
}

fn fit(x: &Array, labels: &Array) -> ox::Result<Network> {
    let step = ox::jit(|network: &Network| {
        let slopes = ox::grad(|own| cross_entropy(own, x, labels))(network)?;
        Ok(std::array::from_fn(|i| &network[i] - &slopes[i] * LEARNING_RATE))
    });
    let mut random = fastrand::Rng::with_seed(0);
    let mut weights = |rows: usize, columns: usize| {
        let items: Vec<_> = (0..rows * columns).map(|_| random.f32() - 0.5).collect();
        ox::asarray(items)?.reshape([rows, columns])
    };
    let bias = |count: usize| ox::zeros(count, DType::FLOAT32);
    let first = [weights(4, HIDDEN)?, bias(HIDDEN)?, weights(HIDDEN, 3)?, bias(3)?];
    (0..STEPS).try_fold(first, |network, _| step(&network))
}

fn accuracy() -> Result<f64, Box<dyn Error>> {
    let (flowers, labels) = irises::read()?;
    let x = (&flowers - flowers.mean(0)?) / flowers.std(0)?;
    Ok(scores(&fit(&x, &labels)?, &x)?.argmax(1)?.equal(&labels)?.mean(..)?.item()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("accuracy on the fitted flowers: {:.3}", accuracy()?);
    Ok(())
}

#[test]
fn the_network_learns() {
    assert!(accuracy().unwrap() > 0.97);
}
