//! NumPy's `.npz` format: a ZIP archive with a `.npy` file for each array.

use std::path::Path;

use super::NamedValue;
use crate::error::{Result, error};

/// The arrays of an archive, in its order.
pub(in crate::model) fn load(path: &Path) -> Result<Vec<NamedValue>> {
    read(path).map_err(|error| error.context(format_args!("cannot load {path:?}")))
}

#[cfg(feature = "npz")]
fn read(path: &Path) -> Result<Vec<NamedValue>> {
    use crate::proto::whole::{read_message, read_within_limit};

    let refuse = |cause| {
        error!(Model, "not a usable .npz file, or a truncated one: {cause}").caused_by(cause)
    };
    let bytes = std::io::Cursor::new(read_message(path)?);
    let mut archive = zip::ZipArchive::new(bytes).map_err(refuse)?;
    let count = archive.len();
    let array = |index| {
        let file = archive.by_index(index).map_err(refuse)?;
        let name = String::from_utf8_lossy(file.name_raw());
        let (name, length) = (name.strip_suffix(".npy").unwrap_or(&name).to_owned(), file.size());
        let tensor = read_within_limit(file, length)
            .and_then(|bytes| super::npy::decode(&bytes.into()))
            .map_err(|error| error.context(format_args!("array {name:?}")))?;
        Ok(NamedValue::new(name, tensor))
    };
    (0..count).map(array).collect()
}

#[cfg(not(feature = "npz"))]
fn read(_: &Path) -> Result<Vec<NamedValue>> {
    Err(error!(Model, "onnxarray was built without its `npz` feature"))
}
