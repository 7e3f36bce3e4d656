//! Named weights in safetensors files.

use std::collections::BTreeMap;
use std::path::Path;

use bytes::Bytes;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};

use crate::array::{Array, DType};
use crate::dtypes::complex;
use crate::element::ElementType::{self, *};
use crate::error::{Result, ensure, error};
use crate::functions::stack;
use crate::proto::TensorProto;
use crate::proto::whole::{io_error, write_whole};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// The types whose bytes are the same in safetensors and in ONNX.
#[rustfmt::skip]
const SHARED: [(Dtype, ElementType); 13] = [
    (Dtype::BOOL, Bool),
    (Dtype::I8, I8), (Dtype::I16, I16), (Dtype::I32, I32), (Dtype::I64, I64),
    (Dtype::U8, U8), (Dtype::U16, U16), (Dtype::U32, U32), (Dtype::U64, U64),
    (Dtype::F16, F16), (Dtype::BF16, BF16), (Dtype::F32, F32), (Dtype::F64, F64),
];

/// Named arrays, as a safetensors file holds them. It needs the feature `safetensors`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("model.safetensors");
/// Checkpoint::from_iter([("bias", asarray([1_f32, 2.0])?)]).save(&path)?;
/// let checkpoint = Checkpoint::load(&path)?;
/// assert_eq!(checkpoint.get("bias", [2])?.to_vec::<f32>()?, [1.0, 2.0]);
/// assert_eq!(checkpoint.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["bias"]);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checkpoint(BTreeMap<String, Array>);

impl Checkpoint {
    /// Reads a file. `bfloat16` becomes `float32`, which holds it exactly. The type has an example.
    ///
    /// Fails if the file cannot be read, is malformed, or has floats of 8 bits or fewer.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let bytes = Bytes::from(std::fs::read(path).map_err(io_error)?);
            let file = SafeTensors::deserialize(&bytes)
                .map_err(|cause| error!(Model, "it is not a safetensors file: {cause}"))?;
            let views: BTreeMap<_, _> = file.iter().collect();
            views
                .into_iter()
                .map(|(name, view)| Ok((name, decode(name, &view, &bytes)?)))
                .collect::<Result<Self>>()
        };
        read().map_err(|error| error.context(format_args!("cannot load {path:?}")))
    }

    /// Writes a file, whole or not at all. The type has an example.
    ///
    /// Fails if that does, or if an array is lazy or has a dtype that the format lacks.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = || {
            let encoded = self.iter().map(|(name, array)| {
                encode(array).map_err(|error| error.context(format_args!("tensor {name:?}")))
            });
            let encoded: Vec<_> = encoded.collect::<Result<_>>()?;
            let views = self.iter().zip(&encoded).map(|((name, array), (dtype, bytes))| {
                Ok((
                    name,
                    TensorView::new(*dtype, array.shape().known().unwrap_or_default(), bytes)?,
                ))
            });
            let bytes = views
                .collect::<Result<Vec<_>, _>>()
                .and_then(|views| safetensors::serialize(views, None));
            write_whole(path, &bytes.map_err(|cause| error!(Model, "{cause}"))?)
        };
        write().map_err(|error| error.context(format_args!("cannot save {path:?}")))
    }

    /// The array of a name, which must have a shape. A size that is not a number matches any.
    ///
    /// Fails, with the name, if there is none or it has another shape.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let checkpoint = Checkpoint::from_iter([("weight", zeros([4, 16], None)?)]);
    /// assert_eq!(checkpoint.get("weight", shape!["classes", 16])?.size(), Some(64));
    /// let error = checkpoint.get("weight", [16, 4]).unwrap_err();
    /// assert_eq!(error.to_string(), r#"tensor "weight" has shape (4, 16), not (16, 4)"#);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn get(&self, name: &str, shape: impl Into<Shape>) -> Result<Array> {
        const SHOWN: usize = 5;
        let array = self.0.get(name).ok_or_else(|| {
            let (count, first) = (self.0.len(), self.0.keys().take(SHOWN).collect::<Vec<_>>());
            error!(Model, "there is no tensor {name:?} among the checkpoint's {count}, which start with {first:?}")
        })?;
        let (found, wanted) = (array.shape(), shape.into());
        let fits = found.len() == wanted.len()
            && found.iter().zip(wanted.iter()).all(|(found, wanted)| found.unify(wanted).is_some());
        ensure!(fits, Shape, "tensor {name:?} has shape {found}, not {wanted}");
        Ok(array.clone())
    }

    /// The names, in order, and their arrays. The type has an example.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.0.iter().map(|(name, array)| (name.as_str(), array))
    }
}

impl<Name: Into<String>> FromIterator<(Name, Array)> for Checkpoint {
    fn from_iter<I: IntoIterator<Item = (Name, Array)>>(arrays: I) -> Self {
        Self(arrays.into_iter().map(|(name, array)| (name.into(), array)).collect())
    }
}

fn decode(name: &str, view: &TensorView<'_>, file: &Bytes) -> Result<Array> {
    let array = |element: ElementType, bytes: Bytes, inner: &[usize]| {
        let proto = TensorProto {
            name: Some(name.into()),
            data_type: Some(element.code()),
            dims: view.shape().iter().chain(inner).map(|&size| size as i64).collect(),
            raw_data: Some(bytes),
            ..Default::default()
        };
        Tensor::from_proto(&proto).map(Array::constant)
    };
    let bytes = file.slice_ref(view.data());
    match view.dtype() {
        // It is the upper half of a float32.
        Dtype::BF16 => array(
            F32,
            bytes.chunks_exact(2).flat_map(|half| [0, 0, half[0], half[1]]).collect(),
            &[],
        ),
        Dtype::C64 => {
            let pairs = array(F32, bytes, &[2])?;
            complex(pairs.get(crate::idx![..., 0])?, pairs.get(crate::idx![..., 1])?)
        }
        dtype => match SHARED.iter().find(|(shared, _)| *shared == dtype) {
            Some(&(_, element)) => array(element, bytes, &[]),
            None => {
                Err(error!(Model, "tensor {name:?} has the type {dtype}, which is not supported"))
            }
        },
    }
}

fn encode(array: &Array) -> Result<(Dtype, Bytes)> {
    let dtype = array.dtype();
    let (code, items) = match SHARED.iter().find(|(_, shared)| dtype.element() == Some(*shared)) {
        Some(&(code, _)) => (code, array.clone()),
        None if dtype == DType::COMPLEX64 => (Dtype::C64, stack(&array.fields(), -1)?),
        None => return Err(error!(DType, "safetensors cannot hold {dtype}")),
    };
    Ok((code, items.tensors()?[0].to_proto(String::new())?.raw_data.unwrap_or_default()))
}
