//! What a session tells about its model.

use indexmap::IndexMap;

use super::Session;
use crate::array::DType;
use crate::element::ElementType;
use crate::graph::PartialType;
use crate::shape::Shape;

/// An input or an output, as its model declares it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ArrayInfo {
    /// The name under which a run takes or returns it.
    pub name: String,
    /// `None` if it is not declared, or if no array can hold it, as with a sequence or a map.
    pub dtype: Option<DType>,
    /// Its sizes, as numbers or names. `None` if even the rank is not declared.
    pub shape: Option<Shape>,
    /// Whether a run may leave this input out, as when the model has a default for it.
    pub optional: bool,
}

impl ArrayInfo {
    fn new(name: &str, dtype: Option<&DType>, tensor: &PartialType, optional: bool) -> Self {
        let element = tensor.format.and_then(|own| ElementType::from_code(own.data_type.into()));
        let dtype = dtype.cloned().or(element.map(DType::primitive));
        Self { name: name.into(), dtype, shape: tensor.shape.clone(), optional }
    }
}

impl Session {
    /// The arrays that a run takes, in the model's order.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N", 3], DType::FLOAT32.nullable())?;
    /// let session = Session::new(&build([("x", &x)], [("y", &x.sum(1)?)])?)?;
    /// let input = &session.inputs()[0];
    /// assert_eq!((&input.dtype, &input.shape), (&Some(x.dtype()), &Some(shape!["N", 3])));
    /// assert_eq!(session.outputs()[0].shape, Some(shape!["N"]));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn inputs(&self) -> Vec<ArrayInfo> {
        let mut arrays = IndexMap::new();
        for (position, (name, dtype)) in self.interface.input_arrays().into_iter().enumerate() {
            let first = || ArrayInfo::new(name, dtype, &self.interface.inputs[position], true);
            arrays.entry(name).or_insert_with(first).optional &=
                self.required.binary_search(&position).is_err();
        }
        arrays.into_values().collect()
    }

    /// The arrays that a run returns, in the model's order.
    pub fn outputs(&self) -> Vec<ArrayInfo> {
        let arrays = self.interface.output_arrays.iter();
        let first = |positions: &[usize]| &self.output_types[positions[0]];
        arrays
            .map(|own| ArrayInfo::new(&own.name, own.dtype.as_ref(), first(&own.tensors), false))
            .collect()
    }

    /// The keys and values that the model carries.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let options = BuildOptions::new().metadata("version", "3");
    /// let session = Session::new(&build_with::<&str>([], [("y", &asarray(7)?)], &options)?)?;
    /// assert_eq!(session.metadata()["version"], "3");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn metadata(&self) -> &IndexMap<String, String> {
        &self.metadata
    }
}
