//! Constants, dense or sparse.

use crate::proto::{AttributeProto, SparseTensorProto, TensorProto};

#[derive(Clone, Copy)]
pub(crate) enum Weight<'a> {
    Dense(&'a TensorProto),
    Sparse(&'a SparseTensorProto),
}

impl<'a> Weight<'a> {
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Dense(tensor) => tensor.name(),
            Self::Sparse(sparse) => sparse.values.as_ref().map_or("", TensorProto::name),
        }
    }

    pub(crate) fn dims(self) -> &'a [i64] {
        match self {
            Self::Dense(tensor) => &tensor.dims,
            Self::Sparse(sparse) => &sparse.dims,
        }
    }

    pub(crate) fn data_type(self) -> i32 {
        self.parts().next().map_or(0, TensorProto::data_type)
    }

    /// The dense tensors that store it: its items, then any indices.
    pub(crate) fn parts(self) -> impl Iterator<Item = &'a TensorProto> {
        let parts = match self {
            Self::Dense(tensor) => [Some(tensor), None],
            Self::Sparse(sparse) => [sparse.values.as_ref(), sparse.indices.as_ref()],
        };
        parts.into_iter().flatten()
    }

    /// The tensors that an attribute holds itself, not those in its graphs.
    pub(crate) fn in_attribute(attribute: &'a AttributeProto) -> impl Iterator<Item = Self> {
        let sparse = attribute.sparse_tensor.iter().chain(&attribute.sparse_tensors);
        attribute
            .t
            .iter()
            .chain(&attribute.tensors)
            .map(Self::Dense)
            .chain(sparse.map(Self::Sparse))
    }
}
