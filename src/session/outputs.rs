//! The results of a run, in the runtime's memory.

use std::{fmt, slice};

use indexmap::IndexMap;
use ndarray::ArrayViewD;

use super::input::stored_as;
use crate::array::{Array, Element};
use crate::element::with_type;
use crate::error::{Error, Result, ensure, error};
use crate::interface::{Interface, OutputArray};
use crate::runtime::List;
use crate::tensor::Tensor;

/// The results of [`Session::run_with`](super::Session::run_with). Its views and arrays share the
/// memory that the runtime wrote, and no later run changes it.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N"], DType::INT32)?;
/// let session = Session::new(&build([("x", &x)], [("y", &-&x)])?)?;
/// let outputs = session.run_with([("x", &[1, 2])], &RunOptions::default())?;
/// assert_eq!(outputs.view::<i32>("y")?.sum(), -3);
/// assert_eq!(outputs.arrays()?["y"].to_vec::<i32>()?, [-1, -2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub struct Outputs<'session> {
    pub(super) interface: &'session Interface,
    pub(super) arrays: List<&'session OutputArray>,
    /// The tensors of one array after another.
    pub(super) tensors: List<Tensor>,
}

impl Outputs<'_> {
    /// The items of an output of numbers, booleans or text. An array of several tensors is viewed
    /// tensor by tensor, as `y_values` and `y_null`.
    ///
    /// Fails if the run did not return it, or if it does not hold `T`s.
    pub fn view<T: Element + 'static>(&self, name: &str) -> Result<ArrayViewD<'_, T>> {
        let mut tensors = self.tensor_names().zip(&self.tensors);
        let (_, tensor) = tensors.find(|(own, _)| *own == name).ok_or_else(|| self.lacks(name))?;
        let element = tensor.element();
        ensure!(
            stored_as::<T>() == Some(element),
            DType,
            "output {name:?} has dtype {element}, not {}",
            T::dtype()
        );
        let items = with_type!(element, Own => {
            let items = tensor.items::<Own>();
            // SAFETY: `T` is `Own`.
            unsafe { slice::from_raw_parts(items.as_ptr().cast::<T>(), items.len()) }
        });
        ArrayViewD::from_shape(tensor.shape(), items)
            .map_err(|cause| error!(Shape, "output {name:?}: {cause}"))
    }

    /// All outputs as arrays, which do not borrow the session.
    ///
    /// Fails if the tensors of an output do not form the array that the model declares.
    pub fn arrays(&self) -> Result<IndexMap<String, Array>> {
        let mut tensors = self.tensors.iter().cloned().map(Array::constant);
        let assemble = |array: &&OutputArray| {
            let parts = tensors.by_ref().take(array.tensors.len());
            Ok((array.name.clone(), array.assemble_from(parts)?))
        };
        self.arrays.iter().map(assemble).collect()
    }

    fn tensor_names(&self) -> impl Iterator<Item = &str> {
        let positions = self.arrays.iter().flat_map(|array| &array.tensors);
        positions.map(|&position| self.interface.outputs[position].as_str())
    }

    #[cold]
    fn lacks(&self, name: &str) -> Error {
        let names = Vec::from_iter(self.tensor_names());
        error!(Value, "the run returned no tensor {name:?}; it returned {names:?}")
    }
}

impl fmt::Debug for Outputs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arrays = self.tensors.iter().cloned().map(Array::constant);
        f.debug_map().entries(self.tensor_names().zip(arrays)).finish()
    }
}
