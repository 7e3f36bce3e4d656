//! The commands for tensor files.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use onnxarray::Result;
use onnxarray::model::{self, ImageOptions, NamedValue};
use serde::Serialize;

use crate::console::Console;
use crate::options::{Shape, range, shape};
use crate::{about, misuse};

#[derive(Subcommand)]
pub(crate) enum Tensor {
    /// Print a .pb or .npy file, or all of them in a folder
    Dump {
        /// A file or a folder
        path: PathBuf,
        /// Print every item of long tensors
        #[arg(long)]
        all: bool,
    },
    /// Convert a .npy file to a TensorProto file
    FromNpy {
        /// A .npy file
        file: PathBuf,
        #[command(flatten)]
        destination: Destination,
    },
    /// Convert a TensorProto file to a .npy file
    ToNpy {
        /// A .pb file
        file: PathBuf,
        /// The .npy file to write
        #[arg(short, long, value_name = "OUT")]
        out: PathBuf,
    },
    /// Make a tensor of a PNG, JPEG or BMP picture
    FromImage {
        /// The picture
        file: PathBuf,
        #[command(flatten)]
        destination: Destination,
        #[command(flatten)]
        layout: Layout,
    },
    /// Make a tensor of seeded random items
    Random {
        /// Its sizes, such as 2,3; empty for a scalar
        #[arg(long, value_name = "SIZES", value_parser = shape)]
        shape: Shape,
        /// Its element type
        #[arg(long, default_value = "float32")]
        dtype: String,
        /// The range of its items, cut to what the type holds
        #[arg(long, value_name = "LOW:HIGH", default_value = "-10:10", value_parser = range, allow_hyphen_values = true)]
        range: RangeInclusive<f64>,
        /// The seed
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[command(flatten)]
        destination: Destination,
    },
    /// Change the name that is stored in a .pb file
    Rename {
        /// A .pb file
        file: PathBuf,
        /// The new name
        name: String,
        /// The file to write [default: the same]
        #[arg(short, long, value_name = "OUT")]
        out: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(crate) struct Destination {
    /// The file to write: .pb, or .npy for NumPy
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    /// The name to store in a .pb file
    #[arg(long, default_value = "", hide_default_value = true)]
    name: String,
}

#[derive(Args)]
pub(crate) struct Layout {
    /// Stretch it to this size, such as 224,224
    #[arg(long, value_name = "HEIGHT,WIDTH", value_parser = picture_size)]
    resize: Option<(u32, u32)>,
    /// Order the axes as height, width, channel, instead of channel first
    #[arg(long)]
    channels_last: bool,
    /// Add a first axis of size 1
    #[arg(long)]
    batch: bool,
    /// Make one channel of brightness instead of red, green and blue
    #[arg(long)]
    gray: bool,
    /// The element type
    #[arg(long, default_value = "float32", value_parser = ["float32", "uint8"])]
    dtype: String,
    /// Divide the items, which go from 0 to 255, by this
    #[arg(long, value_name = "NUMBER")]
    divide: Option<f32>,
}

fn picture_size(text: &str) -> Result<(u32, u32), String> {
    match shape(text)?.into_iter().map(u32::try_from).collect::<Vec<_>>()[..] {
        [Ok(height), Ok(width)] => Ok((height, width)),
        _ => Err("write it as 224,224".into()),
    }
}

impl From<Layout> for ImageOptions {
    fn from(layout: Layout) -> Self {
        let mut options = Self::default();
        (options.size, options.channels_last, options.batch) =
            (layout.resize, layout.channels_last, layout.batch);
        (options.gray, options.bytes, options.divisor) =
            (layout.gray, layout.dtype == "uint8", layout.divide);
        options
    }
}

fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
}

impl Tensor {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let (value, Destination { out, name }) = match self {
            Self::Dump { path, all } => return dump(console, &path, all),
            Self::FromNpy { file, destination } => (NamedValue::load(file)?.value, destination),
            Self::ToNpy { out, .. } if !is_npy(&out) => {
                return Err(misuse(format!("{out:?} has to end in .npy")));
            }
            Self::ToNpy { file, out } => {
                (NamedValue::load(file)?.value, Destination { out, name: String::new() })
            }
            Self::FromImage { file, destination, layout } => (
                model::image_tensor(&file, &layout.into()).map_err(about(&file))?.into(),
                destination,
            ),
            Self::Random { shape, dtype, range, seed, destination } => {
                (model::random_tensor(&dtype, &shape, range, seed)?.into(), destination)
            }
            Self::Rename { file, name, out } => {
                (NamedValue::load(&file)?.value, Destination { out: out.unwrap_or(file), name })
            }
        };
        if is_npy(&out) && !name.is_empty() {
            return Err(misuse(format!("{out:?} cannot store a name; write a .pb file")));
        }
        NamedValue::new(name, value).save(&out)?;
        console.wrote(&out)
    }
}

/// A value in a folder.
#[derive(Serialize)]
struct Entry {
    file: String,
    #[serde(flatten)]
    value: NamedValue,
}

fn dump(console: &Console, path: &Path, all: bool) -> Result<()> {
    let show = |f: &mut fmt::Formatter, value: &NamedValue| {
        if all { write!(f, "{value:#}") } else { write!(f, "{value}") }
    };
    if !path.is_dir() {
        let value = NamedValue::load(path)?;
        return console.report(&value, fmt::from_fn(|f| show(f, &value)));
    }
    let entry = |(file, value): (PathBuf, _)| Entry { file: file.to_string_lossy().into(), value };
    let entries: Vec<_> = NamedValue::load_folder(path)?.into_iter().map(entry).collect();
    let text = fmt::from_fn(|f| {
        entries.iter().try_for_each(|Entry { file, value }| {
            writeln!(f, "{file:?}").and_then(|()| show(f, value))
        })
    });
    console.report(&entries, text)
}
