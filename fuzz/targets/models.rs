//! The reader of models, the rewrites, `diff` and the pictures.

#![no_main]

#[allow(dead_code)]
#[path = "../../tests/model/exercise.rs"]
mod exercise;

use onnxarray::model;
use onnxarray::proto::ModelProto;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if exercise::rewrites(bytes) {
        let valid = ModelProto::from_bytes(bytes).unwrap();
        let pictures = model::to_dot(&valid).unwrap() + &model::to_svg(&valid).unwrap();
        assert!(pictures.chars().all(|c| c == '\n' || !c.is_control()));
    }
});
