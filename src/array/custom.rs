//! The trait on which every dtype beyond ONNX's own is written.

use std::any::Any;
use std::fmt;

use super::{Array, DType, DTypeSchema, Kind, Operation, display};
use crate::error::Result;

/// Defines a dtype whose items are made of fields of other dtypes.
///
/// Indexing, `where`, `concat`, all other data movement, [nullability](DType::nullable) and export
/// work on the fields, and need no code. A method that returns `None` leaves the question to the
/// other dtype involved. The item whose fields are all zero, false or empty has to be a valid one:
/// it is what [`zeros`](crate::zeros) makes, and what the methods see in place of a null.
///
/// The trait is stable. Later releases add only methods that have a default, and variants of
/// [`Operation`], for which a dtype returns `None`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// struct Metres;
///
/// impl CustomDType for Metres {
///     fn name(&self) -> String {
///         "metres".into()
///     }
///
///     fn fields(&self) -> Vec<(String, DType)> {
///         vec![("length".into(), DType::FLOAT64)]
///     }
///
///     fn apply(&self, operation: &Operation, operands: &[Array]) -> Result<Option<Array>> {
///         let all_metres = operands.iter().all(|x| x.dtype().downcast_ref::<Self>().is_some());
///         if !all_metres || *operation != Operation::Elementwise(Elementwise::Add) {
///             return Ok(None);
///         }
///         let lengths: Vec<_> = operands.iter().flat_map(Array::fields).collect();
///         Array::from_fields(DType::new(Metres), &[operation.apply(&lengths)?]).map(Some)
///     }
/// }
///
/// let x = Array::from_fields(DType::new(Metres), &[asarray([1.0, 2.0])?])?;
/// let total = add(&x, flip(&x, ..)?)?;
/// assert_eq!(total.fields()[0].to_vec::<f64>()?, [3.0, 3.0]);
/// assert!(multiply(&x, &x).is_err());
/// # Ok::<(), ox::Error>(())
/// ```
#[expect(unused_variables, reason = "the defaults answer no question")]
pub trait CustomDType: Any + Send + Sync {
    /// The name, with every parameter in it. Dtypes of one Rust type are equal when their names are.
    fn name(&self) -> String;

    /// The name and dtype of each field, at least one.
    fn fields(&self) -> Vec<(String, DType)>;

    /// How a model's metadata names it. Different dtypes need different entries.
    fn schema(&self) -> DTypeSchema {
        DTypeSchema::new("user", self.name())
    }

    /// The class that [`isdtype`](crate::isdtype) puts it in.
    fn kind(&self) -> Option<Kind> {
        None
    }

    /// Of two dtypes, the one with the greater precedence is asked first. One that wraps others
    /// outranks them.
    fn precedence(&self) -> i32 {
        0
    }

    /// The common dtype of this one and a different one.
    fn promote(&self, other: &DType) -> Option<DType> {
        None
    }

    /// The dtype that a weak scalar takes beside an array, where either has this dtype. `scalar` is
    /// the dtype that the scalar has by itself, such as `int64`; without an answer it keeps that.
    fn scalar_dtype(&self, array: &DType, scalar: &DType) -> Option<DType> {
        None
    }

    /// Converts an array to a different dtype, where either is this one.
    fn cast(&self, x: &Array, to: &DType) -> Result<Option<Array>> {
        Ok(None)
    }

    /// Applies an operation to operands of which at least one has this dtype.
    ///
    /// Operands come with their own dtypes. If no dtype answers and they have a common one, they are
    /// cast to it and it is asked again.
    fn apply(&self, operation: &Operation, operands: &[Array]) -> Result<Option<Array>> {
        Ok(None)
    }

    /// Writes a value of rank 0, for an array's `Display`. The default writes its fields.
    fn fmt_item(&self, item: &Array, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display::fields(item, f)
    }

    /// For a dtype that adds missing items to others, as the nullable ones do: the items of `x` in
    /// the other dtype, and a `bool` array of where they are missing.
    ///
    /// With it and [`join_missing`](Self::join_missing), an array can serve as a mask or as indices,
    /// and its missing items count as one in sets.
    fn split_missing(&self, x: &Array) -> Option<(Array, Array)> {
        None
    }

    /// The inverse of [`split_missing`](Self::split_missing), for items of any dtype. The two
    /// arrays broadcast, and items that are missing already stay so.
    fn join_missing(&self, items: &Array, missing: &Array) -> Result<Option<Array>> {
        Ok(None)
    }
}

/// The definitions among some dtypes, in the order in which they are asked.
pub(super) fn by_precedence<'a>(
    dtypes: impl IntoIterator<Item = &'a DType>,
) -> Vec<&'a dyn CustomDType> {
    let mut dtypes: Vec<_> = dtypes.into_iter().filter(|dtype| dtype.custom().is_some()).collect();
    dtypes.dedup();
    let mut definitions: Vec<_> = dtypes.into_iter().filter_map(DType::custom).collect();
    definitions.sort_by_key(|definition| std::cmp::Reverse(definition.precedence()));
    definitions
}
