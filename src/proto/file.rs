//! Models as bytes and as files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use prost::Message;

use super::ModelProto;
use crate::error::{Result, ensure, error};

/// The longest message that Protocol Buffers' reference readers, and so ONNX's tools, accept.
const MAX_BYTES: usize = i32::MAX as usize;

/// The first IR version in which a model has to declare its opsets.
const IR_WITH_OPSETS: i64 = 3;

impl ModelProto {
    /// Encodes the model. Equal models give equal bytes.
    ///
    /// Fails if the result would reach 2 GiB, which no ONNX tool could read.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let model = proto::ModelProto { ir_version: Some(10), ..Default::default() };
    /// assert_eq!(model.to_bytes()?, [0x08, 10]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let length = self.encoded_len();
        check_length(length as u64)?;
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(length)
            .map_err(|_| error!(Memory, "cannot allocate {length} bytes to encode the model"))?;
        self.encode_raw(&mut bytes);
        Ok(bytes)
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
        let refuse = |cause: &str| error!(Model, "not an ONNX model, or a truncated one: {cause}");
        if bytes.is_empty() {
            return Err(refuse("it is empty"));
        }
        check_length(bytes.len() as u64)?;
        let model = Self::decode(bytes).map_err(|cause| refuse(&cause.to_string()))?;
        match model.missing_part() {
            Some(part) => Err(refuse(&format!("it has no {part}"))),
            None => Ok(model),
        }
    }

    /// Writes the model to a file, whole or not at all: a failure leaves an older file as it was.
    ///
    /// Fails as [`to_bytes`](Self::to_bytes) does, or if the file's folder cannot be written.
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
        self.to_bytes()
            .and_then(|bytes| write_whole(path, &bytes).map_err(|cause| error!(Io, "{cause}")))
            .map_err(|error| error.context(format_args!("cannot save {path:?}")))
    }

    /// Reads a model from a file. External data stays in its own files.
    ///
    /// Fails as [`from_bytes`](Self::from_bytes) does, or if the file cannot be read.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = proto::ModelProto::load("absent.onnx").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Io);
    /// assert!(error.to_string().contains("absent.onnx"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            check_length(fs::metadata(path).map_or(0, |metadata| metadata.len()))?;
            Self::from_bytes(&fs::read(path).map_err(|cause| error!(Io, "{cause}"))?)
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

fn check_length(length: u64) -> Result<()> {
    ensure!(length <= MAX_BYTES as u64, Model, "{length} bytes exceed ONNX's limit of 2 GiB");
    Ok(())
}

/// Writes a file beside its destination and renames it into place.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would replace a link instead of its target, and a device instead of writing to it.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let existing = fs::metadata(&path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let (draft_path, mut draft) = create_draft(&path)?;
    let written = existing
        .map_or(Ok(()), |metadata| draft.set_permissions(metadata.permissions()))
        .and_then(|()| draft.write_all(bytes))
        .and_then(|()| draft.sync_all());
    drop(draft);
    written.and_then(|()| fs::rename(&draft_path, path)).inspect_err(|_| {
        // The first failure is the one to report.
        let _ = fs::remove_file(&draft_path);
    })
}

/// Creates a file in the folder of `path`, under a name that no other writer holds.
fn create_draft(path: &Path) -> io::Result<(PathBuf, File)> {
    let mut attempt = 0_u64;
    loop {
        let draft = path.with_file_name(format!(".onnxarray-{}-{attempt}.tmp", std::process::id()));
        match File::create_new(&draft) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            file => return Ok((draft, file?)),
        }
    }
}
