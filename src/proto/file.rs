//! Models as bytes and as files.

use std::path::Path;

use bytes::Bytes;
use prost::{DecodeError, Message};

use super::walk::Tensors;
use super::whole::{
    MAX_MESSAGE_BYTES, check_message_length, folder_of, read_message, refuse_lfs_pointer, reserve,
    write_whole,
};
use super::{ModelProto, external};
use crate::error::{Result, error};

/// The first IR version in which a model has to declare its opsets.
const IR_WITH_OPSETS: i64 = 3;

impl ModelProto {
    /// Encodes the model. Equal models give equal bytes.
    ///
    /// Fails if the result would reach 2 GiB, which no ONNX tool could read. Such a model can
    /// still be [saved](Self::save).
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let model = proto::ModelProto { ir_version: Some(10), ..Default::default() };
    /// assert_eq!(model.to_bytes()?, [0x08, 10]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(self)
    }

    /// Decodes a model.
    ///
    /// Fails if the bytes are malformed or cut short, or lack an IR version, a graph or an opset.
    /// The format has no end mark, so a cut exactly between the entries that follow the first
    /// opset, such as metadata and functions, goes unnoticed. The graph itself is not validated.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = proto::ModelProto::from_bytes(&[0x08, 10]).unwrap_err();
    /// assert!(error.to_string().contains("it has no graph"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        check_message_length(bytes.len() as u64)?;
        refuse_lfs_pointer(bytes)?;
        Self::from_buffer(bytes)
    }

    fn from_buffer(buffer: impl bytes::Buf) -> Result<Self> {
        let refuse = |cause: &str| error!(Model, "not an ONNX model, or a truncated one: {cause}");
        if !buffer.has_remaining() {
            return Err(refuse("it is empty"));
        }
        let model =
            Self::decode(buffer).map_err(|cause| refuse(&explain(&cause)).caused_by(cause))?;
        match model.missing_part() {
            Some(part) => Err(refuse(&format!("it has no {part}"))),
            None => Ok(model),
        }
    }

    /// Writes the model to a file, whole or not at all: a failure leaves an older file as it was.
    /// A model of 2 GiB or more is [saved with external data](Self::save_with_external_data).
    ///
    /// Fails if the file's folder cannot be written.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("model.onnx");
    /// let model = proto::ModelProto { ir_version: Some(10), ..Default::default() };
    /// model.save(&path)?;
    /// assert_eq!(std::fs::read(&path).unwrap(), model.to_bytes()?);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if self.encoded_len() > MAX_MESSAGE_BYTES {
            return self.save_with_external_data(path);
        }
        self.to_bytes()
            .and_then(|bytes| write_whole(path, &bytes))
            .map_err(|error| error.context(format_args!("cannot save {path:?}")))
    }

    /// Writes the model to `path`, and its tensors of 1 KiB or more to that path with `.data`
    /// added. Raw data is not copied on the way.
    ///
    /// Fails if the folder cannot be written, if a tensor is malformed or its own external data
    /// is not loaded, or if 2 GiB remain without those tensors.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("model.onnx");
    /// let model = proto::ModelProto::load("tests/models/dense.onnx")?;
    /// model.save_with_external_data(&path)?;
    /// assert!(folder.path().join("model.onnx.data").exists());
    /// assert_eq!(proto::ModelProto::load(&path)?, model);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn save_with_external_data(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        external::save(self, path)
            .map_err(|error| error.context(format_args!("cannot save {path:?}")))
    }

    /// Reads a model from a file, with its external data, so that it no longer needs any file.
    ///
    /// Fails as [`from_bytes`](Self::from_bytes) does, or if a file cannot be read. External data
    /// is refused if its size is wrong, or if `..`, an absolute path or a symbolic link puts it
    /// outside the model's folder.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = proto::ModelProto::load("absent.onnx").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Io);
    /// assert!(error.to_string().contains("absent.onnx"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), |tensors, folder| external::read(tensors.all(), folder))
    }

    /// Reads a model from a file. Its external data is checked, but stays in its own files.
    ///
    /// Fails as [`load`](Self::load) does.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let model = proto::ModelProto::load_without_external_data("tests/models/dense.onnx")?;
    /// assert_eq!(model.graph.unwrap().node.len(), 3);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load_without_external_data(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), |tensors, folder| {
            external::locate(tensors.all(), folder).map(drop)
        })
    }

    fn load_with(path: &Path, resolve: fn(Tensors, &Path) -> Result<()>) -> Result<Self> {
        let read = || -> Result<Self> {
            // Raw data points into the file's bytes instead of copying them.
            let mut model = Self::from_buffer(Bytes::from(read_message(path)?))?;
            resolve(Tensors::of(&mut model), folder_of(path))?;
            Ok(model)
        };
        read().map_err(|error| error.context(format_args!("cannot load {path:?}")))
    }

    fn missing_part(&self) -> Option<&'static str> {
        match self.ir_version {
            None => Some("IR version"),
            _ if self.graph.is_none() => Some("graph"),
            Some(IR_WITH_OPSETS..) if self.opset_import.is_empty() => Some("opset import"),
            _ => None,
        }
    }
}

pub(crate) fn encode(message: &impl Message) -> Result<Vec<u8>> {
    let length = message.encoded_len() as u64;
    check_message_length(length)?;
    let mut bytes = reserve(length)?;
    message.encode_raw(&mut bytes);
    Ok(bytes)
}

/// The cause of a failure to decode. For deep nesting, prost would list all hundred levels.
pub(crate) fn explain(cause: &DecodeError) -> String {
    let cause = cause.to_string();
    if cause.ends_with("recursion limit reached") {
        return "its nesting exceeds the limit of 100 messages, or about 32 graphs".into();
    }
    cause
}
