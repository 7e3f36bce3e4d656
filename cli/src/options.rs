//! Options that several commands share.

use std::convert::Infallible;
use std::ops::RangeInclusive;
use std::path::Path;

use clap::Args;
use onnxarray::model::{Given, Inputs, Tolerance};
use onnxarray::{Result, SessionOptions, runtime_info};

#[derive(Args)]
#[command(next_help_heading = "Inputs (random unless given)")]
pub(crate) struct InputOptions {
    /// A .npy or .pb file for an input, a .npz archive of inputs by name, or a folder with input_0.pb and so on
    #[arg(short, long = "input", value_name = "[NAME=]PATH", value_parser = given)]
    inputs: Vec<Given>,
    /// The size of a named axis [default: 1]
    #[arg(long = "dim", value_name = "NAME=SIZE", value_parser = dim)]
    dims: Vec<(String, usize)>,
    /// The whole shape of one input, such as x=2,3
    #[arg(long = "shape", value_name = "NAME=SIZES", value_parser = named_shape)]
    shapes: Vec<(String, Shape)>,
    /// The range of random items, for all inputs or for one [default: -10:10]
    #[arg(long = "range", value_name = "[NAME=]LOW:HIGH", value_parser = named_range, allow_hyphen_values = true)]
    ranges: Vec<(Option<String>, RangeInclusive<f64>)>,
    /// The seed of random items
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl From<InputOptions> for Inputs {
    fn from(options: InputOptions) -> Self {
        let mut inputs = Self::default();
        (inputs.given, inputs.seed) = (options.inputs, options.seed);
        inputs.dims.extend(options.dims);
        inputs.shapes.extend(options.shapes);
        for (name, range) in options.ranges {
            match name {
                Some(name) => drop(inputs.ranges.insert(name, range)),
                None => inputs.range = range,
            }
        }
        inputs
    }
}

#[derive(Args)]
#[command(next_help_heading = "Runtime")]
pub(crate) struct RuntimeOptions {
    /// Turn the runtime's graph optimizer off
    #[arg(long)]
    pub(crate) no_optimize: bool,
    /// An execution provider, such as CUDA, to prefer to the CPU
    #[arg(long, value_name = "NAME")]
    provider: Vec<String>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "COUNT")]
    threads: Option<usize>,
}

impl RuntimeOptions {
    pub(crate) fn session(&self) -> SessionOptions {
        let options = SessionOptions::default().optimize(!self.no_optimize);
        options
            .threads(self.threads.unwrap_or(0))
            .providers(self.provider.iter().map(|name| provider(name)))
    }
}

/// A provider's full name, given that or a short one such as `cuda`.
pub(crate) fn provider(name: &str) -> String {
    let full = format!("{name}ExecutionProvider");
    let available = runtime_info().map(|info| info.providers).unwrap_or_default();
    available
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(&full))
        .unwrap_or_else(|| name.into())
}

#[derive(Args)]
#[command(next_help_heading = "Tolerance (|actual - expected| <= ATOL + RTOL * |expected|)")]
pub(crate) struct ToleranceOptions {
    /// The absolute tolerance for floats [default: that of a test directory's config.txt, or 0.00001]
    #[arg(long)]
    atol: Option<f64>,
    /// The relative tolerance for floats [default: that of a test directory's config.txt, or 0.001]
    #[arg(long)]
    rtol: Option<f64>,
}

impl ToleranceOptions {
    pub(crate) fn get(&self) -> Result<Tolerance> {
        Tolerance::partial(self.atol, self.rtol)
    }
}

/// An alias, since clap takes a field that is written as `Vec` for a repeated option.
pub(crate) type Shape = Vec<usize>;

/// Both names and paths can hold `=`, so the split that leads to a file wins.
pub(crate) fn given(text: &str) -> Result<Given, Infallible> {
    let splits = || text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let split = splits().find(|(_, path)| Path::new(path).exists()).or_else(|| splits().next());
    Ok(match split {
        Some((name, path)) if !Path::new(text).exists() => {
            Given::NamedFile(name.into(), path.into())
        }
        _ => Given::Path(text.into()),
    })
}

fn size(text: &str) -> Result<usize, String> {
    text.trim().parse().map_err(|_| format!("{text:?} is not a size"))
}

fn dim(text: &str) -> Result<(String, usize), String> {
    let (name, value) = text.rsplit_once('=').ok_or("write it as N=4")?;
    Ok((name.into(), size(value)?))
}

/// Reads `2,3`, `2x3`, `[2, 3]`, and the empty shape of a scalar.
pub(crate) fn shape(text: &str) -> Result<Shape, String> {
    let sizes = text.trim_matches(['[', ']', '(', ')', ' ']);
    sizes.split_terminator([',', 'x']).map(size).collect()
}

fn named_shape(text: &str) -> Result<(String, Shape), String> {
    let (name, sizes) = text.rsplit_once('=').ok_or("write it as x=2,3")?;
    Ok((name.into(), shape(sizes)?))
}

pub(crate) fn range(text: &str) -> Result<RangeInclusive<f64>, String> {
    let ends = text.split_once(':').or_else(|| text.split_once(','));
    match ends.map(|(low, high)| (low.trim().parse::<f64>(), high.trim().parse::<f64>())) {
        Some((Ok(low), Ok(high))) if low <= high => Ok(low..=high),
        _ => Err("write it as -1:1, with the lower end first".into()),
    }
}

fn named_range(text: &str) -> Result<(Option<String>, RangeInclusive<f64>), String> {
    match text.rsplit_once('=') {
        Some((name, ends)) => Ok((Some(name.into()), range(ends)?)),
        None => Ok((None, range(text)?)),
    }
}
