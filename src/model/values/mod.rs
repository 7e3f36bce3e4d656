//! Named values, and the files that hold them.

mod dump;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "serde")]
mod json;
mod npy;
pub(super) mod npz;
mod random;

use std::fs;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::error::{Result, ensure, error};
use crate::proto::value::Value;
use crate::proto::whole::{folder_of, read_message, write_whole};
use crate::proto::{TypeProto, external};

pub(super) use dump::describe;
#[cfg(feature = "image")]
pub use image::{ImageOptions, image_tensor};
pub(super) use random::draw;
pub use random::random_tensor;

/// A value with a name, as a file of test data holds it.
///
/// It prints as its type and its items. Long axes are abridged, except in the form `{:#}`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedValue {
    /// The name, which is empty if a file has none.
    pub name: String,
    /// The value.
    pub value: Value,
}

impl NamedValue {
    /// Gives a value a name.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = model::NamedValue::new("x", model::random_tensor("int8", &[2], -1.0..=1.0, 0)?);
    /// assert!(x.to_string().starts_with("x: int8[2]"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn new(name: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { name: name.into(), value: value.into() }
    }

    /// Decodes NumPy's `.npy` format, in either byte order and either order of axes, or ONNX's
    /// message for a tensor, a sequence, a map or an optional.
    ///
    /// Fails if the bytes are none of those, are cut short, or hold Python objects or records.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = model::NamedValue::from_bytes(b"").unwrap_err();
    /// assert!(error.to_string().contains("it is empty"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::decode(&Bytes::copy_from_slice(bytes), None)
    }

    fn decode(bytes: &Bytes, declared: Option<&TypeProto>) -> Result<Self> {
        refuse_archive(bytes)?;
        if npy::is_npy(bytes) {
            return Ok(Self::new("", npy::decode(bytes)?));
        }
        Value::decode(bytes, declared).map(|(name, value)| Self { name, value })
    }

    /// Reads a `.pb` or `.npy` file, with any external data.
    ///
    /// Fails as [`from_bytes`](Self::from_bytes) does, or if the file cannot be read.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = model::NamedValue::load("tests/models/dense.onnx").unwrap_err();
    /// assert!(error.to_string().contains("not an ONNX tensor"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ValueFile::open(path.as_ref())?.read(None)
    }

    /// Reads the `.pb` and `.npy` files in a folder and in the folders in it, in natural order.
    ///
    /// Fails as [`load`](Self::load) does, or if there is no such file.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert!(model::NamedValue::load_folder("tests/models").is_err());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load_folder(folder: impl AsRef<Path>) -> Result<Vec<(PathBuf, Self)>> {
        let (folder, mut found) = (folder.as_ref(), Vec::new());
        for entry in entries(folder)? {
            let paths = if entry.is_dir() { entries(&entry)? } else { vec![entry] };
            for path in paths.into_iter().filter(|path| holds_value(path)) {
                found.push((path.clone(), Self::load(path)?));
            }
        }
        if found.is_empty() {
            Err(error!(Io, "{folder:?} holds no .pb or .npy file"))
        } else {
            Ok(found)
        }
    }

    /// Encodes the value and its name as ONNX's message for it.
    ///
    /// Fails if that would reach 2 GiB, or if a sequence or a map is malformed.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = model::NamedValue::new("x", model::random_tensor("float32", &[3], 0.0..=1.0, 0)?);
    /// assert_eq!(model::NamedValue::from_bytes(&x.to_bytes()?)?.name, "x");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.value.encode(&self.name)
    }

    /// Encodes a tensor in NumPy's `.npy` format. A type that NumPy lacks is widened exactly: a
    /// small float to `float32`, and a small integer to 8 bits.
    ///
    /// Fails if the value is not a well-formed tensor, or holds text that NumPy would change.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = model::NamedValue::new("x", model::random_tensor("float32", &[3], 0.0..=1.0, 0)?);
    /// assert_eq!(model::NamedValue::from_bytes(&x.to_npy()?)?.value, x.value);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn to_npy(&self) -> Result<Vec<u8>> {
        match self.value.present() {
            Some(Value::Tensor(tensor)) => npy::encode(tensor),
            _ => Err(error!(Value, "a .npy file holds one tensor, not {}", describe(&self.value))),
        }
    }

    /// Writes a file whole or not at all: as [`to_npy`](Self::to_npy) does if its name ends in
    /// `.npy`, and otherwise as [`to_bytes`](Self::to_bytes) does.
    ///
    /// Fails as those do, or if the file cannot be written.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("x.pb");
    /// model::NamedValue::new("x", model::random_tensor("bool", &[4], 0.0..=1.0, 0)?).save(&path)?;
    /// assert_eq!(model::NamedValue::load(&path)?.name, "x");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = if has_extension(path, "npy") { self.to_npy() } else { self.to_bytes() };
        let written = bytes.and_then(|bytes| write_whole(path, &bytes));
        written.map_err(|error| error.context(format_args!("cannot save {path:?}")))
    }
}

/// A file that is read but not yet decoded, since its name tells which type to decode it as.
pub(super) struct ValueFile<'a> {
    path: &'a Path,
    bytes: Bytes,
}

impl<'a> ValueFile<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self> {
        let bytes = read_message(path)
            .map_err(|error| error.context(format_args!("cannot load {path:?}")))?;
        Ok(Self { path, bytes: bytes.into() })
    }

    /// The name in the file, if it has one.
    pub(super) fn stored_name(&self) -> Option<String> {
        let decoded = (!npy::is_npy(&self.bytes)).then(|| Value::decode(&self.bytes, None));
        Some(decoded?.ok()?.0).filter(|name| !name.is_empty())
    }

    pub(super) fn read(&self, declared: Option<&TypeProto>) -> Result<NamedValue> {
        let read = || -> Result<_> {
            let mut named = if has_extension(self.path, "npy") {
                refuse_archive(&self.bytes)?;
                NamedValue::new("", npy::decode(&self.bytes)?)
            } else {
                NamedValue::decode(&self.bytes, declared)?
            };
            external::read(named.value.tensors_mut(), folder_of(self.path))?;
            Ok(named)
        };
        read().map_err(|error| error.context(format_args!("cannot load {:?}", self.path)))
    }
}

fn refuse_archive(bytes: &[u8]) -> Result<()> {
    let is_zip = bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06");
    ensure!(!is_zip, Model, "it is an archive, not one value; unzip it to get its .npy files");
    Ok(())
}

pub(super) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub(super) fn holds_value(path: &Path) -> bool {
    (has_extension(path, "pb") || has_extension(path, "npy")) && !path.is_dir()
}

pub(super) fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// What a folder holds, except what is hidden, with `input_2` before `input_10`.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = listed.map_err(|cause| {
        error!(Io, "cannot read the folder {folder:?}: {cause}").caused_by(cause)
    })?;
    paths.retain(|path: &PathBuf| !stem(path).starts_with('.'));
    paths.sort_by_cached_key(|path| {
        let word = stem(path).trim_end_matches(|c: char| c.is_ascii_digit());
        (word.to_owned(), stem(path).len(), path.clone())
    });
    Ok(paths)
}
