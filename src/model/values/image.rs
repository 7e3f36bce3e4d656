//! Pictures as tensors.

use std::path::Path;

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, Limits, RgbImage};

use crate::error::{Result, ensure, error};
use crate::proto::TensorProto;
use crate::proto::format::Format;
use crate::proto::items::pack;
use crate::proto::tensor_proto::DataType;
use crate::proto::whole::io_error;

/// The most pixels that a picture may have, before and after it is resized.
const MAX_PIXELS: u64 = 1 << 27;

/// How [`image_tensor`] lays a picture out. By default it keeps its size and becomes `float32` from
/// 0 to 255, with the axes channel, row and column.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ImageOptions {
    /// The height and width to stretch it to, with a bilinear filter.
    pub size: Option<(u32, u32)>,
    /// Whether the channels are the last axis.
    pub channels_last: bool,
    /// Whether there is a first axis of size 1.
    pub batch: bool,
    /// Whether there is one channel of brightness instead of red, green and blue.
    pub gray: bool,
    /// Whether the items stay `uint8`.
    pub bytes: bool,
    /// What `float32` items are divided by, such as 255.
    pub divisor: Option<f32>,
}

/// Reads a PNG, JPEG or BMP file as a tensor, upright and without transparency.
///
/// Fails if the file is not such a picture, if it has or would have over 2^27 pixels, or if the
/// options divide `uint8` items.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let mut options = model::ImageOptions::default();
/// (options.size, options.batch) = (Some((224, 224)), true);
/// let error = model::image_tensor("tests/models/dense.onnx", &options).unwrap_err();
/// assert!(error.to_string().contains("dense.onnx"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn image_tensor(path: impl AsRef<Path>, options: &ImageOptions) -> Result<TensorProto> {
    let (path, divisor) = (path.as_ref(), options.divisor.unwrap_or(1.0));
    ensure!(!(options.bytes && options.divisor.is_some()), Value, "uint8 items cannot be divided");
    ensure!(divisor.is_normal(), Value, "cannot divide by {divisor}");
    let mut picture =
        read(path).map_err(|error| error.context(format_args!("cannot load {path:?}")))?;
    if let Some((height, width)) = options.size {
        check_size(width, height)?;
        // The filter changes the height first.
        check_size(picture.width(), height)?;
        picture = imageops::resize(&picture, width, height, FilterType::Triangle);
    }
    let (height, width) = (picture.height() as usize, picture.width() as usize);
    let (channels, samples) = if options.gray {
        (1, picture.as_chunks().0.iter().map(brightness).collect())
    } else {
        (3, picture.into_raw())
    };
    let pixels = height * width;
    let place =
        |at: usize| if options.channels_last { at } else { at % pixels * channels + at / pixels };
    let samples = (0..samples.len()).map(|at| samples[place(at)]);
    let (element, raw) = if options.bytes {
        (DataType::Uint8, samples.collect())
    } else {
        (
            DataType::Float,
            pack(32, samples.map(|sample| (f32::from(sample) / divisor).to_bits().into())),
        )
    };
    let shape =
        if options.channels_last { [height, width, channels] } else { [channels, height, width] };
    let dims: Vec<_> =
        options.batch.then_some(1).into_iter().chain(shape.map(|size| size as i64)).collect();
    Ok(Format::of(element as i32)?.tensor(&dims, raw))
}

/// The luma of ITU-R BT.601, which Pillow and OpenCV also use.
fn brightness(&[red, green, blue]: &[u8; 3]) -> u8 {
    ((299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue) + 500) / 1000) as u8
}

fn check_size(width: u32, height: u32) -> Result<()> {
    let fits = (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height)));
    ensure!(fits, Value, "{height} by {width} pixels are outside the limits of 1 and 2^27");
    Ok(())
}

fn read(path: &Path) -> Result<RgbImage> {
    let refuse = |cause| {
        error!(Value, "not a PNG, JPEG or BMP picture, or a truncated one: {cause}")
            .caused_by(cause)
    };
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format);
    let mut reader = reader.map_err(io_error)?;
    reader.limits(Limits::default());
    let mut decoder = reader.into_decoder().map_err(refuse)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let decode = || -> ImageResult<_> {
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture.into_rgb8())
    };
    decode().map_err(refuse)
}
