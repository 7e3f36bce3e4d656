//! A model's inputs and outputs as whole arrays, which sessions and inlined models share.

mod inputs;
mod schema;

use indexmap::IndexMap;

use self::schema::Schema;
use crate::array::{Array, DType, DTypeSchema};
use crate::dtypes::built_in;
use crate::error::Result;
use crate::graph::PartialType;
use crate::proto::{ModelProto, ValueInfoProto};
use crate::shape::Dim;

pub(crate) use inputs::Strictness;

/// What a model declares, and which of its tensors form an array.
#[derive(Clone)]
pub(crate) struct Interface {
    pub(crate) inputs: IndexMap<String, PartialType>,
    /// The names of the output tensors.
    pub(crate) outputs: Vec<String>,
    pub(crate) output_arrays: Vec<OutputArray>,
    /// Whether this library wrote the model. Its graph then relies on the sizes that it declares.
    pub(crate) is_own: bool,
    schema: Schema,
    /// The dtypes that the schema may name.
    dtypes: Vec<DType>,
}

/// An output array, and the positions of its tensors among the model's outputs.
#[derive(Clone)]
pub(crate) struct OutputArray {
    pub(crate) name: String,
    /// `None` for a tensor that stands for itself.
    pub(crate) dtype: Option<DType>,
    pub(crate) tensors: Vec<usize>,
}

impl Interface {
    /// Fails if the model's schema is malformed.
    pub(crate) fn new(
        model: &ModelProto,
        inputs: &[ValueInfoProto],
        outputs: &[ValueInfoProto],
    ) -> Result<Self> {
        let schema = Schema::of(model)?;
        // Optimizers put their own name in, and keep the schema. ndonnx's models are spox's.
        let is_own = match model.producer_name() {
            "spox" => false,
            producer => producer == env!("CARGO_PKG_NAME") || !schema.outputs.is_empty(),
        };
        let mut interface = Self {
            inputs: IndexMap::new(),
            outputs: outputs.iter().map(|info| info.name().into()).collect(),
            output_arrays: Vec::new(),
            is_own,
            schema,
            dtypes: Vec::new(),
        };
        interface.inputs =
            inputs.iter().map(|info| (info.name().into(), interface.declared(info))).collect();
        interface.add_dtypes(built_in());
        Ok(interface)
    }

    /// The type of an input or output, without the names that exporters write for unknown sizes.
    pub(crate) fn declared(&self, info: &ValueInfoProto) -> PartialType {
        let size = |dim: &Dim| match dim {
            Dim::Named(name) if !self.is_own && matches!(&**name, "?" | "None") => Dim::Anonymous,
            _ => dim.clone(),
        };
        let PartialType { format, shape } = PartialType::declared(info);
        PartialType { format, shape: shape.map(|shape| shape.iter().map(size).collect()) }
    }

    /// Adds dtypes, and their nullable forms, to those that the schema may name.
    pub(crate) fn add_dtypes(&mut self, dtypes: impl IntoIterator<Item = DType>) {
        self.dtypes.extend(dtypes.into_iter().flat_map(|dtype| [dtype.nullable(), dtype]));
        self.output_arrays = self.group_outputs();
    }

    fn known(&self, schema: &DTypeSchema) -> Option<&DType> {
        self.dtypes.iter().find(|dtype| dtype.schema() == *schema)
    }

    /// Groups the output tensors. Those of a dtype that is unknown here stand for themselves.
    fn group_outputs(&self) -> Vec<OutputArray> {
        let position = |name: String| self.outputs.iter().position(|own| *own == name);
        let whole = |(name, schema): (&String, _)| {
            let dtype = self.known(schema)?;
            let tensors = tensor_names(name, dtype).map(position).collect::<Option<Vec<_>>>()?;
            let output = OutputArray { name: name.clone(), dtype: Some(dtype.clone()), tensors };
            (!output.tensors.is_empty()).then_some(output)
        };
        let mut arrays: Vec<_> = self.schema.outputs.iter().filter_map(whole).collect();
        for (at, name) in self.outputs.iter().enumerate() {
            if !arrays.iter().any(|array| array.tensors.contains(&at)) {
                arrays.push(OutputArray { name: name.clone(), dtype: None, tensors: vec![at] });
            }
        }
        arrays.sort_by_key(|array| array.tensors[0]);
        arrays
    }

    /// For each input tensor, the name of its array, and the array's dtype if the schema gives it.
    pub(crate) fn input_arrays(&self) -> Vec<(&str, Option<&DType>)> {
        let mut arrays: Vec<_> = self.inputs.keys().map(|name| (name.as_str(), None)).collect();
        for (name, schema) in self.schema.inputs.iter().rev() {
            let Some(dtype) = self.known(schema) else { continue };
            for position in
                tensor_names(name, dtype).filter_map(|own| self.inputs.get_index_of(&own))
            {
                arrays[position] = (name, Some(dtype));
            }
        }
        arrays
    }

    /// The names of the input arrays, in the model's order.
    pub(crate) fn input_names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.input_arrays().into_iter().map(|(name, _)| name).collect();
        names.dedup();
        names
    }
}

impl OutputArray {
    /// Makes the array from its part of all output tensors.
    pub(crate) fn assemble(&self, tensors: &[Array]) -> Result<Array> {
        self.assemble_from(self.tensors.iter().map(|&at| tensors[at].clone()))
    }

    /// Makes the array from its own tensors.
    pub(crate) fn assemble_from(&self, mut parts: impl Iterator<Item = Array>) -> Result<Array> {
        let array = match &self.dtype {
            Some(dtype) => assemble(dtype, &mut parts),
            None => Ok(parts.next().expect("an output has a tensor")),
        };
        array.map_err(|error| error.context(format_args!("output {:?}", self.name)))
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
