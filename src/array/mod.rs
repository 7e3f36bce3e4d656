//! The array handle, and what all functions share: dtypes, promotion, indexing and evaluation.

mod arrays;
mod build;
mod builtin;
mod call;
mod cast;
mod composite;
mod convert;
mod custom;
mod derivative;
mod display;
mod dtype;
mod explain;
mod index;
mod layout;
mod missing;
mod operand;
mod operation;
mod plan;
mod promotion;
mod samples;
mod schema;
mod sizes;

use smallvec::SmallVec;

pub use arrays::Arrays;
pub(crate) use arrays::{arrays, flatten, owned, refill, vars};
pub use build::{argument, argument_with_origin, build, build_with};
pub(crate) use call::{call, call_as, recording};
pub(crate) use composite::composite;
pub use convert::{Element, IntoArray};
pub use custom::CustomDType;
pub(crate) use derivative::{Derivative, with_derivative};
pub use dtype::{DType, Kind};
pub use explain::explain;
pub use index::{Index, Indices};
pub use operand::{Operand, OptionalOperand};
pub use operation::{Elementwise, Operation, Reduction};
pub(crate) use promotion::{common_dtype, promote_all};
pub(crate) use samples::Sampled;
pub use schema::DTypeSchema;
pub(crate) use schema::SCHEMA_KEY;
pub use sizes::Sizes;

use crate::element::{ElementType, with_type};
use crate::error::{Result, ensure, error};
use crate::graph::{Op, Var};
use crate::shape::{Dims, Shape};
use crate::tensor::Tensor;

/// An n-dimensional array: a value, or a lazy result that depends on an [`argument`].
///
/// Functions of values are computed at once. Functions of a lazy array are recorded, and [`build`]
/// exports the record. An array is cheap to clone, and no clone ever sees a change:
/// [`set`](Self::set) and the assignment operators affect one handle.
pub struct Array {
    dtype: DType,
    /// One tensor for each primitive field of the dtype, depth first. All have the same shape.
    vars: SmallVec<[Var; 1]>,
}

/// Nearly every array has one tensor, which needs no loop.
impl Clone for Array {
    #[inline]
    fn clone(&self) -> Self {
        let vars = match &self.vars[..] {
            [only] => SmallVec::from_buf([only.clone()]),
            _ => self.vars.clone(),
        };
        Self { dtype: self.dtype.clone(), vars }
    }
}

impl Array {
    /// The type of the items.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([1.5_f32])?.dtype(), DType::FLOAT32);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn dtype(&self) -> DType {
        self.dtype.clone()
    }

    /// What is known of the sizes while tracing. For a value, that is all of them.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([[1, 2, 3]])?.shape(), &shape![1, 3]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn shape(&self) -> &Shape {
        if self.vars[0].is_lazy() { samples::shown(self.dims()) } else { self.vars[0].shape() }
    }

    /// The number of axes.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(argument(shape!["N", 3], DType::BOOL)?.ndim(), 2);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn ndim(&self) -> usize {
        self.dims().len()
    }

    /// The number of items, if it is known while tracing.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([[1, 2, 3]])?.size(), Some(3));
    /// assert_eq!(argument(shape!["N", 3], DType::BOOL)?.size(), None);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn size(&self) -> Option<usize> {
        self.dims().count().or_else(|| Some(self.shape().known()?.iter().product()))
    }

    /// Whether it has no value, because it depends on an [`argument`] or on [`lazy`](Self::lazy).
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert!(!asarray(1)?.is_lazy());
    /// assert!((argument([3], DType::INT32)? + 1).is_lazy());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn is_lazy(&self) -> bool {
        self.vars.iter().any(Var::is_lazy)
    }

    /// The same array, with later operations on it kept in the graph even if it is a value.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let weights = asarray([1_i8, 2])?.lazy().astype(DType::FLOAT32)?;
    /// assert!(weights.is_lazy());
    /// # Ok::<(), ox::Error>(())
    /// ```
    #[must_use]
    pub fn lazy(&self) -> Self {
        Self { dtype: self.dtype(), vars: self.vars.iter().map(Var::held).collect() }
    }

    /// One array for each of [`DType::fields`]; none if the dtype is primitive.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert!(asarray([1, 2])?.fields().is_empty());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn fields(&self) -> Vec<Self> {
        let mut vars = self.vars.iter().cloned();
        let field = |(_, dtype): (String, DType)| Self {
            vars: vars.by_ref().take(dtype.tensors().len()).collect(),
            dtype,
        };
        self.dtype.fields().into_iter().map(field).collect()
    }

    /// Assembles an array of a [`CustomDType`] from one array for each of its fields.
    ///
    /// Fails if the fields do not have the declared dtypes, or do not broadcast together.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let error = Array::from_fields(DType::INT8, &[asarray(1_i8)?]).unwrap_err();
    /// assert!(error.to_string().contains("int8 has no fields"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn from_fields(dtype: DType, fields: &[Self]) -> Result<Self> {
        call("from_fields", &[&fields], || {
            let declared = dtype.fields();
            ensure!(!declared.is_empty(), DType, "{dtype} has no fields");
            ensure!(
                declared.len() == fields.len(),
                DType,
                "{dtype} has {} fields, not {}",
                declared.len(),
                fields.len()
            );
            for ((name, wanted), field) in declared.iter().zip(fields) {
                ensure!(
                    field.dtype == *wanted,
                    DType,
                    "field {name:?} of {dtype} is {wanted}, not {}",
                    field.dtype
                );
            }
            let vars =
                Self::broadcast_all(fields)?.into_iter().flat_map(|field| field.vars).collect();
            Ok(Self { dtype, vars })
        })
    }

    /// The sizes as expressions, of which [`shape`](Self::shape) shows numbers and names.
    pub(crate) fn dims(&self) -> &Dims {
        self.vars[0].dims()
    }

    /// The tensor of an array whose dtype is primitive.
    pub(crate) fn primitive(&self) -> Result<&Var> {
        self.dtype
            .element()
            .map(|_| &self.vars[0])
            .ok_or_else(|| error!(DType, "dtype {} is not supported here", self.dtype))
    }

    /// Applies a primitive to arrays whose dtypes are primitive.
    pub(crate) fn record(op: Op, operands: &[&Self]) -> Result<Self> {
        let mut vars = SmallVec::<[_; 3]>::new();
        for operand in operands {
            vars.push(operand.primitive()?);
        }
        Var::record(op, &vars).map(Self::of_var)
    }

    /// Applies a primitive that moves items to each field, with `guides` as its further operands.
    pub(crate) fn moved(&self, op: Op, guides: &[&Self]) -> Result<Self> {
        let guides =
            guides.iter().map(|guide| guide.primitive()).collect::<Result<SmallVec<[_; 2]>>>()?;
        let operands = |var| [var].into_iter().chain(guides.iter().copied());
        let field = |var| Var::record(op.clone(), &operands(var).collect::<SmallVec<[_; 3]>>());
        Ok(Self { dtype: self.dtype(), vars: self.vars.iter().map(field).collect::<Result<_>>()? })
    }

    /// Combines arrays of one dtype field by field.
    pub(crate) fn zip_fields(
        arrays: &[&Self],
        combine: impl Fn(&[&Var]) -> Result<Var>,
    ) -> Result<Self> {
        let mut vars = SmallVec::new();
        for position in 0..arrays[0].vars.len() {
            let fields = arrays.iter().map(|array| &array.vars[position]);
            vars.push(combine(&fields.collect::<SmallVec<[_; 3]>>())?);
        }
        Ok(Self { dtype: arrays[0].dtype(), vars })
    }

    pub(crate) fn of_var(var: Var) -> Self {
        Self { dtype: DType::primitive(var.element()), vars: SmallVec::from_buf([var]) }
    }

    pub(crate) fn constant(tensor: Tensor) -> Self {
        Self::of_var(Var::constant(tensor))
    }

    /// The scalar whose fields are all zero, false or empty.
    pub(crate) fn zero(dtype: DType) -> Result<Self> {
        Self::of_tensors(dtype, |element| {
            Ok(Var::constant(with_type!(element, T => Tensor::scalar(T::default()))))
        })
    }

    /// An array of any dtype from a tensor for each primitive field.
    fn of_tensors(
        dtype: DType,
        mut tensor: impl FnMut(ElementType) -> Result<Var>,
    ) -> Result<Self> {
        let vars: SmallVec<_> = dtype
            .tensors()
            .into_iter()
            .map(|(_, element)| tensor(element))
            .collect::<Result<_>>()?;
        ensure!(!vars.is_empty(), DType, "{dtype} has no fields");
        Ok(Self { dtype, vars })
    }
}
