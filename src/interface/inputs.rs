//! Matching given arrays with a model's input tensors, and checking them.

use rustc_hash::FxHashMap;

use super::{Interface, tensor_names};
use crate::array::{Array, DType};
use crate::element::ElementType;
use crate::error::{Error, Result, ensure, error};
use crate::graph::Var;
use crate::runtime::Feed;
use crate::shape::{Dim, Shape};

/// How much of the declared shapes inputs are held to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strictness {
    All,
    /// All but what exporters get wrong and ONNX Runtime lets pass: one name for sizes that
    /// differ, and the shape of a scalar for a tensor of unknown rank.
    AsRuntime,
}

/// A tensor, as far as the checks look at it.
pub(crate) trait Typed {
    fn element(&self) -> ElementType;
    fn sizes(&self) -> impl ExactSizeIterator<Item = Dim>;
}

impl Typed for Var {
    fn element(&self) -> ElementType {
        self.element()
    }

    fn sizes(&self) -> impl ExactSizeIterator<Item = Dim> {
        self.shape().iter().cloned()
    }
}

impl Typed for Feed<'_> {
    fn element(&self) -> ElementType {
        self.element()
    }

    fn sizes(&self) -> impl ExactSizeIterator<Item = Dim> {
        self.shape().iter().map(|&size| Dim::Known(size))
    }
}

impl Interface {
    /// Lets an array of any dtype with one field stand for an input of ONNX's own dtypes.
    pub(crate) fn allow_fields_for_tensors(&mut self) {
        let plain = ElementType::ALL.map(|element| DType::primitive(element).schema());
        self.schema.inputs.retain(|_, schema| !plain.contains(schema));
    }

    /// The tensor that is given for each of the model's inputs.
    pub(crate) fn place<'a, Name: AsRef<str>>(
        &self,
        arrays: impl IntoIterator<Item = (Name, &'a Array)>,
    ) -> Result<Vec<Option<Var>>> {
        let mut placed = vec![None; self.inputs.len()];
        for (name, array) in arrays {
            self.place_array(&mut placed, name.as_ref(), array, |var| Ok(var.clone()))?;
        }
        Ok(placed)
    }

    /// Puts an array's tensors, converted, in their places among the model's inputs.
    pub(crate) fn place_array<T>(
        &self,
        placed: &mut [Option<T>],
        name: &str,
        array: &Array,
        convert: impl Fn(&Var) -> Result<T>,
    ) -> Result<()> {
        let here = |error: Error| error.context(format_args!("input {name:?}"));
        if let (Some(position), Ok(var)) = (self.inputs.get_index_of(name), array.primitive()) {
            return self.place_tensor(placed, position, convert(var).map_err(here)?);
        }
        let array = self.as_declared(name, array).map_err(here)?;
        for (tensor, var) in tensor_names(name, &array.dtype()).zip(array.vars()) {
            match self.inputs.get_index_of(&tensor) {
                Some(position) => {
                    self.place_tensor(placed, position, convert(var).map_err(here)?)?
                }
                // ndonnx drops the fields that a model does not use.
                None => ensure!(
                    self.schema.inputs.contains_key(name),
                    Value,
                    "the model has no input {tensor:?}; its inputs are {:?}",
                    self.input_names()
                ),
            }
        }
        Ok(())
    }

    pub(crate) fn place_tensor<T>(
        &self,
        placed: &mut [Option<T>],
        position: usize,
        tensor: T,
    ) -> Result<()> {
        let is_new = placed[position].replace(tensor).is_none();
        ensure!(is_new, Value, "input {:?} is given twice", self.inputs.keys()[position]);
        Ok(())
    }

    fn as_declared(&self, name: &str, array: &Array) -> Result<Array> {
        let dtype = array.dtype();
        match self.schema.inputs.get(name) {
            Some(declared) if dtype.schema() != *declared => {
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

    /// Checks placed tensors. Returns what each name of a size stands for, and an input that has it.
    pub(crate) fn check(
        &self,
        placed: &[Option<impl Typed>],
        strictness: Strictness,
    ) -> Result<FxHashMap<&Dim, (Dim, &str)>> {
        let (mut sizes, is_strict) = (FxHashMap::default(), strictness == Strictness::All);
        for ((name, declared), var) in self.inputs.iter().zip(placed) {
            let (Some(var), Some(format)) = (var, declared.format) else { continue };
            let element = var.element();
            let wanted = ElementType::from_code(format.data_type.into());
            ensure!(
                wanted == Some(element),
                DType,
                "input {name:?} has dtype {element}, not {}",
                wanted.map_or(format.name, ElementType::name)
            );
            let wanted = declared.shape.as_ref().filter(|wanted| is_strict || !wanted.is_empty());
            let Some(wanted) = wanted else { continue };
            let mismatch = || {
                let shape = Shape::from_iter(var.sizes());
                error!(Shape, "input {name:?} has shape {shape}, not {wanted}")
            };
            if var.sizes().len() != wanted.len() {
                return Err(mismatch());
            }
            for (dim, declared) in var.sizes().zip(wanted.iter()) {
                dim.unify(declared).ok_or_else(mismatch)?;
                if is_strict && matches!(declared, Dim::Named(_)) {
                    let (size, witness) = sizes.entry(declared).or_insert((dim.clone(), &**name));
                    let unified = size.unify(&dim).ok_or_else(|| {
                        error!(
                            Shape,
                            "{}, where {declared} is {size} in input {witness:?}",
                            mismatch()
                        )
                    })?;
                    if unified != *size {
                        (*size, *witness) = (unified, name);
                    }
                }
            }
        }
        Ok(sizes)
    }
}
