"""Converters for counts of words. They use ONNX Runtime's `Tokenizer`, which is not standard."""

from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer

import onnxarray as ox

from .._native.dtypes import to_non_nullable_dtype
from ._registry import refuse, register, takes_tables
from ._tables import Entries, Sparse, as_float, present, summed
from ._twin import call, once
from ._unicode import looked_up, normalized, split, word_character

takes_tables(TfidfTransformer)

# The fewest characters of a word, for each pattern that takes whole runs of word characters.
_PATTERNS = {
    flag + pattern: least
    for flag in ("", "(?u)")
    for pattern, least in {r"\b\w\w+\b": 2, r"\w\w+": 2, r"\b\w+\b": 1, r"\w+": 1}.items()
}
_SKIPPED = -1
# Each block copies the words of those before it.
_MOST_BLOCKS, _LEAST_ROWS = 64, 32


class _Vocabulary:
    """Numbers for the words, and for the runs of words that begin a term. Zero is for all others."""

    def __init__(self, vectorizer: Any) -> None:
        least, most = vectorizer.ngram_range
        terms = {tuple(term.split(" ")): at for term, at in vectorizer.vocabulary_.items()}
        terms = {term: int(at) for term, at in terms.items() if least <= len(term) <= most}
        words = sorted({word for term in terms for word in term})
        numbers = {word: number for number, word in enumerate(words, 1)}
        self.base = len(words) + 1
        # The tokenizer pads with empty text.
        numbers_or_skipped = numbers | dict.fromkeys(
            sorted({"", *(vectorizer.get_stop_words() or ())}), _SKIPPED
        )
        self.number_of = looked_up(numbers_or_skipped, 0)
        self.has_sigma = any("σ" in word or "ς" in word for word in numbers_or_skipped)
        # For each length: a run's number by those of its start and last word, and each one's column.
        self.levels: list[tuple[Any, ox.Array]] = []
        shorter: dict[tuple[str, ...], int] = {(): 0}
        for length in range(1, max(map(len, terms), default=1) + 1):
            starts = sorted({term[:length] for term in terms if len(term) >= length})
            runs = [(word,) for word in words] if length == 1 else starts
            own = {run: number for number, run in enumerate(runs, 1)}
            keys = {shorter[run[:-1]] * self.base + numbers[run[-1]]: own[run] for run in runs}
            columns = np.array([-1, *(terms.get(run, -1) for run in runs)])
            self.levels.append((looked_up(keys, 0) if length > 1 else None, ox.asarray(columns)))
            shorter = own


_vocabulary = once(_Vocabulary)


def _check_options(vectorizer: Any) -> None:
    allowed: dict[str, list[str | None]] = {
        "input": ["content"],
        "analyzer": ["word"],
        "preprocessor": [None],
        "tokenizer": [None],
        "strip_accents": [None, "ascii", "unicode"],
        "token_pattern": list(_PATTERNS),
    }
    for option, values in allowed.items():
        if (value := getattr(vectorizer, option)) not in values:
            refuse(vectorizer, f"{option}={value!r}")


def _words(vectorizer: Any, texts: ox.Array) -> tuple[ox.Array, ox.Array]:
    """The row and the number of each word, in order.

    The tokenizer pads each text to the longest that it is given, so it gets a block at a time.
    """
    vocabulary, count = _vocabulary(vectorizer), texts.dynamic_shape[0]
    options = bool(vectorizer.lowercase), vectorizer.strip_accents, vocabulary.has_sigma
    pattern = f"{word_character()}{{{_PATTERNS[vectorizer.token_pattern]},}}"
    size = count // _MOST_BLOCKS + _LEAST_ROWS

    def with_block(state: Any) -> Any:
        start, rows, words = state
        block = texts[start : start + size]
        padded = vocabulary.number_of(split(normalized(block, *options), pattern))
        is_word = padded != _SKIPPED
        rows = ox.concat([rows, start + ox.nonzero(is_word)[0]])
        return start + size, rows, ox.concat([words, padded[is_word]])

    none = ox.zeros(0, dtype=ox.int64)
    _, rows, words = ox.while_loop(lambda state: state[0] < count, with_block, (0, none, none))
    return rows, words


@register(CountVectorizer, "transform")
def _counts(vectorizer: Any, X: ox.Array) -> Sparse:
    _check_options(vectorizer)
    if X.ndim != 1 or to_non_nullable_dtype(X.dtype) != ox.utf8:
        refuse(vectorizer, "anything but one column of text")
    vocabulary, width = _vocabulary(vectorizer), len(vectorizer.vocabulary_)
    rows, words = _words(vectorizer, present(X))
    places, runs = [], words
    for number_of_run, columns in vocabulary.levels:
        if number_of_run:
            # Each run ends at its word, so the vectors keep their length.
            follows = _previous(rows, -1) == rows
            runs = number_of_run(ox.where(follows, _previous(runs, 0), 0) * vocabulary.base + words)
        column = ox.take(columns, runs)
        places.append((rows * width + column)[column >= 0])
    distinct, counts = ox.unique_counts(ox.concat(places))
    values = ox.astype(ox.ones_like(counts) if vectorizer.binary else counts, vectorizer.dtype)
    rows = distinct // width
    return Sparse([Entries(rows, distinct - rows * width, values, width)], X.dynamic_shape[0])


def _previous(x: ox.Array, first: int) -> ox.Array:
    return ox.concat([ox.asarray([first]), x])[:-1]


@register(TfidfVectorizer, "transform")
def _frequencies(vectorizer: Any, X: ox.Array) -> Any:
    return call(vectorizer._tfidf, "transform", _counts(vectorizer, X))


@register(TfidfTransformer, "transform")
def _weighted(transformer: Any, X: Any) -> Sparse:
    block = X.blocks[0] if isinstance(X, Sparse) and len(X.blocks) == 1 else None
    if not isinstance(block, Entries) or block.rows is None:
        x = as_float(X)
        rows, columns = ox.nonzero(x != 0)
        block = Entries(rows, columns, x[x != 0], transformer.n_features_in_)
        X = Sparse([block], x.dynamic_shape[0])
    assert block.rows is not None
    values = as_float(block.values)
    if transformer.sublinear_tf:
        values = ox.log(values) + 1
    if hasattr(transformer, "idf_"):
        values = ox.astype(
            values * ox.take(ox.asarray(transformer.idf_), block.columns), values.dtype
        )
    if transformer.norm is not None:
        is_euclidean = transformer.norm == "l2"
        sums = summed(values * values if is_euclidean else abs(values), block.rows, X.height)
        norms = ox.where(sums == 0, 1, ox.sqrt(sums) if is_euclidean else sums)
        values = values / ox.take(norms, block.rows)
    return Sparse([block._replace(values=values)], X.height)
