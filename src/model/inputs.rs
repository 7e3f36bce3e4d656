//! The inputs of a run: those that are given, and seeded random ones for the rest.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::given::{Ends, Given};
use super::show::{self, join};
use super::types::as_tensor;
use super::values::{NamedValue, draw};
use crate::error::{Result, ensure, error};
use crate::proto::TypeProto;
use crate::proto::format::Format;
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::type_proto::{self, Value as Type};
use crate::proto::value::Value;

/// How many tensors a random sequence has.
const SEQUENCE_LENGTH: u64 = 2;

/// What a model runs on. An input that is not given and has no default is random.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let mut inputs = model::Inputs::default();
/// inputs.seed = 1;
/// inputs.dims.insert("N".into(), 4);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inputs {
    /// Values for some or all inputs.
    pub given: Vec<Given>,
    /// With an input's name, it decides the random items. The default is 0.
    pub seed: u64,
    /// Sizes of named axes. One that neither this nor a given input sets is 1, as is an unnamed one.
    pub dims: BTreeMap<String, usize>,
    /// Whole shapes for single inputs, which one without a declared rank needs.
    pub shapes: BTreeMap<String, Vec<usize>>,
    /// The range of random items, cut to what their type holds. The default is -10 to 10.
    pub range: RangeInclusive<f64>,
    /// Other ranges for single inputs, such as those that hold indices.
    pub ranges: BTreeMap<String, RangeInclusive<f64>>,
}

impl Default for Inputs {
    fn default() -> Self {
        let (given, seed, dims, shapes, ranges) = Default::default();
        Self { given, seed, dims, shapes, range: -10.0..=10.0, ranges }
    }
}

impl Inputs {
    /// The required inputs in their order, and then those that replace a default.
    pub(super) fn resolve(&self, ends: &Ends) -> Result<Vec<NamedValue>> {
        self.shapes
            .keys()
            .chain(self.ranges.keys())
            .try_for_each(|name| ends.declared(name).map(drop))?;
        let mut given = ends.assign(&self.given)?;
        let mut sizes: HashMap<&str, Option<i64>> = HashMap::new();
        for (name, (info, _)) in &ends.all {
            let actual = match given.get(name) {
                Some(Value::Tensor(tensor)) => tensor.dims.clone(),
                _ => self.shapes.get(name).map_or(Vec::new(), |shape| to_dims(shape)),
            };
            for (axis, dim) in declared_dims(info.r#type.as_ref()).iter().enumerate() {
                if let Some(dimension::Value::DimParam(size_name)) = &dim.value {
                    let size = sizes.entry(size_name).or_default();
                    *size = size.or(actual.get(axis).copied());
                }
            }
        }
        for (name, &size) in &self.dims {
            let known = join(
                sizes
                    .keys()
                    .map(|name| format!("{name:?}"))
                    .collect::<std::collections::BTreeSet<_>>(),
            );
            let slot = sizes.get_mut(&**name);
            let slot = slot.ok_or_else(|| {
                error!(Value, "no input has an axis {name:?}; the named axes are [{known}]")
            })?;
            let wanted = to_dims(&[size])[0];
            let actual = *slot.get_or_insert(wanted);
            ensure!(
                actual == wanted,
                Value,
                "{name:?} cannot be {size}: an input makes it {actual}"
            );
        }

        let mut resolved = Vec::new();
        for name in ends.required() {
            let value = given.shift_remove(name).map(Ok).unwrap_or_else(|| {
                let seed = xxh3_64_with_seed(name.as_bytes(), self.seed);
                let random =
                    Random { inputs: self, name, sizes: &sizes }.value(ends.declared(name)?, seed);
                random.map_err(|error| {
                    error.context(format_args!("cannot make up the input {name:?}"))
                })
            });
            resolved.push(NamedValue::new(name, value?));
        }
        resolved.extend(given.into_iter().map(|(name, value)| NamedValue::new(name, value)));
        Ok(resolved)
    }
}

fn to_dims(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size.try_into().unwrap_or(i64::MAX)).collect()
}

/// The axes of a tensor, or of the tensors in a sequence or an optional.
fn declared_dims(declared: Option<&TypeProto>) -> &[Dimension] {
    match declared.and_then(|declared| declared.value.as_ref()) {
        Some(Type::SequenceType(list)) => declared_dims(list.elem_type.as_deref()),
        Some(Type::OptionalType(inner)) => declared_dims(inner.elem_type.as_deref()),
        _ => declared
            .and_then(as_tensor)
            .and_then(|tensor| tensor.shape.as_ref())
            .map_or(&[], |shape| &shape.dim),
    }
}

struct Random<'a> {
    inputs: &'a Inputs,
    name: &'a str,
    sizes: &'a HashMap<&'a str, Option<i64>>,
}

impl Random<'_> {
    fn value(&self, declared: Option<&TypeProto>, seed: u64) -> Result<Value> {
        match declared.and_then(|declared| declared.value.as_ref()) {
            Some(Type::TensorType(tensor)) => self.tensor(tensor, seed),
            Some(Type::OptionalType(inner)) => {
                Ok(Value::Optional(Some(Box::new(self.value(inner.elem_type.as_deref(), seed)?))))
            }
            Some(Type::SequenceType(list))
                if let Some(tensor) = list.elem_type.as_deref().and_then(as_tensor) =>
            {
                let items =
                    (0..SEQUENCE_LENGTH).map(|index| self.tensor(tensor, seed.wrapping_add(index)));
                items.collect::<Result<_>>().map(Value::Sequence)
            }
            _ => Err(error!(
                Value,
                "its type is {}; give a value for it",
                show::value_type(declared)
            )),
        }
    }

    fn tensor(&self, declared: &type_proto::Tensor, seed: u64) -> Result<Value> {
        let size = |dim: &Dimension| match &dim.value {
            // Some exporters write -1 for a size that is not known.
            Some(dimension::Value::DimValue(size @ 0..)) => *size,
            Some(dimension::Value::DimParam(name)) => {
                self.sizes.get(&**name).copied().flatten().unwrap_or(1)
            }
            _ => 1,
        };
        let dims = match (self.inputs.shapes.get(self.name), &declared.shape) {
            (Some(shape), _) => to_dims(shape),
            (None, Some(shape)) => shape.dim.iter().map(size).collect(),
            (None, None) => {
                return Err(error!(
                    Value,
                    "its rank is not declared; give a shape or a value for it"
                ));
            }
        };
        let range = self.inputs.ranges.get(self.name).unwrap_or(&self.inputs.range);
        draw(Format::of(declared.elem_type())?, &dims, range.clone(), seed).map(Value::from)
    }
}
