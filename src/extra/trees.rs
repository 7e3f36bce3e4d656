//! Decision trees, as ONNX's `TreeEnsemble` operator: the only one that gives `float64` results.

use std::collections::BTreeSet;

use super::tree_sets::{Column, SetColumns};
use crate::array::{Array, DType, call};
use crate::error::{Result, ensure};
use crate::functions::{Operator, asarray};

/// The values of a feature that send a row to the left.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Split {
    /// Those up to a threshold, and the threshold itself.
    AtMost(f64),
    /// Those whose floor is one of some categories.
    OneOf(Vec<u32>),
}

/// A node of a tree in a [`TreeEnsemble`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TreeNode {
    /// Sends a row on to one of two nodes.
    Branch {
        /// The column that decides.
        feature: usize,
        /// The values that go left.
        split: Split,
        /// Whether a missing value goes left.
        nan_goes_left: bool,
        /// The positions in the tree of the left node and the right one.
        children: [usize; 2],
    },
    /// Pairs of a target and the weight that is added to it.
    Leaf(Vec<(usize, f64)>),
}

/// Decision trees whose leaves are summed, as in a random forest or a boosted model.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// use extra::{Split, TreeEnsemble, TreeNode::{Branch, Leaf}};
/// let tree = vec![
///     Branch { feature: 0, split: Split::AtMost(0.5), nan_goes_left: true, children: [1, 2] },
///     Leaf(vec![(0, 1.0)]),
///     Branch { feature: 1, split: Split::OneOf(vec![2, 7]), nan_goes_left: false, children: [3, 4] },
///     Leaf(vec![(0, 2.0), (1, 3.0)]),
///     Leaf(vec![(1, 4.0)]),
/// ];
/// let rows = asarray([[f64::NAN, 0.0], [0.6, 7.0], [0.6, 3.0]])?;
/// let sums = TreeEnsemble::new([tree], 2)?.apply(&rows)?;
/// assert_eq!(sums.to_vec::<f64>()?, [1.0, 0.0, 2.0, 3.0, 0.0, 4.0]);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TreeEnsemble {
    operator: Operator,
    sets: SetColumns,
    dtype: DType,
    last_feature: usize,
    targets: usize,
}

impl TreeEnsemble {
    /// Takes each tree as a list of nodes with the root first, and the number of targets. The
    /// ensemble compares and adds in `float64`.
    ///
    /// Fails if there is no target, a tree is empty, a child or a target is out of range, or a node
    /// is reached twice.
    pub fn new(
        trees: impl IntoIterator<Item = impl AsRef<[TreeNode]>>,
        targets: usize,
    ) -> Result<Self> {
        Self::with_dtype(trees, targets, DType::FLOAT64)
    }

    /// Like [`new`](Self::new), for an ensemble that rounds the rows to `dtype` and adds in it.
    ///
    /// XGBoost does so in `float32`. Fails also unless it is that or `float64`.
    pub fn with_dtype(
        trees: impl IntoIterator<Item = impl AsRef<[TreeNode]>>,
        targets: usize,
        dtype: DType,
    ) -> Result<Self> {
        let is_float = dtype == DType::FLOAT32 || dtype == DType::FLOAT64;
        ensure!(is_float, DType, "a tree ensemble computes in float32 or float64, not {dtype}");
        ensure!(targets > 0, Value, "a tree ensemble needs a target");
        let mut tables = Tables::default();
        for (index, tree) in trees.into_iter().enumerate() {
            let added = tables.add_tree(tree.as_ref(), targets);
            added.map_err(|error| error.context(format_args!("tree {index}")))?;
        }
        // If all branches are sets, ONNX Runtime 1.22 reads each as it reads the tree's root,
        // though it has made bit masks of only some. And the operator needs a tree.
        if !tables.modes.contains(&AT_MOST) {
            tables.add_root(Part::Leaf(0.0), 0);
        }
        if dtype == DType::FLOAT32 {
            tables.round_to_float32()?;
        }
        let last_feature = tables.columns.iter().map(|pair| pair.0).max().unwrap_or(0);
        let (sets, operator) = (tables.sets.clone(), tables.operator(targets, &dtype)?);
        Ok(Self { operator, sets, dtype, last_feature, targets })
    }

    /// The sums for each row of a matrix, with a column for each target.
    ///
    /// Fails unless `x` is a matrix of real numbers that has the features.
    pub fn apply(&self, x: &Array) -> Result<Array> {
        call("TreeEnsemble::apply", &[x], || {
            ensure!(x.ndim() == 2, Shape, "the rows have to be a matrix");
            let is_real = x.dtype().element().is_some_and(|element| element.is_number());
            ensure!(is_real, DType, "the features have to be real numbers");
            let last = self.last_feature;
            let has_features = x.shape()[1].known().is_none_or(|count| last < count);
            ensure!(has_features, Shape, "the trees read column {last}");
            self.sets.applied(&x.cast(&self.dtype)?, |rows| {
                let shape = vec![rows.shape()[0].clone(), self.targets.into()];
                let operator = self.operator.clone().output(shape, self.dtype.clone());
                Ok(operator.apply([rows])?.remove(0))
            })
        })
    }
}

/// What a subtree has become for one target.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Leaf(f64),
    Branch(usize),
}

/// The operator's attributes. It numbers branches and leaves separately.
///
/// Branches come after their children, and a leaf is numbered with its parent. A tree has more
/// leaves than branches, so a root's leaf has a higher number than any branch so far. That matters,
/// as ONNX Runtime 1.22 takes a root whose children have one number for a leaf.
#[derive(Default)]
struct Tables {
    roots: Vec<i64>,
    /// A branch's feature, and the form in which it reads that.
    columns: Vec<(usize, Column)>,
    sets: SetColumns,
    /// How many nodes ONNX Runtime 1.22 makes of each branch and all below it.
    sizes: Vec<usize>,
    modes: Vec<u8>,
    thresholds: Vec<f64>,
    members: Vec<f64>,
    nan_goes_left: Vec<bool>,
    children: [Vec<i64>; 2],
    is_leaf: [Vec<bool>; 2],
    targets: Vec<i64>,
    weights: Vec<f64>,
}

const AT_MOST: u8 = 0;
const ONE_OF: u8 = 6;
/// ONNX Runtime 1.22 copies the left subtree for each member of a set, which multiplies with depth.
/// A set for which it would copy more nodes than this is tested beforehand.
const MOST_COPIED: usize = 128;
const NEVER: Split = Split::AtMost(f64::NAN);

impl Tables {
    /// The operator's leaves have one target, so a tree is written once for each. Subtrees that add
    /// nothing to it fall away, which is most of a classifier's tree.
    fn add_tree(&mut self, nodes: &[TreeNode], count: usize) -> Result<()> {
        let (order, targets) = walk(nodes, count)?;
        let mut parts = vec![Part::Leaf(0.0); nodes.len()];
        for target in targets {
            for &position in order.iter().rev() {
                parts[position] = match &nodes[position] {
                    TreeNode::Leaf(weights) => {
                        let own = weights.iter().filter(|pair| pair.0 == target);
                        Part::Leaf(own.map(|pair| pair.1).sum())
                    }
                    TreeNode::Branch { feature, split, nan_goes_left, children } => {
                        match children.map(|child| parts[child]) {
                            [left, right] if left == right => left,
                            sides => {
                                self.add_branch(*feature, split, *nan_goes_left, sides, target)
                            }
                        }
                    }
                };
            }
            self.add_root(parts[0], target);
        }
        Ok(())
    }

    fn add_root(&mut self, root: Part, target: usize) {
        match root {
            Part::Branch(number) => self.roots.push(number as i64),
            // A root has to be a branch, so a lone leaf stands on both sides of one.
            Part::Leaf(_) => {
                let branch = self.add_branch(0, &NEVER, false, [root; 2], target);
                self.add_root(branch, target);
            }
        }
    }

    fn add_branch(
        &mut self,
        feature: usize,
        split: &Split,
        nan_goes_left: bool,
        mut sides: [Part; 2],
        target: usize,
    ) -> Part {
        let (mut column, mut copies) = (Column::Plain, 1);
        let (mode, threshold) = match split {
            Split::AtMost(threshold) => (AT_MOST, *threshold),
            Split::OneOf(members) if members.is_empty() => (AT_MOST, f64::NAN),
            Split::OneOf(members)
                if matches!(sides[0], Part::Branch(_))
                    && (members.len() - 1) * self.size(sides[0]) > MOST_COPIED =>
            {
                column = self.sets.test(feature, members, nan_goes_left);
                (AT_MOST, 0.5)
            }
            Split::OneOf(members) => {
                (column, copies) = (self.sets.floor(feature), members.len());
                // ONNX Runtime merges successive sets of a feature if they lead to equal leaves,
                // and forgets where the later one sends NaN. A branch between them prevents that.
                if let Part::Branch(next) = sides[1]
                    && self.columns[next] == (feature, column)
                    && self.nan_goes_left[next]
                {
                    let onward = [Part::Leaf(0.0), sides[1]];
                    sides[1] = self.add_branch(feature, &NEVER, false, onward, target);
                }
                self.members.extend(members.iter().copied().map(f64::from).chain([f64::NAN]));
                (ONE_OF, 0.0)
            }
        };
        for (side, part) in sides.into_iter().enumerate() {
            self.is_leaf[side].push(matches!(part, Part::Leaf(_)));
            self.children[side].push(match part {
                Part::Branch(number) => number as i64,
                Part::Leaf(weight) => {
                    self.targets.push(target as i64);
                    self.weights.push(weight);
                    self.weights.len() as i64 - 1
                }
            });
        }
        self.columns.push((feature, column));
        self.sizes.push(copies * (1 + self.size(sides[0])) + self.size(sides[1]));
        self.modes.push(mode);
        self.thresholds.push(threshold);
        self.nan_goes_left.push(nan_goes_left);
        Part::Branch(self.modes.len() - 1)
    }

    fn size(&self, part: Part) -> usize {
        match part {
            Part::Leaf(_) => 1,
            Part::Branch(number) => self.sizes[number],
        }
    }

    /// Lowers each threshold to a `float32`, so that the same rows are at most that.
    fn round_to_float32(&mut self) -> Result<()> {
        for threshold in &mut self.thresholds {
            let nearest = *threshold as f32;
            let is_above = f64::from(nearest) > *threshold;
            *threshold = if is_above { nearest.next_down() } else { nearest }.into();
        }
        let rounded = self.members.iter().find(|&&key| (f64::from(key as f32) - key).abs() > 0.0);
        ensure!(rounded.is_none(), Value, "a category is too large for float32");
        Ok(())
    }

    fn operator(self, targets: usize, dtype: &DType) -> Result<Operator> {
        let floats = |values: Vec<f64>| match *dtype == DType::FLOAT32 {
            true => asarray(Vec::from_iter(values.into_iter().map(|value| value as f32))),
            false => asarray(values),
        };
        let columns = self.sets.positions(&self.columns);
        let ([left, right], [left_is_leaf, right_is_leaf]) = (self.children, self.is_leaf);
        let operator = Operator::new("TreeEnsemble")
            .domain("ai.onnx.ml")
            .version(5)
            .attribute("n_targets", targets as i64)
            .attribute("tree_roots", self.roots)
            .attribute("nodes_featureids", columns)
            .attribute("nodes_modes", &asarray(self.modes)?)
            .attribute("nodes_splits", &floats(self.thresholds)?)
            .attribute("nodes_missing_value_tracks_true", self.nan_goes_left)
            .attribute("nodes_truenodeids", left)
            .attribute("nodes_trueleafs", left_is_leaf)
            .attribute("nodes_falsenodeids", right)
            .attribute("nodes_falseleafs", right_is_leaf)
            .attribute("leaf_targetids", self.targets)
            .attribute("leaf_weights", &floats(self.weights)?);
        if self.members.is_empty() {
            return Ok(operator);
        }
        Ok(operator.attribute("membership_values", &floats(self.members)?))
    }
}

/// The positions that the root leads to, parents first, and the targets of their leaves.
fn walk(nodes: &[TreeNode], count: usize) -> Result<(Vec<usize>, BTreeSet<usize>)> {
    let (mut order, mut targets) = (Vec::new(), BTreeSet::new());
    let (mut pending, mut is_reached) = (vec![0], vec![false; nodes.len()]);
    while let Some(position) = pending.pop() {
        ensure!(position < nodes.len(), Value, "there is no node {position}");
        ensure!(!is_reached[position], Value, "node {position} is reached twice");
        is_reached[position] = true;
        order.push(position);
        match &nodes[position] {
            TreeNode::Branch { feature, children, .. } => {
                ensure!(i32::try_from(*feature).is_ok(), Value, "feature {feature} is too large");
                pending.extend(children);
            }
            TreeNode::Leaf(weights) => targets.extend(weights.iter().map(|pair| pair.0)),
        }
    }
    if let Some(&last) = targets.last() {
        ensure!(last < count, Value, "there is no target {last} among {count}");
    }
    Ok((order, targets))
}
