//! Tree ensembles.

use onnxarray::extra::{Split, TreeEnsemble, TreeNode};
use onnxarray::{ErrorKind, Result, asarray};

use super::check;

fn branch(split: Split, nan_goes_left: bool, children: [usize; 2]) -> TreeNode {
    TreeNode::Branch { feature: 0, split, nan_goes_left, children }
}

fn leaf(weight: f64) -> TreeNode {
    TreeNode::Leaf(vec![(0, weight)])
}

#[test]
fn rows_reach_their_leaves() -> Result<()> {
    let thresholds = vec![
        branch(Split::AtMost(1.0), true, [1, 2]),
        leaf(1.0),
        branch(Split::AtMost(2.0), false, [3, 4]),
        leaf(2.0),
        leaf(3.0),
    ];
    let sets = vec![
        branch(Split::OneOf(vec![1]), false, [1, 2]),
        leaf(0.0),
        branch(Split::OneOf(vec![2]), true, [3, 4]),
        leaf(0.0),
        leaf(10.0),
    ];
    let ensemble = TreeEnsemble::new([thresholds, sets, vec![leaf(100.0)]], 1)?;
    let rows = asarray([[1.0], [2.0], [3.0], [f64::NAN]])?;
    let sums = asarray([[101.0], [102.0], [113.0], [101.0]])?;
    check(|x| Ok(vec![ensemble.apply(&x[0])?]), &[rows], &[sums]);
    Ok(())
}

#[test]
fn malformed_trees_are_refused() {
    let cycle = vec![branch(Split::AtMost(0.0), false, [0, 1]), leaf(1.0)];
    for tree in [vec![], cycle, vec![TreeNode::Leaf(vec![(1, 1.0)])]] {
        assert_eq!(TreeEnsemble::new([tree], 1).unwrap_err().kind(), ErrorKind::Value);
    }
}
