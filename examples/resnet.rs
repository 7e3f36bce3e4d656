//! Exports the image classifier ResNet-18, from its weights and array code.

mod hub;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use onnxarray::nn::{self, Window};
use onnxarray::{self as ox, Array, BuildOptions, Checkpoint, DType, Math, idx, shape};

/// Export timm/resnet18.a1_in1k as an ONNX model, from normalized images to logits.
#[derive(Parser)]
struct Options {
    model: PathBuf,
    #[command(flatten)]
    weights: hub::Weights,
}

struct ResNet(Checkpoint);

impl ResNet {
    fn has(&self, layer: &str) -> bool {
        self.0.names().any(|name| name.starts_with(layer))
    }

    /// A convolution, with the batch norm that follows it folded into its weights.
    fn conv(&self, x: &Array, conv: &str, norm: &str, stride: usize) -> ox::Result<Array> {
        let of_norm = |name: &str| self.0.array(&format!("{norm}.{name}"));
        let gain = of_norm("weight")? / (of_norm("running_var")? + 1e-5).sqrt()?;
        let bias = of_norm("bias")? - of_norm("running_mean")? * &gain;
        let weight =
            self.0.array(&format!("{conv}.weight"))? * gain.get(idx![.., None, None, None])?;
        let size = weight.shape()[2].known().unwrap_or(1);
        nn::conv(x, &weight, Some(&bias), Window::new().stride(stride).padding(size / 2))
    }

    fn block(&self, x: &Array, name: &str) -> ox::Result<Array> {
        let part = |part: &str| format!("{name}.{part}");
        let (stride, shortcut) = match self.has(&part("downsample")) {
            true => (2, self.conv(x, &part("downsample.0"), &part("downsample.1"), 2)?),
            false => (1, x.clone()),
        };
        let hidden = nn::relu(&self.conv(x, &part("conv1"), &part("bn1"), stride)?)?;
        nn::relu(&(self.conv(&hidden, &part("conv2"), &part("bn2"), 1)? + shortcut))
    }

    fn logits(&self, images: &Array) -> ox::Result<Array> {
        let stem = nn::relu(&self.conv(images, "conv1", "bn1", 2)?)?;
        let mut x = nn::max_pool(&stem, 3, Window::new().stride(2).padding(1))?;
        for stage in 1..=4 {
            let names = (0..).map(|block| format!("layer{stage}.{block}"));
            x = names
                .take_while(|name| self.has(name))
                .try_fold(x, |x, name| self.block(&x, &name))?;
        }
        let weight = self.0.array("fc.weight")?.matrix_transpose()?;
        Ok(x.mean([2, 3])?.matmul(&weight)? + self.0.array("fc.bias")?)
    }
}

fn export(options: Options) -> hub::Outcome {
    let network = ResNet(options.weights.load("timm/resnet18.a1_in1k")?);
    let images = ox::argument(shape!["batch", 3, 224, 224], DType::FLOAT32)?;
    let fast = BuildOptions::new().math(Math::Fast);
    let model =
        ox::build_with([("images", &images)], [("logits", &network.logits(&images)?)], &fast)?;
    Ok(model.save(options.model)?)
}

fn main() -> ExitCode {
    hub::status(export(Options::parse()))
}
