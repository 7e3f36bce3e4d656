"""scikit-learn's tree models, each of which becomes one tree ensemble."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import dummy, ensemble, tree

import onnxarray as ox
from onnxarray.extra import sigmoid, softmax

from .._native.data import from_items
from .._native.trees import TreeEnsemble
from ._blocks import in_blocks
from ._methods import Function, both, inlier, label, one_or_all, pick, side_by_side, squeezed
from ._registry import refuse, register, takes_tables
from ._tables import Sparse, dense, width_of
from ._twin import call, once

_REGRESSORS = (
    tree.DecisionTreeRegressor,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesRegressor,
)
_CLASSIFIERS = (
    tree.DecisionTreeClassifier,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesClassifier,
)
_BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
_DTYPES = (np.int64, np.float64, np.bool_, np.int64, np.int64, np.float64)

takes_tables(*_REGRESSORS, *_CLASSIFIERS, *_BOOSTING, *_HISTOGRAM, ensemble.IsolationForest)


class Tree(NamedTuple):
    """A tree's nodes, root first. A row goes left if its feature is at most the threshold."""

    feature: NDArray[Any]
    threshold: NDArray[Any]
    nan_goes_left: NDArray[Any]
    left: NDArray[Any]  # Negative at a leaf.
    right: NDArray[Any]
    weights: NDArray[Any]  # A number or a row for each node: what a leaf adds, from `target` on.
    target: int = 0
    categories: Mapping[int, list[int]] = {}  # Those that go left, at nodes without a threshold.


class Summed:
    """A function of rows that adds up the leaves that they reach, in `dtype`."""

    def __init__(self, trees: Iterable[Tree], targets: int, dtype: ox.DType = ox.float64) -> None:
        self.trees, self.targets, self.dtype = list(trees), targets, dtype

    def __call__(self, X: Any, prepare: Callable[[Any, NDArray[Any]], Any] | None = None) -> Any:
        """`prepare` gets some columns as an array, and their positions."""
        if isinstance(X, Sparse):
            columns, ensemble = self._narrow
            X = X.select(np.isin(np.arange(width_of(X)), columns))
        else:
            X, ensemble = dense(X), self._whole
            columns = np.arange(width_of(X))
        return in_blocks(lambda x: ensemble(prepare(x, columns) if prepare else x), X)

    @cached_property
    def _whole(self) -> TreeEnsemble:
        return self._built(self.trees)

    @cached_property
    def _narrow(self) -> tuple[NDArray[Any], TreeEnsemble]:
        """The columns that the trees read, and the trees for a matrix of only those."""
        columns = np.unique(np.concatenate([[0], *(t.feature[t.left >= 0] for t in self.trees)]))
        trees = [t._replace(feature=np.searchsorted(columns, t.feature)) for t in self.trees]
        return columns, self._built(trees)

    def _built(self, trees: list[Tree]) -> TreeEnsemble:
        def typed(tree: Tree) -> Tree:
            # With hundreds of small arrays, the questions of `asarray` would be most of the work.
            parts: Any = (np.asarray(part, kind) for part, kind in zip(tree, _DTYPES, strict=False))
            arrays: list[Any] = [from_items(part.ravel(), part.shape) for part in parts]
            return Tree._make([*arrays, tree.target, tree.categories])

        return TreeEnsemble(list(map(typed, trees)), self.targets, self.dtype)


def weighted(member: Any, weights: Any, target: int = 0, columns: Any = None) -> Tree:
    """A fitted tree with other weights. `columns` are those of the rows that it was fitted on."""
    nodes = member.tree_
    feature = nodes.feature if columns is None else columns[nodes.feature.clip(0)]
    children = nodes.children_left, nodes.children_right
    return Tree(feature, nodes.threshold, nodes.missing_go_to_left, *children, weights, target)


def rounded(x: Any) -> Any:
    """These trees round their input to float32, and compare that with thresholds in float64."""
    return (
        x.astype(ox.float32) if isinstance(x, Sparse) else ox.asarray(dense(x)).astype(ox.float32)
    )


def bits(words: Any) -> list[int]:
    """The members of a set that is kept as the bits of 32-bit words."""
    octets = np.array(words, "<u4").view(np.uint8)
    return [int(bit) for bit in np.flatnonzero(np.unpackbits(octets, bitorder="little"))]


def trees(estimator: Any) -> Iterator[Tree]:
    """The trees of a fitted model, with the values of its first output. Other models have none."""
    if isinstance(estimator, _REGRESSORS + _CLASSIFIERS + _BOOSTING):
        for member in np.array(_members(estimator), object).flat:
            yield weighted(member, member.tree_.value[:, 0, 0])
    elif isinstance(estimator, _HISTOGRAM):
        for stage in estimator._predictors:
            for target, predictor in enumerate(stage):
                nodes, sets = predictor.nodes, predictor.raw_left_cat_bitsets
                test = nodes["feature_idx"], nodes["num_threshold"], nodes["missing_go_to_left"]
                left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64))
                categorical = np.flatnonzero(nodes["is_categorical"]).tolist()
                categories = {at: bits(sets[nodes["bitset_idx"][at]]) for at in categorical}
                yield Tree(*test, left, nodes["right"], nodes["value"], target, categories)


def _members(estimator: Any) -> Any:
    return getattr(estimator, "estimators_", [estimator])


@once
def _total(estimator: Any, outputs: range, columns: range) -> Function:
    """Sums some of the values that the leaves hold for each output and class."""
    parts = (
        weighted(member, member.tree_.value[:, outputs][:, :, columns])
        for member in _members(estimator)
    )
    return Summed(parts, len(outputs) * len(columns))


def _mean(estimator: Any, sums: Any) -> Any:
    count = len(_members(estimator))
    return sums / count if count > 1 else sums


@register(_REGRESSORS, "predict")
def _average(estimator: Any, x: Any) -> Any:
    total = _total(estimator, range(estimator.n_outputs_), range(1))
    return squeezed(_mean(estimator, total(rounded(x))))


def _votes(estimator: Any, x: Any) -> Iterator[tuple[Any, Any]]:
    """The classes of each output, and the sums of their shares in the leaves."""
    outputs = [estimator.classes_] if estimator.n_outputs_ == 1 else estimator.classes_
    count = len(_members(estimator))
    for output, classes in enumerate(outputs):
        own = range(output, output + 1)
        if len(classes) == 2 and count > 1:
            # A tree is walked once for each class that is summed.
            second = _total(estimator, own, range(1, 2))(rounded(x))
            yield classes, ox.concat([count - second, second], axis=1)
        else:
            yield classes, _total(estimator, own, range(len(classes)))(rounded(x))


@once
def _has_pure_leaves(estimator: Any) -> bool:
    nodes = (member.tree_ for member in _members(estimator))
    return all((each.value[each.children_left < 0] % 1 == 0).all() for each in nodes)


@register(_CLASSIFIERS, "predict")
def _majority(estimator: Any, x: Any) -> Any:
    count = len(_members(estimator))
    if estimator.n_outputs_ > 1 or len(estimator.classes_) != 2 or count == 1:
        means = ((classes, _mean(estimator, sums)) for classes, sums in _votes(estimator, x))
        return side_by_side([label(*pair) for pair in means])

    def votes(column: int) -> Any:
        return squeezed(_total(estimator, range(1), range(column, column + 1))(rounded(x)))

    second = votes(1)
    is_second = second > count / 2
    if not _has_pure_leaves(estimator):
        # In a tie the roundings of both sums decide, so only then is the first class summed too.
        is_tied = ox.any(abs(second - count / 2) < 1e-6)
        is_second = ox.cond(is_tied, lambda: second / count > votes(0) / count, lambda: is_second)
    return pick(estimator.classes_, is_second)


@register(_CLASSIFIERS, "predict_proba")
def _shares(estimator: Any, x: Any) -> Any:
    return one_or_all([_mean(estimator, sums) for _, sums in _votes(estimator, x)])


@register(_CLASSIFIERS, "predict_log_proba")
def _log_shares(estimator: Any, x: Any) -> Any:
    return one_or_all([ox.log(_mean(estimator, sums)) for _, sums in _votes(estimator, x)])


@once
def _boosted(estimator: Any) -> tuple[Function, NDArray[Any]]:
    """The sum of the stages, and the scores that they start from."""
    if isinstance(estimator, _HISTOGRAM):
        baseline = estimator._baseline_prediction[0]
        return Summed(trees(estimator), baseline.size), baseline
    start = estimator.init_
    is_constant = isinstance(start, str | dummy.DummyRegressor) or (
        isinstance(start, dummy.DummyClassifier) and start.strategy != "stratified"
    )
    if not is_constant:
        refuse(estimator, f"init={start!r}")
    baseline = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
    stages = (
        weighted(member, estimator.learning_rate * member.tree_.value[:, 0, 0], target)
        for (_, target), member in np.ndenumerate(estimator.estimators_)
    )
    return Summed(stages, baseline.size), baseline


_BOOSTED_CLASSIFIERS, _BOOSTED_REGRESSORS = zip(_BOOSTING, _HISTOGRAM, strict=True)
_INVERSE_LINKS: dict[str, Function] = {
    "IdentityLink": lambda score: score,
    "LogLink": ox.exp,
    "LogitLink": lambda score: both(sigmoid(score)),
    "HalfLogitLink": lambda score: both(sigmoid(2 * score)),
    "MultinomialLogit": softmax,
}


@register(_BOOSTED_CLASSIFIERS, "decision_function")
def _scores(estimator: Any, x: Any) -> Any:
    total, baseline = _boosted(estimator)
    if isinstance(estimator, _BOOSTING):
        x = rounded(x)
    elif estimator._preprocessor is not None:
        x = call(estimator._preprocessor, "transform", x)
    return squeezed(total(x) + baseline)


@register(_BOOSTED_REGRESSORS, "predict")
@register(_BOOSTED_CLASSIFIERS, "predict_proba")
def _response(estimator: Any, x: Any) -> Any:
    link = type(estimator._loss.link).__name__
    if link not in _INVERSE_LINKS:
        refuse(estimator, f"a {link}")
    return _INVERSE_LINKS[link](_scores(estimator, x))


@register(_BOOSTED_CLASSIFIERS, "predict")
def _boosted_label(estimator: Any, x: Any) -> Any:
    scores = _scores(estimator, x)
    if scores.ndim == 1 and isinstance(estimator, _BOOSTING):
        return pick(estimator.classes_, scores >= 0)
    return label(estimator.classes_, scores)


@once
def _path_lengths(forest: Any) -> Function:
    is_subset = forest._max_features != forest.n_features_in_
    lengths = zip(forest._decision_path_lengths, forest._average_path_length_per_tree, strict=True)
    members = zip(forest.estimators_, forest.estimators_features_, lengths, strict=True)
    parts = (
        weighted(member, walked + remaining - 1.0, columns=columns if is_subset else None)
        for member, columns, (walked, remaining) in members
    )
    return Summed(parts, 1)


@register(ensemble.IsolationForest, "score_samples")
def _normality(forest: Any, x: Any) -> Any:
    usual = len(forest.estimators_) * ensemble._iforest._average_path_length([forest._max_samples])
    lengths = squeezed(_path_lengths(forest)(rounded(x)))
    return -(2.0 ** -(lengths / usual if usual.item() else ox.ones_like(lengths)))


@register(ensemble.IsolationForest, "decision_function")
def _margin(forest: Any, x: Any) -> Any:
    return _normality(forest, x) - forest.offset_


@register(ensemble.IsolationForest, "predict")
def _isolated(forest: Any, x: Any) -> Any:
    return inlier(_margin(forest, x))
