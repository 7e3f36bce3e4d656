//! A quick, seeded stand-in for the fuzz targets.

use fastrand::Rng;
use onnxarray::model::{NamedValue, Value, random_tensor};

use crate::exercise;
use crate::generate::random_model;

fn mutated(rng: &mut Rng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.usize(1..3) {
        let (at, other) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
        match rng.usize(..8) {
            0 => bytes.truncate(at.max(1)),
            1 => bytes.insert(at, rng.u8(..)),
            2 => bytes[at] = [0, 0x1b, 0x7f, 0xff][rng.usize(..4)],
            3 => bytes[at] = bytes[other],
            _ => bytes[at] ^= 1 << rng.u8(..5),
        }
    }
    bytes
}

/// Checks that a good share of the mutants got past the reader, so that the tools saw them.
fn survive(originals: &[Vec<u8>], exercise: fn(&[u8]) -> bool, count: usize) {
    let rng = &mut Rng::with_seed(1);
    assert!(originals.iter().all(|bytes| exercise(bytes)));
    let mutants = originals.iter().cycle().take(count).map(|bytes| mutated(rng, bytes));
    let accepted = mutants.filter(|bytes| exercise(bytes)).count();
    assert!((count / 20..count).contains(&accepted), "{accepted} of {count}");
}

#[test]
fn mutated_models_are_refused_or_rewritten_faithfully() {
    let random =
        (0..6).map(|seed| random_model(&mut Rng::with_seed(seed), 6, true).to_bytes().unwrap());
    let files =
        ["dense", "branch"].map(|name| std::fs::read(format!("tests/models/{name}.onnx")).unwrap());
    survive(&random.chain(files).collect::<Vec<_>>(), exercise::rewrites, 2000);
}

#[test]
fn mutated_tensor_files_are_refused_or_converted_faithfully() {
    let tensor = |dtype, shape: &[usize]| random_tensor(dtype, shape, -9.0..=9.0, 0).unwrap();
    let mut originals = Vec::new();
    for dtype in ["float32", "string", "int4", "float6e2m3", "complex64", "bool"] {
        let named = NamedValue::new("x", tensor(dtype, &[2, 3]));
        originals.extend([named.to_bytes().unwrap(), named.to_npy().unwrap()]);
    }
    let map = Value::Map(Box::new([tensor("int64", &[2]), tensor("float32", &[2])]));
    originals.push(NamedValue::new("scores", Value::Sequence(vec![map])).to_bytes().unwrap());
    survive(&originals, exercise::values, 10_000);
}
