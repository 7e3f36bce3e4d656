//! An input of a run.

use crate::element::ElementType;
use crate::shape::Extents;
use crate::tensor::Tensor;

/// A tensor, or items that are only lent for the run.
pub(crate) enum Feed<'a> {
    Tensor(Tensor),
    /// Numbers or booleans, in row-major order.
    Lent {
        element: ElementType,
        shape: Extents,
        #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
        memory: &'a [u8],
    },
}

impl Feed<'_> {
    pub(crate) fn element(&self) -> ElementType {
        match self {
            Self::Tensor(tensor) => tensor.element(),
            Self::Lent { element, .. } => *element,
        }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Self::Tensor(tensor) => tensor.shape(),
            Self::Lent { shape, .. } => shape,
        }
    }
}
