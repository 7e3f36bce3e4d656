//! What is known of a tensor before the run.

use std::sync::Arc;

use crate::element::ElementType;
use crate::error::{Result, ensure, error};
use crate::shape::{Dims, Shape, Size};
use crate::tensor::Tensor;

/// The element type and shape of a tensor, as a user or a model states them.
pub(crate) type VarType = (ElementType, Shape);

/// It holds in every run in which the tensor is computed.
#[derive(Clone)]
pub(crate) struct Type {
    pub(crate) element: ElementType,
    pub(crate) dims: Dims,
    pub(crate) contents: Contents,
}

#[derive(Clone)]
pub(crate) enum Contents {
    Unknown,
    Data(Tensor),
    /// Data from which nothing is to be computed before the run.
    Held(Tensor),
    /// Each item of a short int64 vector or scalar.
    Sizes(Arc<[Size]>),
}

impl Type {
    pub(crate) fn new(element: ElementType, dims: Dims) -> Self {
        Self { element, dims, contents: Contents::Unknown }
    }

    pub(crate) fn of_tensor(tensor: Tensor) -> Self {
        let (element, dims) = (tensor.element(), Dims::of_extents(tensor.shape()));
        Self { element, dims, contents: Contents::Data(tensor) }
    }

    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        match &self.contents {
            Contents::Data(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// What is known of each item of an int64 scalar, or of a vector of known length.
    pub(crate) fn items(&self) -> Result<Vec<Size>> {
        Ok(match &self.contents {
            Contents::Sizes(sizes) => sizes.to_vec(),
            Contents::Data(tensor) => {
                tensor.dense()?.items().iter().copied().map(Size::Number).collect()
            }
            Contents::Unknown | Contents::Held(_) => {
                let unknown = || error!(Shape, "a vector of sizes has shape {}", self.dims);
                vec![Size::Unknown; self.dims.count().ok_or_else(unknown)?]
            }
        })
    }

    /// The shape that a vector of sizes stands for. One that turns out negative fails the run.
    pub(crate) fn as_dims(&self) -> Result<Dims> {
        let size = |item: Size| {
            ensure!(item.number().is_none_or(|size| size >= 0), Shape, "size {item} is negative");
            Ok(item.positive())
        };
        self.items()?.into_iter().map(size).collect()
    }

    /// Checks indices that are known against a size that is known.
    pub(super) fn check_indices(&self, dims: &Dims, axis: usize) -> Result<()> {
        let (Some(indices), Some(size)) = (self.tensor(), dims[axis].known()) else {
            return Ok(());
        };
        indices.items().iter().try_for_each(|&index| Tensor::position(index, axis, size).map(drop))
    }
}
