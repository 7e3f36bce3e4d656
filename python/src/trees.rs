//! Tree ensembles, from the arrays in which Python's libraries keep their trees.

use std::collections::BTreeMap;

use onnxarray::extra::{Split, TreeNode};

use crate::prelude::*;

/// `onnxarray.sklearn._trees.Tree`, which says what the fields mean.
#[derive(FromPyObject)]
struct Tree {
    feature: Array,
    threshold: Array,
    nan_goes_left: Array,
    left: Array,
    right: Array,
    weights: Array,
    target: usize,
    categories: BTreeMap<usize, Vec<u32>>,
}

impl Tree {
    fn nodes(mut self) -> ox::Result<Vec<TreeNode>> {
        let (feature, threshold) = (self.feature.to_vec::<i64>()?, self.threshold.to_vec()?);
        let (left, right) = (self.left.to_vec::<i64>()?, self.right.to_vec::<i64>()?);
        let (nan_goes_left, weights) = (self.nan_goes_left.to_vec()?, self.weights.to_ndarray()?);
        let node = |(at, weights): (usize, ox::ndarray::ArrayViewD<'_, f64>)| {
            if left[at] < 0 {
                let pairs = (self.target..).zip(weights.iter().copied());
                return TreeNode::Leaf(pairs.filter(|pair| pair.1 != 0.0).collect());
            }
            TreeNode::Branch {
                feature: feature[at] as usize,
                split: self
                    .categories
                    .remove(&at)
                    .map_or(Split::AtMost(threshold[at]), Split::OneOf),
                nan_goes_left: nan_goes_left[at],
                children: [left[at] as usize, right[at] as usize],
            }
        };
        Ok(weights.outer_iter().enumerate().map(node).collect())
    }
}

/// Decision trees whose leaves are summed.
#[pyclass(frozen, module = "onnxarray._native.trees")]
struct TreeEnsemble(ox::extra::TreeEnsemble);

#[pymethods]
impl TreeEnsemble {
    #[new]
    fn new(trees: Vec<Tree>, targets: usize, dtype: DType) -> PyResult<Self> {
        detached(|| {
            let trees = trees.into_iter().map(Tree::nodes).collect::<ox::Result<Vec<_>>>()?;
            ox::extra::TreeEnsemble::with_dtype(trees, targets, dtype.0).map(Self)
        })
    }

    fn __call__(&self, x: Array) -> PyResult<Array> {
        compute(&[&x], || self.0.apply(&x))
    }
}

exports!(; TreeEnsemble);
