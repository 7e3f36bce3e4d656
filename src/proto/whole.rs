//! Files and folders that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use crate::error::{Error, Result, ensure, error};

/// The longest message that Protocol Buffers' reference readers, and so ONNX's tools, accept.
pub(crate) const MAX_MESSAGE_BYTES: usize = i32::MAX as usize;

/// The most that a pointer of Git LFS takes.
pub(crate) const MAX_POINTER_BYTES: u64 = 1024;

pub(crate) fn check_message_length(length: u64) -> Result<()> {
    let fits = length <= MAX_MESSAGE_BYTES as u64;
    ensure!(fits, Model, "{length} bytes exceed ONNX's limit of 2 GiB");
    Ok(())
}

pub(crate) fn io_error(cause: io::Error) -> Error {
    error!(Io, "{cause}").caused_by(cause)
}

/// The folder that holds a file.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Reads a file that holds one message. One that is too long is refused before it is read.
pub(crate) fn read_message(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(io_error)?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    let bytes = read_within_limit(file, length)?;
    refuse_lfs_pointer(&bytes)?;
    Ok(bytes)
}

/// Reads to the end, and expects `length` bytes.
pub(crate) fn read_within_limit(reader: impl Read, length: u64) -> Result<Vec<u8>> {
    check_message_length(length)?;
    let mut bytes = reserve(length)?;
    // A pipe has no length, and may have no end.
    reader.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(io_error)?;
    check_message_length(bytes.len() as u64)?;
    Ok(bytes)
}

/// A clone without Git LFS has a few lines of text in place of each large file.
pub(crate) fn refuse_lfs_pointer(bytes: &[u8]) -> Result<()> {
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        Model,
        "expected an ONNX model or its data, but this is a Git LFS pointer to one; get the file \
         itself with `git lfs pull`"
    );
    Ok(())
}

/// An empty vector with room for `length` bytes, or an error where `Vec` would abort.
pub(crate) fn reserve(length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let reserved = usize::try_from(length).is_ok_and(|n| bytes.try_reserve_exact(n).is_ok());
    ensure!(reserved, Memory, "cannot allocate {length} bytes");
    Ok(bytes)
}

/// Writes a file beside its destination and renames it into place.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    // A rename would replace a link instead of its target, and a device instead of writing to it.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map_err(io_error);
    }
    publish(write_beside(&path, |file| file.write_all(bytes))?, &path)
}

/// Has `fill` write into a hidden folder, and moves the result to a new or empty folder.
pub(crate) fn write_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let write = || {
        if !path.exists() {
            fs::create_dir_all(folder_of(path)).map_err(io_error)?;
            let draft = hidden().tempdir_in(folder_of(path)).map_err(io_error)?;
            fill(draft.path())?;
            return fs::rename(&draft, path).map(|()| drop(draft.keep())).map_err(io_error);
        }
        let is_empty = fs::read_dir(path).map_err(io_error)?.next().is_none();
        ensure!(is_empty, Io, "it holds other files; choose a new or empty folder");
        // The folder itself stays, since it may be a mount point or someone's working directory.
        let draft = hidden().tempdir_in(path).map_err(io_error)?;
        fill(draft.path())?;
        let entries: io::Result<Vec<_>> = fs::read_dir(draft.path()).and_then(Iterator::collect);
        let move_up = |entry: &fs::DirEntry| fs::rename(entry.path(), path.join(entry.file_name()));
        entries.and_then(|entries| entries.iter().try_for_each(move_up)).map_err(io_error)
    };
    write().map_err(|error| error.context(format_args!("cannot write the folder {path:?}")))
}

/// Writes a hidden file that is to replace `destination`, with the permissions of any that is there.
pub(crate) fn write_beside(
    destination: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<NamedTempFile> {
    let create = || {
        // A plain temporary file would be for its owner alone.
        let mut draft = hidden().make_in(folder_of(destination), |path| File::create_new(path))?;
        if let Ok(existing) = fs::metadata(destination) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        write(draft.as_file_mut())?;
        draft.as_file().sync_all().map(|()| draft)
    };
    create().map_err(io_error)
}

pub(crate) fn publish(draft: NamedTempFile, destination: &Path) -> Result<()> {
    draft.persist(destination).map(drop).map_err(|failure| io_error(failure.error))
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".onnxarray-").suffix(".tmp");
    builder
}
