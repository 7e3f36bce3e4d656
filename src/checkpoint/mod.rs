//! Named weights in safetensors files.

mod files;
mod items;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use safetensors::tensor::{Dtype, TensorView};

use self::items::encode;
use crate::array::{Array, DType};
use crate::error::{Result, ensure, error};
use crate::proto::whole::write_whole;
use crate::shape::Shape;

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
/// assert_eq!((checkpoint.names().count(), checkpoint.metadata().get("format")), (1, None));
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    /// Each array, or the type in the file if there is no dtype for it.
    tensors: BTreeMap<String, Result<Entry, Dtype>>,
    metadata: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
struct Entry {
    array: Array,
    /// The float32 copy of a bfloat16 array, which is made when it is first asked for.
    widened: OnceLock<Result<Array>>,
}

impl Entry {
    fn new(array: Array) -> Self {
        Self { array, widened: OnceLock::new() }
    }

    fn widened(&self) -> Result<&Array> {
        if self.array.dtype() != DType::BFLOAT16 {
            return Ok(&self.array);
        }
        self.widened.get_or_init(|| self.array.cast(&DType::FLOAT32)).as_ref().map_err(Clone::clone)
    }
}

impl Checkpoint {
    /// Opens a file, or the shards of an index if the name ends in `.json`. The type has an example.
    ///
    /// The files are mapped into memory, and aligned integers and floats stay there. So **nothing may
    /// write into a file while its arrays are in use**: they would change, or the system would end
    /// the process. It is safe to delete the file, or to replace it as [`save`](Self::save) does.
    ///
    /// Fails if a file cannot be read or is malformed, or if a shard is outside the index's folder or
    /// lacks a tensor that the index puts there.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_index = path.extension().is_some_and(|ending| ending == "json");
        let loaded = if is_index { files::sharded(path) } else { files::single(path) };
        loaded.map_err(|error| error.context(format_args!("cannot load {path:?}")))
    }

    /// Writes the arrays, without metadata, to one file, whole or not at all. The type has an example.
    ///
    /// Fails if that does, if [`array`](Self::array) does for a name, or if an array is lazy or has a
    /// dtype that the format lacks.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = || {
            let encoded = self.names().map(|name| {
                let array = self.array(name)?;
                let (dtype, bytes) = encode(&array)
                    .map_err(|error| error.context(format_args!("tensor {name:?}")))?;
                Ok((name, dtype, array.shape().known().unwrap_or_default(), bytes))
            });
            let encoded: Vec<_> = encoded.collect::<Result<_>>()?;
            let views = encoded.iter().map(|(name, dtype, shape, bytes)| {
                Ok((*name, TensorView::new(*dtype, shape.clone(), bytes)?))
            });
            let bytes = views
                .collect::<Result<Vec<_>, _>>()
                .and_then(|views| safetensors::serialize(views, None));
            write_whole(path, &bytes.map_err(|cause| error!(Model, "{cause}"))?)
        };
        write().map_err(|error| error.context(format_args!("cannot save {path:?}")))
    }

    /// The array of a name, in the dtype in which it is stored.
    ///
    /// Fails, with the name, if there is none or no dtype holds it, as for floats of 8 bits or fewer.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let checkpoint = Checkpoint::from_iter([("weight", zeros([4, 16], None)?)]);
    /// assert_eq!(checkpoint.array("weight")?.shape(), &shape![4, 16]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn array(&self, name: &str) -> Result<Array> {
        Ok(self.entry(name)?.array.clone())
    }

    fn entry(&self, name: &str) -> Result<&Entry> {
        const SHOWN: usize = 5;
        let tensor = self.tensors.get(name).ok_or_else(|| {
            let (count, first) = (self.tensors.len(), self.names().take(SHOWN).collect::<Vec<_>>());
            error!(Model, "there is no tensor {name:?} among the checkpoint's {count}, which start with {first:?}")
        })?;
        let lacking =
            |dtype| error!(Model, "tensor {name:?} has the type {dtype}, which is not supported");
        tensor.as_ref().map_err(lacking)
    }

    /// The array of a name, which must have a shape. A size that is not a number matches any.
    /// `bfloat16` becomes `float32`, which holds it exactly.
    ///
    /// Fails, with the name, if [`array`](Self::array) does or it has another shape.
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
        let array = self.entry(name)?.widened()?;
        let (found, wanted) = (array.shape(), shape.into());
        let fits = found.len() == wanted.len()
            && found.iter().zip(wanted.iter()).all(|(found, wanted)| found.unify(wanted).is_some());
        ensure!(fits, Shape, "tensor {name:?} has shape {found}, not {wanted}");
        Ok(array.clone())
    }

    /// The names, in order, and their arrays as [`get`](Self::get) gives them. It leaves out tensors
    /// for which that fails. The type has an example.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.names().filter_map(|name| Some((name, self.entry(name).ok()?.widened().ok()?)))
    }

    /// The names of all tensors, in order. The type has an example.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().map(String::as_str)
    }

    /// The file's notes, such as `format`. Shards give theirs, and then those of their index. The
    /// type has an example.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }
}

impl<Name: Into<String>> FromIterator<(Name, Array)> for Checkpoint {
    fn from_iter<I: IntoIterator<Item = (Name, Array)>>(arrays: I) -> Self {
        let tensors = arrays.into_iter().map(|(name, array)| (name.into(), Ok(Entry::new(array))));
        Self { tensors: tensors.collect(), metadata: BTreeMap::new() }
    }
}
