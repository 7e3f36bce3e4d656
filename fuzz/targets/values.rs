//! The readers and writers of `.npy` and `.pb` files.

#![no_main]

#[allow(dead_code)]
#[path = "../../tests/model/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::values(bytes);
});
