"""Decision trees as the `TreeEnsemble` operator, the only one that gives float64 results."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import onnxarray as ox

_LESS_OR_EQUAL = 0


class Tree(NamedTuple):
    """A tree's nodes, root first. A row goes left if its feature is at most the threshold."""

    feature: NDArray[Any]
    threshold: NDArray[Any]
    nan_goes_left: NDArray[Any]
    left: NDArray[Any]  # Negative at a leaf.
    right: NDArray[Any]
    weight: NDArray[Any]
    target: int


class Ensemble:
    """Adds the weight of the leaf that a row reaches in each tree to the tree's target column."""

    def __init__(self, trees: Iterable[Tree], targets: int) -> None:
        parts, roots, nodes, leaves = [], [], 0, 0
        for tree in trees:
            part = _encode(tree, nodes, leaves)
            parts.append(part)
            nodes, leaves = nodes + len(part["nodes_splits"]), leaves + len(part["leaf_weights"])
            roots.append(nodes - 1)
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        self.targets = targets
        self.attributes = columns | {
            "n_targets": targets,
            "tree_roots": roots,
            "nodes_modes": ox.asarray(np.full(nodes, _LESS_OR_EQUAL, np.uint8)),
            "nodes_splits": ox.asarray(columns["nodes_splits"], dtype=ox.float64),
            "leaf_weights": ox.asarray(columns["leaf_weights"], dtype=ox.float64),
        }

    def __call__(self, x: ox.Array) -> ox.Array:
        result = ((x.dynamic_shape[0], self.targets), ox.float64)
        operator = ox.Operator(
            "TreeEnsemble",
            domain="ai.onnx.ml",
            version=5,
            attributes=self.attributes,
            outputs=[result],
        )
        return operator(ox.astype(x, ox.float64))[0]


def _encode(tree: Tree, first_node: int, first_leaf: int) -> dict[str, NDArray[Any]]:
    """The tree's part of each attribute.

    The operator numbers branches and leaves separately. Here branches run from the bottom up to the
    root, and leaves follow their parents' order. A tree has more leaves than branches, so a leaf of
    the root has a higher number than any branch so far, and the root's children never share one.
    """
    if tree.left[0] < 0:
        # A root has to be a branch, so a lone leaf stands on both sides of one.
        zeros, weights = np.zeros(3, np.int64), np.full(3, tree.weight[0])
        left, right = np.array([[1, -1, -1], [2, -1, -1]])
        tree = Tree(zeros, zeros, zeros, left, right, weights, tree.target)
    is_branch = _branches_that_matter(tree)
    branches = np.flatnonzero(is_branch)[::-1]
    left, right = tree.left[branches], tree.right[branches].astype(np.int64)
    children = np.stack([left, right], axis=1)
    leaves = children[~is_branch[children]]
    number = np.zeros(len(is_branch), np.int64)
    number[branches] = first_node + np.arange(len(branches))
    number[leaves] = first_leaf + np.arange(len(leaves))
    return {
        "nodes_featureids": tree.feature[branches].astype(np.int64),
        "nodes_splits": tree.threshold[branches].astype(np.float64),
        "nodes_missing_value_tracks_true": tree.nan_goes_left[branches].astype(np.int64),
        "nodes_truenodeids": number[left],
        "nodes_trueleafs": 1 - is_branch[left].astype(np.int64),
        "nodes_falsenodeids": number[right],
        "nodes_falseleafs": 1 - is_branch[right].astype(np.int64),
        "leaf_targetids": np.full(len(leaves), tree.target, np.int64),
        "leaf_weights": np.where(tree.left[leaves] < 0, tree.weight[leaves], 0.0),
    }


def _branches_that_matter(tree: Tree) -> NDArray[np.bool_]:
    """The root, and the branches above a leaf whose weight is not zero.

    A leaf has one target, so a classifier's tree is written once for each class. Most of its leaves
    are pure, and so most of each copy falls away.
    """
    branches = np.flatnonzero(tree.left >= 0)
    parent = np.zeros(len(tree.left), np.int64)
    parent[tree.left[branches]] = parent[tree.right[branches]] = branches
    matters = np.zeros(len(tree.left), bool)
    matters[0] = True
    front = np.flatnonzero((tree.left < 0) & (tree.weight != 0))
    while front.size:
        front = np.unique(parent[front])
        front = front[~matters[front]]
        matters[front] = True
    return matters
