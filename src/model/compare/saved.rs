//! Comparing a run with the values that another device saved.

use std::collections::HashMap;
use std::path::Path;

use super::{ComparedValue, Comparison, Side};
use crate::error::{Result, ensure};
use crate::model::deviation::{Deviation, Tolerance, Widths};
use crate::model::given::{Ends, Given};
use crate::model::inputs::Inputs;
use crate::model::types::Types;
use crate::model::values::{NamedValue, ValueFile, entries, holds_value, stem};
use crate::proto::ModelProto;
use crate::proto::flat::{Flat, MAIN};
use crate::runtime::SessionOptions;

/// Runs a model and compares its values with the `.pb` and `.npy` files in a folder. The values
/// computed here count as the expected ones.
///
/// A file is for the value whose name it stores or has, or for the output that its name numbers,
/// as in `output_0.pb`. Files for the model's inputs feed the run, unless `inputs` gives those.
///
/// Fails as [`Runner::run`](crate::model::Runner::run) does, or if no file is for a computed value.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path().join("device");
/// let (dense, options) = (proto::ModelProto::load("tests/models/dense.onnx")?, Default::default());
/// let device = model::Runner::new(&model::expose(&dense, &[])?, &options)?;
/// device.run(&Default::default())?.save(&folder)?;
///
/// let comparison = model::compare_saved(&dense, &options, &folder, &Default::default(), Default::default())?;
/// assert!(comparison.same && comparison.values.len() == 3);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn compare_saved(
    model: &ModelProto,
    options: &SessionOptions,
    folder: impl AsRef<Path>,
    inputs: &Inputs,
    tolerance: Tolerance,
) -> Result<Comparison> {
    let (flat, folder) = (Flat::new(model)?, folder.as_ref());
    let (types, sources, results) =
        (Types::new(&flat), Ends::inputs(flat.graph), Ends::outputs(flat.graph));
    let mut given = sources.assign(&inputs.given)?;
    let (mut saved, mut unmatched) = (HashMap::new(), Vec::new());
    for path in entries(folder)?.into_iter().filter(|path| holds_value(path)) {
        let file = ValueFile::open(&path)?;
        let numbered = [&sources, &results]
            .into_iter()
            .find_map(|ends| ends.required().nth(ends.number(&path)?));
        // A stored name that the model lacks marks a foreign value, whatever the file's number.
        let stored = file.stored_name();
        let name = stored.as_deref().or(numbered).unwrap_or(stem(&path));
        let Some(outlet) = flat.resolve(MAIN, name) else {
            unmatched.push(path.file_name().unwrap_or_default().to_string_lossy().into());
            continue;
        };
        let value = file.read(types.of(outlet))?.value;
        if sources.all.contains_key(name) {
            given.entry(name.into()).or_insert(value);
        } else {
            ensure!(saved.insert(outlet, value).is_none(), Io, "{folder:?} holds {name:?} twice");
        }
    }
    let outlets = flat.main().members.iter().flat_map(|&id| flat.results(id));
    let outlets: Vec<_> = outlets.filter(|outlet| saved.contains_key(outlet)).collect();
    ensure!(
        !outlets.is_empty(),
        Io,
        "no .pb or .npy file in {folder:?} is for a value that the model computes"
    );

    let given = given.into_iter().map(|(name, value)| Given::Value(NamedValue::new(name, value)));
    let inputs = Inputs { given: given.collect(), ..inputs.clone() };
    let side = Side { flat: &flat, options, inputs: inputs.resolve(&sources)? };
    let computed = side.with_outputs(&outlets).map_err(|error| inputs.advise(error))?;
    let values = outlets.iter().zip(computed).map(|(&outlet, expected)| {
        let deviation = Deviation::between(&expected, &saved[&outlet], tolerance, Widths::Any)?;
        Ok(ComparedValue::new(&flat, outlet, deviation))
    });
    Ok(Comparison::new(values.collect::<Result<_>>()?, unmatched, false))
}
