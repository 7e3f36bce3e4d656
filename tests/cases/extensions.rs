//! `fft` and `extra` through the Rust API. The comparison with NumPy covers their arguments.

use std::f64::consts::TAU;

use onnxarray::extra::*;
use onnxarray::fft::*;
use onnxarray::*;

use crate::paths::cases;

/// The largest error, relative to the peak, in the transform of a pure tone.
fn error_on_a_tone(length: usize, dtype: DType, is_symbolic: bool) -> Result<f64> {
    let frequency = length / 3;
    let sample = |k: usize| Complex::cis(TAU * (k * frequency % length) as f64 / length as f64);
    let tone = asarray((0..length).map(sample).collect::<Vec<_>>())?.astype(dtype.clone())?;
    let x = argument([if is_symbolic { Dim::from("N") } else { length.into() }], dtype)?;
    let peak = one_hot(&asarray(frequency as i64)?, x.dynamic_size(), 0, None)?;
    let error = (fft(&x, Transform::over(0).norm(Norm::Forward))? - peak).abs()?.max(..)?;
    Session::new(&build([("x", &x)], [("error", &error)])?)?.run([("x", &tone)])?["error"].item()
}

#[test]
fn transforms_are_accurate_on_any_length() -> Result<()> {
    for length in [1, 2, 3, 47, 64, 106, 400, 1000, 2209, 10_007, 44_100] {
        for (dtype, bound) in [(DType::COMPLEX64, 1e-6), (DType::COMPLEX128, 2e-15)] {
            for is_symbolic in [false, true] {
                let error = error_on_a_tone(length, dtype.clone(), is_symbolic)?;
                assert!(error < bound, "{length} {dtype}, symbolic {is_symbolic}: {error:e}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_length_that_turns_out_to_be_zero_gives_an_empty_spectrum() -> Result<()> {
    for dtype in [DType::FLOAT32, DType::FLOAT64] {
        let x = argument(shape!["N", "M"], dtype.clone())?;
        let session = Session::new(&build([("x", &x)], [("y", &real(&fftn(&x, ..)?)?)])?)?;
        for sizes in [[0, 3], [3, 0]] {
            let empty = zeros(sizes, dtype.clone())?;
            assert_eq!(session.run([("x", &empty)])?["y"].shape(), empty.shape());
        }
    }
    Ok(())
}

#[test]
fn sizes_may_be_symbolic() -> Result<()> {
    cases! {
        (x = [1., 2., 6.]): irfft(&rfft(x, 0)?, Transform::over(0).lengths(x.dynamic_size())) => [1., 2., 6.], within 1e-14;
        (x = [5_i16, 6], n = 3): pad(x, 0, n, -1) => [5_i16, 6, -1, -1, -1];
        (x = ["a"], n = 1): pad(x, n, 0, "") => ["", "a"];
        (x = [1, 2, 3], n = 5): pad(x, n, 0, Padding::Symmetric) => [2, 3, 3, 2, 1, 1, 2, 3];
        (x = [1., f64::NAN, 3.], k = 2): Ok(top_k(x, k, 0, Top::Largest)?.1) => [1_i64, 2];
        (x = [0, 1, 2]): fftshift(x, ..) => [2, 0, 1];
    }
    Ok(())
}

#[test]
fn graphs_are_what_one_would_write() -> Result<()> {
    let x = argument(shape!["N", 8, 8], DType::FLOAT32)?;
    let operators = |y: Array, math| {
        let graph = build_with([("x", &x)], [("y", &y)], &BuildOptions::default().math(math))?
            .graph
            .unwrap();
        Ok::<_, Error>(graph.node.iter().map(|node| node.op_type()).collect::<Vec<_>>().join(" "))
    };
    let scores = einsum("bqd,bkd->bqk", &[x.clone(), x.clone()])?;
    assert_eq!(operators(softmax(&scores, -1)?, Math::Fast)?, "Transpose MatMul Softmax");
    assert_eq!(operators(softmax(&x, -1)?, Math::Exact)?, "ReduceMax Sub Exp ReduceSum Div");
    assert_eq!(operators(pad(&x, [0, 1, 1], [0, 2, 2], 0)?, Math::Exact)?, "Pad");
    assert_eq!(operators(real(&fft(&x, -1)?)?, Math::Exact)?, "Unsqueeze DFT Gather");
    assert_eq!(rfft(&x, Transform::over(1).lengths(6))?.shape(), &shape!["N", 4, 8]);
    Ok(())
}
