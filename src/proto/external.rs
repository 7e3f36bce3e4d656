//! Tensors whose items are in files beside the model.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;

use super::items::normalized;
use super::tensor_proto::DataLocation;
use super::walk::Tensors;
use super::whole::{
    MAX_POINTER_BYTES, folder_of, io_error, publish, refuse_lfs_pointer, reserve, write_beside,
};
use super::{ModelProto, StringStringEntryProto, TensorProto};
use crate::error::{Result, ensure, error};

/// Smaller tensors stay in the model, where shape inference can read them.
const MIN_EXTERNAL_BYTES: u64 = 1024;
/// The alignment at which every system can map a part of a file into memory.
const MAPPING_ALIGNMENT: u64 = 1 << 16;

/// Where a tensor's items are, checked against the folder, the file and the tensor's shape.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    file: PathBuf,
    start: u64,
    end: u64,
}

/// Finds the items of those tensors that are external, without reading them.
pub(crate) fn locate<'a>(
    tensors: Vec<&'a mut TensorProto>,
    folder: &Path,
) -> Result<Vec<(Span, &'a mut TensorProto)>> {
    let external = tensors.into_iter().filter(|tensor| tensor.is_external());
    external
        .map(|tensor| {
            let (format, count) = tensor.checked_layout()?;
            let span = span_of(tensor, format.byte_len(count), folder)
                .map_err(|error| error.context(format_args!("tensor {:?}", tensor.name())))?;
            Ok((span, tensor))
        })
        .collect()
}

fn span_of(tensor: &TensorProto, needed: u64, folder: &Path) -> Result<Span> {
    let entry = |key: &str| {
        let mut entries = tensor.external_data.iter().filter(|entry| entry.key() == key);
        let first = entries.next().map(StringStringEntryProto::value);
        // Readers disagree on which of two entries counts.
        ensure!(entries.next().is_none(), Model, "its external data has more than one {key}");
        Ok(first)
    };
    let number = |key: &str| -> Result<Option<u64>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| error!(Model, "the {key} {text:?} is not a number of bytes"))
        };
        entry(key)?.map(parse).transpose()
    };
    let location = entry("location")?.unwrap_or_default();
    let (file, size) = confine(location, folder)
        .map_err(|error| error.context(format_args!("external data {location:?}")))?;
    // Some writers state a length of 0 for none, and ONNX Runtime reads it so.
    let length = number("length")?.filter(|&length| length > 0).unwrap_or(needed);
    let start = number("offset")?.unwrap_or(0);
    ensure!(length == needed, Model, "it needs {needed} bytes, but its external data has {length}");
    let end = start.saturating_add(length);
    ensure!(end <= size, Model, "{location:?} is truncated: it has {size} bytes, not {end}");
    Ok(Span { file, start, end })
}

/// The real path and the size of a regular file inside `folder`.
fn confine(location: &str, folder: &Path) -> Result<(PathBuf, u64)> {
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let is_inside = Path::new(location).components().all(descends);
    ensure!(is_inside, Model, "the path leads outside the model's folder");
    let file = fs::canonicalize(folder.join(location)).map_err(io_error)?;
    let is_inside = file.starts_with(fs::canonicalize(folder).map_err(io_error)?);
    ensure!(is_inside, Model, "a link leads outside the model's folder");
    let metadata = fs::metadata(&file).map_err(io_error)?;
    ensure!(metadata.is_file(), Model, "it is not a regular file");
    if metadata.len() < MAX_POINTER_BYTES {
        refuse_lfs_pointer(&fs::read(&file).map_err(io_error)?)?;
    }
    Ok((file, metadata.len()))
}

/// Moves external items into their tensors. Bytes that several tensors share are read once.
pub(crate) fn read(tensors: Vec<&mut TensorProto>, folder: &Path) -> Result<()> {
    let mut located = locate(tensors, folder)?;
    located.sort_by(|a, b| a.0.cmp(&b.0));
    let mut rest = &mut located[..];
    while let Some((first, _)) = rest.first() {
        let (mut end, mut count) = (first.end, 1);
        while let Some((next, _)) = rest.get(count)
            && next.file == first.file
            && next.start < end
        {
            (end, count) = (end.max(next.end), count + 1);
        }
        let (start, bytes) = (first.start, read_span(&first.file, first.start, end)?);
        let (overlapping, later) = rest.split_at_mut(count);
        for (span, tensor) in overlapping {
            let range = (span.start - start) as usize..(span.end - start) as usize;
            tensor.raw_data = Some(bytes.slice(range));
            (tensor.data_location, tensor.external_data) = (None, Vec::new());
        }
        rest = later;
    }
    Ok(())
}

fn read_span(path: &Path, start: u64, end: u64) -> Result<Bytes> {
    let mut bytes = reserve(end - start)?;
    let count = File::open(path)
        .and_then(|mut file| {
            file.seek(SeekFrom::Start(start))?;
            file.take(end - start).read_to_end(&mut bytes)
        })
        .map_err(|cause| io_error(cause).context(format_args!("{path:?}")))?;
    ensure!(count as u64 == end - start, Io, "{path:?} shrank while it was read");
    Ok(bytes.into())
}

/// Whether a tensor is large enough to be worth moving out of its model.
pub(crate) fn is_large(tensor: &TensorProto) -> Result<bool> {
    let (format, count) = tensor.checked_layout()?;
    Ok(format.byte_len(count) >= MIN_EXTERNAL_BYTES)
}

/// Takes a tensor's items out of it, and leaves a reference to a place in a file.
pub(crate) fn detach(tensor: &mut TensorProto, location: &str, offset: u64) -> Result<Bytes> {
    *tensor = normalized(tensor)?;
    let items = tensor.raw_data.take().unwrap_or_default();
    let (offset, length) = (offset.to_string(), items.len().to_string());
    tensor.set_data_location(DataLocation::External);
    tensor.external_data = [("location", location), ("offset", &offset), ("length", &length)]
        .map(|(key, value)| StringStringEntryProto {
            key: Some(key.into()),
            value: Some(value.into()),
        })
        .into();
    Ok(items)
}

/// Writes a model to `path`, and its large tensors to that path with `.data` added.
pub(crate) fn save(model: &ModelProto, path: &Path) -> Result<()> {
    let is_special = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
    ensure!(!is_special, Io, "a model with external data has to be a regular file");
    let name = path.file_name().and_then(|name| name.to_str());
    let location = format!("{}.data", name.ok_or_else(|| error!(Io, "its name is not UTF-8"))?);

    // The copy shares the raw data.
    let mut model = model.clone();
    let (mut pieces, mut end) = (Vec::new(), 0_u64);
    for tensor in Tensors::of(&mut model).weights {
        if is_large(tensor)? {
            let (format, count) = tensor.checked_layout()?;
            let length = format.byte_len(count);
            let start = end.next_multiple_of(if length < 1 << 20 { 64 } else { MAPPING_ALIGNMENT });
            pieces.push((start, detach(tensor, &location, start)?));
            end = start + length;
        }
    }
    let bytes = model.to_bytes()?;

    // Both files are complete before either replaces an older one.
    let model_draft = write_beside(path, |file| file.write_all(&bytes))?;
    if !pieces.is_empty() {
        let data_path = folder_of(path).join(location);
        let data_draft = write_beside(&data_path, |file| {
            pieces.iter().try_for_each(|(start, items)| {
                file.seek(SeekFrom::Start(*start))?;
                file.write_all(items)
            })
        })?;
        publish(data_draft, &data_path)?;
    }
    publish(model_draft, path)
}
