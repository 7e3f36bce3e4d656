//! The `ndonnx_schema` entry of a model's metadata, which gives the dtype of each input and output.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::DType;
use crate::element::ElementType;

pub(crate) const SCHEMA_KEY: &str = "ndonnx_schema";

/// How a model's metadata names a dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let schema = DType::datetime64(TimeUnit::Second).schema();
/// assert_eq!(schema, DTypeSchema::new("ndonnx", "datetime64").with("unit", "s"));
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DTypeSchema {
    /// The library that defines the dtype.
    pub author: String,
    /// Its name in that library.
    pub type_name: String,
    /// Its parameters.
    pub meta: BTreeMap<String, String>,
}

impl DTypeSchema {
    /// The entry of a dtype without parameters. The type has an example.
    pub fn new(author: impl Into<String>, type_name: impl Into<String>) -> Self {
        Self { author: author.into(), type_name: type_name.into(), meta: BTreeMap::new() }
    }

    /// Sets a parameter. The type has an example.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.meta.insert(key.into(), value.into());
        self
    }

    fn to_json(&self) -> String {
        let meta = self.meta.iter().map(|(key, value)| (key.as_str(), quoted(value)));
        object([
            ("author", quoted(&self.author)),
            ("type_name", quoted(&self.type_name)),
            ("meta", if self.meta.is_empty() { "null".into() } else { object(meta) }),
        ])
    }
}

impl DType {
    /// How a model's metadata names this dtype.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(DType::NUINT8.schema().type_name, "NUInt8");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn schema(&self) -> DTypeSchema {
        if let Some(definition) = self.custom() {
            return definition.schema();
        }
        let type_name = match self.element() {
            // ndonnx lacks it.
            Some(ElementType::BF16) => return DTypeSchema::new("onnxarray", "BFloat16"),
            Some(ElementType::Bool) => "Boolean".into(),
            _ => {
                let name = self.to_string();
                let (capitals, rest) = name.split_at(if name.starts_with("ui") { 2 } else { 1 });
                capitals.to_uppercase() + rest
            }
        };
        DTypeSchema::new("ndonnx", type_name)
    }
}

/// The entry's text, version 1. Names include their prefix.
pub(super) fn schema_json(
    [inputs, outputs]: [Vec<(&str, DType)>; 2],
    [input_prefix, output_prefix]: [&str; 2],
) -> String {
    let side = |arrays: Vec<(&str, DType)>| {
        object(arrays.into_iter().map(|(name, dtype)| (name, dtype.schema().to_json())))
    };
    object([
        ("input_schema", side(inputs)),
        ("output_schema", side(outputs)),
        ("version", "1".into()),
        ("input_prefix", quoted(input_prefix)),
        ("output_prefix", quoted(output_prefix)),
    ])
}

// The spacing and the escapes are those of Python's `json.dumps`, which `serde_json` does not write.
fn object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> =
        members.into_iter().map(|(key, json)| format!("{}: {json}", quoted(key))).collect();
    format!("{{{}}}", members.join(", "))
}

fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit).map(char::from) {
            Ok(special @ ('"' | '\\')) => json.extend(['\\', special]),
            Ok(plain @ ' '..='~') => json.push(plain),
            _ => write!(json, "\\u{unit:04x}").expect("a string takes any text"),
        }
    }
    json + "\""
}
