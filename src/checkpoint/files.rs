//! Opens a safetensors file, or the shards that an index names.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};

use bytes::Bytes;
use memmap2::Mmap;
use safetensors::SafeTensors;
use serde_json::Value;

use super::items::decode;
use super::{Checkpoint, Entry};
use crate::error::{Result, ensure, error};
use crate::proto::whole::{folder_of, io_error};

fn contents(path: &Path) -> io::Result<Bytes> {
    let mut file = File::open(path)?;
    // SAFETY: the mapping is only read, and is valid while nothing writes into the file.
    // `Checkpoint::load` states that condition, and `save` keeps it: it renames a new file into place.
    if let Ok(mapping) = unsafe { Mmap::map(&file) }
        && !mapping.is_empty()
    {
        return Ok(Bytes::from_owner(mapping));
    }
    // A pipe cannot be mapped, nor can a file on some file systems.
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

pub(super) fn single(path: &Path) -> Result<Checkpoint> {
    let file = contents(path).map_err(io_error)?;
    let (_, header) = SafeTensors::read_metadata(&file)
        .map_err(|cause| error!(Model, "it is not a safetensors file: {cause}").caused_by(cause))?;
    // Reading the header has checked that the tensors fill the end of the file.
    let data = file.slice(file.len() - header.data_len()..);
    let mut tensors = BTreeMap::new();
    for (name, stored) in BTreeMap::from_iter(header.tensors()) {
        let (start, end) = stored.data_offsets;
        let array = decode(&name, stored, data.slice(start..end))?;
        tensors.insert(name, array.map(Entry::new).ok_or(stored.dtype));
    }
    Ok(Checkpoint { tensors, metadata: header.metadata().clone().into_iter().flatten().collect() })
}

pub(super) fn sharded(path: &Path) -> Result<Checkpoint> {
    let index: Value = serde_json::from_slice(&fs::read(path).map_err(io_error)?)
        .map_err(|cause| error!(Model, "it is not an index of shards: {cause}").caused_by(cause))?;
    let places = (index["weight_map"].as_object())
        .ok_or_else(|| error!(Model, "it is not an index of shards: it has no \"weight_map\""))?;
    let mut shards = BTreeMap::<_, Vec<_>>::new();
    for (name, file) in places {
        let malformed =
            || error!(Model, "the shard of tensor {name:?} is {file}, not a file's name");
        shards.entry(file.as_str().ok_or_else(malformed)?).or_default().push(name);
    }
    let mut whole = Checkpoint::default();
    for (file, names) in shards {
        // Links are followed anywhere, since the caches of model hubs are made of them.
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let is_inside = Path::new(file).components().all(descends);
        ensure!(is_inside, Model, "the shard {file:?} is outside the index's folder");
        let mut shard = single(&folder_of(path).join(file))
            .map_err(|error| error.context(format_args!("shard {file:?}")))?;
        for name in names {
            let missing = || error!(Model, "the shard {file:?} has no tensor {name:?}");
            whole.tensors.insert(name.clone(), shard.tensors.remove(name).ok_or_else(missing)?);
        }
        whole.metadata.append(&mut shard.metadata);
    }
    for (key, value) in index["metadata"].as_object().into_iter().flatten() {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        whole.metadata.insert(key.clone(), text);
    }
    Ok(whole)
}
