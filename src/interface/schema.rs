//! Reading a model's `ndonnx_schema` entry.

use indexmap::IndexMap;
use serde_json::Value;

use crate::array::{DTypeSchema, SCHEMA_KEY};
use crate::error::{Result, ensure, error};
use crate::proto::ModelProto;

/// The dtypes that a model declares, by the name of the array.
#[derive(Clone, Default)]
pub(super) struct Schema {
    pub(super) inputs: IndexMap<String, DTypeSchema>,
    pub(super) outputs: IndexMap<String, DTypeSchema>,
}

impl Schema {
    /// It is empty if the model has no such entry.
    pub(super) fn of(model: &ModelProto) -> Result<Self> {
        let entry = model.metadata_props.iter().find(|entry| entry.key() == SCHEMA_KEY);
        entry
            .map_or_else(|| Ok(Self::default()), |entry| Self::parse(entry.value()))
            .map_err(|error| error.context(format_args!("the model's {SCHEMA_KEY} entry")))
    }

    fn parse(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text)
            .map_err(|cause| error!(Model, "{cause}").caused_by(cause))?;
        ensure!(json["version"] == 1, Model, "its version is {}, not 1", json["version"]);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let dtype = |(name, entry): (&String, &Value)| {
            let (Some(author), Some(type_name)) =
                (entry["author"].as_str(), entry["type_name"].as_str())
            else {
                return Err(error!(Model, "{name:?} has no author or no type_name"));
            };
            let meta = entry["meta"].as_object().into_iter().flatten();
            let schema = DTypeSchema::new(author, type_name);
            Ok((
                name.clone(),
                meta.fold(schema, |schema, (key, value)| schema.with(key, text(value))),
            ))
        };
        let side = |key: &str| -> Result<_> {
            let arrays = json[key].as_object().ok_or_else(|| error!(Model, "it has no {key}"))?;
            arrays.iter().map(dtype).collect()
        };
        Ok(Self { inputs: side("input_schema")?, outputs: side("output_schema")? })
    }
}
