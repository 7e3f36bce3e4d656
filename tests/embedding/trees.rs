//! Tree ensembles.

use onnxarray::extra::{Split, TreeEnsemble, TreeNode};
use onnxarray::{DType, ErrorKind, Result, asarray};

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

/// The runtime makes a bit mask of the categories from 1 to 32, and compares with the others.
#[test]
fn small_and_large_categories_are_alike_in_trees_of_sets_alone() -> Result<()> {
    let tree = vec![branch(Split::OneOf(vec![0, 2, 3, 70]), false, [1, 2]), leaf(1.0), leaf(2.0)];
    let ensemble = TreeEnsemble::new([tree], 1)?;
    let rows = asarray([[0.0], [0.5], [2.0], [3.5], [70.5], [-0.5], [1.0], [f64::NAN]])?;
    let sums = asarray([[1.0], [1.0], [1.0], [1.0], [1.0], [2.0], [2.0], [2.0]])?;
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

/// Each level sends 40 fewer categories to the left. Unrolled by member, it would fit in no memory.
#[test]
fn large_sets_may_be_nested_deeply() -> Result<()> {
    let level = |depth: usize| {
        let members = Split::OneOf(Vec::from_iter(0..400 - 40 * depth as u32));
        [branch(members, depth < 3, [2 * depth + 2, 2 * depth + 1]), leaf(depth as f64)]
    };
    let tree = Vec::from_iter((0..9).flat_map(level).chain([leaf(9.0)]));
    let ensemble = TreeEnsemble::new([tree], 1)?;
    let rows = asarray([[-0.0], [80.0], [359.5], [360.0], [400.0], [-0.5], [f64::NAN]])?;
    let sums = asarray([[9.0], [8.0], [2.0], [1.0], [0.0], [0.0], [3.0]])?;
    check(|x| Ok(vec![ensemble.apply(&x[0])?]), &[rows], &[sums]);
    Ok(())
}

#[test]
fn float32_keeps_the_side_of_each_threshold() -> Result<()> {
    let tree = vec![branch(Split::AtMost(0.1), false, [1, 2]), leaf(1.0), leaf(2.0)];
    let ensemble = TreeEnsemble::with_dtype([tree], 1, DType::FLOAT32)?;
    let rows = asarray([[0.1f32.next_down()], [0.1]])?;
    check(|x| Ok(vec![ensemble.apply(&x[0])?]), &[rows], &[asarray([[1f32], [2.0]])?]);
    Ok(())
}
