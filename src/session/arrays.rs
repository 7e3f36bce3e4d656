//! How whole arrays map to a model's tensors.

use indexmap::IndexMap;

use super::Session;
use crate::array::{Array, DType, DTypeSchema};
use crate::error::{Result, ensure, error};
use crate::tensor::Tensor;

/// An output array, and the positions of its tensors among the model's outputs.
pub(super) struct Output {
    name: String,
    /// `None` for a tensor that stands for itself.
    dtype: Option<DType>,
    tensors: Vec<usize>,
}

impl Output {
    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn assemble(&self, tensors: &[Tensor]) -> Result<(String, Array)> {
        let mut parts = self.tensors.iter().map(|&at| Array::constant(tensors[at].clone()));
        let array = match &self.dtype {
            Some(dtype) => assemble(dtype, &mut parts),
            None => Ok(parts.next().expect("an output has a tensor")),
        };
        let array = array.map_err(|error| error.context(format_args!("output {:?}", self.name)))?;
        Ok((self.name.clone(), array))
    }
}

fn assemble(dtype: &DType, parts: &mut dyn Iterator<Item = Array>) -> Result<Array> {
    if dtype.element().is_some() {
        return Ok(parts.next().expect("each primitive field has a tensor"));
    }
    let fields: Result<Vec<_>> =
        dtype.fields().iter().map(|(_, field)| assemble(field, parts)).collect();
    Array::from_fields(dtype.clone(), &fields?)
}

/// The names of the tensors that hold an array.
fn tensor_names(name: &str, dtype: &DType) -> impl Iterator<Item = String> {
    dtype.tensors().into_iter().map(move |(suffix, _)| format!("{name}{suffix}"))
}

impl Session {
    fn known(&self, schema: &DTypeSchema) -> Option<&DType> {
        self.dtypes.iter().find(|dtype| dtype.schema() == *schema)
    }

    /// Groups the output tensors. Those of a dtype that is unknown here stand for themselves.
    pub(super) fn group_outputs(&self) -> Vec<Output> {
        let position = |name: String| self.outputs.iter().position(|own| *own == name);
        let whole = |(name, schema): (&String, _)| {
            let dtype = self.known(schema)?;
            let tensors = tensor_names(name, dtype).map(position).collect::<Option<Vec<_>>>()?;
            let output = Output { name: name.clone(), dtype: Some(dtype.clone()), tensors };
            (!output.tensors.is_empty()).then_some(output)
        };
        let mut arrays: Vec<_> = self.schema.outputs.iter().filter_map(whole).collect();
        for (at, name) in self.outputs.iter().enumerate() {
            if !arrays.iter().any(|array| array.tensors.contains(&at)) {
                arrays.push(Output { name: name.clone(), dtype: None, tensors: vec![at] });
            }
        }
        arrays.sort_by_key(|array| array.tensors[0]);
        arrays
    }

    /// Adds the tensors of an input to those that the model is fed.
    pub(super) fn feed(
        &self,
        name: &str,
        array: &Array,
        feeds: &mut IndexMap<String, Tensor>,
    ) -> Result<()> {
        let declared = self.schema.inputs.get(name);
        let prepared = || {
            let array = self.as_declared(name, array, declared)?;
            Ok::<_, crate::Error>((array.tensors()?, array.dtype()))
        };
        let (tensors, dtype) =
            prepared().map_err(|error| error.context(format_args!("input {name:?}")))?;
        for (name, tensor) in tensor_names(name, &dtype).zip(tensors) {
            if self.inputs.contains(&name) {
                ensure!(!feeds.contains_key(&name), Value, "input {name:?} is given twice");
                feeds.insert(name, tensor);
            } else {
                // ndonnx drops the fields that a model does not use.
                ensure!(
                    declared.is_some(),
                    Value,
                    "the model has no input {name:?}; its inputs are {:?}",
                    self.input_names()
                );
            }
        }
        Ok(())
    }

    fn as_declared(
        &self,
        name: &str,
        array: &Array,
        declared: Option<&DTypeSchema>,
    ) -> Result<Array> {
        let dtype = array.dtype();
        // The runtime checks a bare tensor itself.
        let is_bare = dtype.element().is_some() && self.inputs.iter().any(|input| input == name);
        match declared {
            Some(declared) if !is_bare && dtype.schema() != *declared => {
                if dtype.nullable().schema() == *declared {
                    return array.astype(dtype.nullable());
                }
                let wanted = self
                    .known(declared)
                    .map_or_else(|| declared.type_name.clone(), DType::to_string);
                Err(error!(DType, "the model takes {wanted}, not {dtype}; convert it with astype"))
            }
            _ => Ok(array.clone()),
        }
    }

    /// The names of the input arrays, in the model's order.
    pub(super) fn input_names(&self) -> Vec<&str> {
        let array_of = |tensor: &String| {
            self.schema.inputs.iter().find_map(|(name, schema)| {
                tensor_names(name, self.known(schema)?).any(|own| own == *tensor).then_some(name)
            })
        };
        let mut names: Vec<_> =
            self.inputs.iter().map(|tensor| array_of(tensor).unwrap_or(tensor).as_str()).collect();
        names.dedup();
        names
    }
}
