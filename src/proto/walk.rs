//! Finding every tensor in a model.

use super::{AttributeProto, GraphProto, ModelProto, SparseTensorProto, TensorProto};

/// The tensors of a model, at any depth.
#[derive(Default)]
pub(crate) struct Tensors<'a> {
    /// Dense initializers and attributes of nodes, where every reader accepts external data.
    pub(crate) weights: Vec<&'a mut TensorProto>,
    /// Parts of sparse tensors, defaults of functions' attributes, and tensors for training.
    pub(crate) others: Vec<&'a mut TensorProto>,
}

impl<'a> Tensors<'a> {
    pub(crate) fn of(model: &'a mut ModelProto) -> Self {
        let (mut found, mut unusual) = (Self::default(), Self::default());
        model.graph.iter_mut().for_each(|graph| found.add_graph(graph));
        for function in &mut model.functions {
            let attributes = function.node.iter_mut().flat_map(|node| &mut node.attribute);
            attributes.for_each(|attribute| found.add_attribute(attribute));
            function.attribute_proto.iter_mut().for_each(|default| unusual.add_attribute(default));
        }
        for training in &mut model.training_info {
            let graphs = training.initialization.iter_mut().chain(&mut training.algorithm);
            graphs.for_each(|graph| unusual.add_graph(graph));
        }
        found.others.extend(unusual.all());
        found
    }

    pub(crate) fn all(mut self) -> Vec<&'a mut TensorProto> {
        self.weights.append(&mut self.others);
        self.weights
    }

    fn add_graph(&mut self, graph: &'a mut GraphProto) {
        self.weights.extend(&mut graph.initializer);
        graph.sparse_initializer.iter_mut().for_each(|sparse| self.add_sparse(sparse));
        let attributes = graph.node.iter_mut().flat_map(|node| &mut node.attribute);
        attributes.for_each(|attribute| self.add_attribute(attribute));
    }

    fn add_attribute(&mut self, attribute: &'a mut AttributeProto) {
        self.weights.extend(attribute.t.iter_mut().chain(&mut attribute.tensors));
        let sparse = attribute.sparse_tensor.iter_mut().chain(&mut attribute.sparse_tensors);
        sparse.for_each(|sparse| self.add_sparse(sparse));
        attribute.g.iter_mut().chain(&mut attribute.graphs).for_each(|graph| self.add_graph(graph));
    }

    fn add_sparse(&mut self, sparse: &'a mut SparseTensorProto) {
        self.others.extend(sparse.values.iter_mut().chain(&mut sparse.indices));
    }
}
