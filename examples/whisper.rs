//! Exports Whisper's log-mel front end and its encoder as one model, from raw samples.

mod hub;

use std::f64::consts::PI;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use onnxarray::fft::{self, Frames};
use onnxarray::nn::{self, Attention, Window};
use onnxarray::{self as ox, Array, BuildOptions, Checkpoint, DType, Math, Reduce, idx, shape};

const RATE: f64 = 16_000.0;
const FRAME: usize = 400;
const HOP: usize = 160;
const BANDS: usize = 80;
const HEAD_WIDTH: usize = 64;

/// Export the encoder of openai/whisper-tiny as an ONNX model, from 30 seconds of sound at 16 kHz.
#[derive(Parser)]
struct Options {
    model: PathBuf,
    #[command(flatten)]
    weights: hub::Weights,
}

/// Triangles of equal area, evenly spaced on Slaney's mel scale: linear up to 1 kHz, then
/// logarithmic.
fn mel_filters() -> ox::Result<Array> {
    let step = 6.4_f64.ln() / 27.0;
    let top = 15.0 + (RATE / 2.0 / 1000.0).ln() / step;
    let hertz = |mel: f64| {
        if mel < 15.0 { mel * 200.0 / 3.0 } else { 1000.0 * ((mel - 15.0) * step).exp() }
    };
    let corners: Vec<_> =
        (0..BANDS + 2).map(|at| hertz(top * at as f64 / (BANDS + 1) as f64)).collect();
    let corners = ox::asarray(corners)?.get(idx![.., None])?;
    let (low, peak, high) = (corners.get(..-2)?, corners.get(idx![1..-1])?, corners.get(2..)?);
    let bins = ox::arange(0, FRAME / 2 + 1, 1, DType::FLOAT64)? * (RATE / FRAME as f64);
    let height = ox::minimum((&bins - &low) / (&peak - &low), (&high - bins) / (&high - peak))?;
    (ox::maximum(height, 0.0)? * 2.0 / (high - low)).astype(DType::FLOAT32)
}

fn log_mel(samples: &Array) -> ox::Result<Array> {
    let hann: Vec<_> = (0..FRAME).map(|at| (PI * at as f64 / FRAME as f64).sin().powi(2)).collect();
    let spectra = fft::stft(samples, Frames::of(FRAME).hop(HOP).window(&ox::asarray(hann)?))?;
    let power = ox::square(&ox::real(&spectra)?)? + ox::square(&ox::imag(&spectra)?)?;
    let levels =
        ox::log10(&ox::maximum(mel_filters()?.matmul(&power.get(idx![..., ..-1])?)?, 1e-10)?)?;
    let floor = levels.max(Reduce::over([1, 2]).keepdims(true))? - 8.0;
    Ok((ox::maximum(levels, floor)? + 4.0) / 4.0)
}

struct Encoder(Checkpoint);

impl Encoder {
    fn array(&self, name: &str) -> ox::Result<Array> {
        self.0.array(&format!("model.encoder.{name}"))
    }

    fn parameters(&self, name: &str) -> ox::Result<(Array, Option<Array>)> {
        Ok((self.array(&format!("{name}.weight"))?, self.array(&format!("{name}.bias")).ok()))
    }

    fn linear(&self, x: &Array, name: &str) -> ox::Result<Array> {
        let (weight, bias) = self.parameters(name)?;
        Ok(bias.iter().fold(x.matmul(&weight.matrix_transpose()?)?, |y, bias| y + bias))
    }

    fn norm(&self, x: &Array, name: &str) -> ox::Result<Array> {
        let (weight, bias) = self.parameters(name)?;
        nn::layer_norm(x, Some(&weight), bias.as_ref(), 1e-5)
    }

    fn layer(&self, x: Array, layer: usize) -> ox::Result<Array> {
        let part = |name: &str| format!("layers.{layer}.{name}");
        let (normed, sizes) = (self.norm(&x, &part("self_attn_layer_norm"))?, x.dynamic_shape());
        let heads = |name: &str| {
            let split = ox::sizes![
                sizes.get(..2)?,
                ox::floor_divide(sizes.get(2)?, HEAD_WIDTH)?,
                HEAD_WIDTH
            ];
            ox::moveaxis(
                &self.linear(&normed, &part(&format!("self_attn.{name}_proj")))?.reshape(split)?,
                2,
                1,
            )
        };
        let attended = nn::attention(&heads("q")?, &heads("k")?, &heads("v")?, Attention::new())?;
        let x = x + self.linear(
            &ox::moveaxis(&attended, 1, 2)?.reshape(&sizes)?,
            &part("self_attn.out_proj"),
        )?;
        let hidden = self.linear(&self.norm(&x, &part("final_layer_norm"))?, &part("fc1"))?;
        Ok(x + self.linear(&nn::gelu(&hidden)?, &part("fc2"))?)
    }

    fn states(&self, features: &Array, positions: &Array) -> ox::Result<Array> {
        let mut x = features.clone();
        for stride in [1, 2] {
            let (weight, bias) = self.parameters(&format!("conv{stride}"))?;
            x = nn::gelu(&nn::conv(
                &x,
                &weight,
                bias.as_ref(),
                Window::new().stride(stride).padding(1),
            )?)?;
        }
        let mut layers =
            (0..).take_while(|layer| self.array(&format!("layers.{layer}.fc1.bias")).is_ok());
        let x =
            layers.try_fold(x.matrix_transpose()? + positions, |x, layer| self.layer(x, layer))?;
        self.norm(&x, "layer_norm")
    }
}

fn export(options: Options) -> hub::Outcome {
    let encoder = Encoder(options.weights.load("openai/whisper-tiny")?);
    let positions = encoder.array("embed_positions.weight")?;
    let length = positions.shape()[0].known().unwrap_or_default() * 2 * HOP;
    let samples = ox::argument(shape!["batch", length], DType::FLOAT32)?;
    let features = log_mel(&samples)?;
    let outputs = [("features", &features), ("states", &encoder.states(&features, &positions)?)];
    let model =
        ox::build_with([("samples", &samples)], outputs, &BuildOptions::new().math(Math::Fast))?;
    Ok(model.save(options.model)?)
}

fn main() -> ExitCode {
    hub::status(export(Options::parse()))
}
