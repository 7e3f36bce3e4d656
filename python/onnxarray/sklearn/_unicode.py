"""Python's meaning of `\\w` and `lower` in a model, whatever the runtime's tables and locale."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import strip_accents_ascii, strip_accents_unicode

import onnxarray as ox

from .._native.dtypes import look_up

_STRIPPERS = {None: str, "ascii": strip_accents_ascii, "unicode": strip_accents_unicode}
_BLOCK = 256
# The operators mistreat a vector without items, so each gets this one too.
SPARE = ox.asarray([" "])


def looked_up(table: Mapping[Any, Any], default: Any) -> Callable[[ox.Array], ox.Array]:
    """Like `static_map`, with the table converted once for all the traces of an export."""
    keys, values = ox.asarray(list(table)), ox.asarray(list(table.values()))
    return lambda x: look_up(x, keys, values, default)


@cache
def _characters() -> str:
    """All but the surrogates, which UTF-8 lacks."""
    points = np.r_[:0xD800, 0xE000 : sys.maxunicode + 1]
    return str(points.astype("<u4").tobytes(), "utf-32-le")


def _class_of(characters: Iterable[str], is_negated: bool = False) -> str:
    """A class of RE2 for some characters, given in order."""
    points = np.frombuffer("".join(characters).encode("utf-32-le"), "<u4")
    is_last = np.diff(points, append=0) != 1
    ranges = zip(points[np.roll(is_last, 1)], points[is_last], strict=True)
    members = "".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in ranges)
    return f"[{'^' * is_negated}{members}]"


@cache
def word_character() -> str:
    return _class_of(re.findall(r"\w+", _characters()))


@cache
def _replacements(lowercase: bool, strip_accents: str | None) -> dict[str, str]:
    """What becomes of each character that changes."""

    def changed(text: str) -> str:
        return str(_STRIPPERS[strip_accents](text.lower() if lowercase else text))

    blocks = (_characters()[at : at + _BLOCK] for at in range(0, len(_characters()), _BLOCK))
    # Stripping to ASCII drops most characters. Those get no entry.
    is_dropping = strip_accents == "ascii"
    unchanged = (lambda _: "") if is_dropping else str
    candidates = "".join(block for block in blocks if changed(block) != unchanged(block))
    return {each: new for each in candidates if (new := changed(each)) != unchanged(each)}


@cache
def _sigma_context() -> tuple[str, str]:
    """The letters that have a case, and the characters that `lower` skips in looking for one."""
    cased, skipped = [], []
    # The other planes hold ideographs, or nothing.
    for each in map(chr, [*range(0x20000), *range(0xE0000, 0xE1000)]):
        if f"{each}Σ".lower()[-1] == "ς":
            cased.append(each)
        elif f"a{each}Σ".lower()[-1] == "ς":
            skipped.append(each)
    return _class_of(cased), _class_of(skipped)


def split(texts: ox.Array, pattern: str) -> ox.Array:
    """The matches in each text, as a row that is padded with empty text."""
    attributes = {"tokenexp": pattern, "mark": 0, "mincharnum": 1, "pad_value": ""}
    result = ((texts.dynamic_shape[0], None), ox.utf8)
    tokenizer = ox.Operator(
        "Tokenizer", domain="com.microsoft", version=1, attributes=attributes, outputs=[result]
    )
    return tokenizer(texts)[0]


def _matches(texts: ox.Array, pattern: str) -> ox.Array:
    result = (list(texts.dynamic_shape), ox.bool)
    attributes = {"pattern": f"(?s){pattern}"}
    return ox.Operator("RegexFullMatch", attributes=attributes, outputs=[result])(texts)[0]


@cache
def _special_text(lowercase: bool, strip_accents: str | None) -> str:
    """A pattern for the texts in which more than ASCII changes."""
    special = (each for each in _replacements(lowercase, strip_accents) if not each.isascii())
    return ".*{}.*".format(r"[^\x00-\x7f]" if strip_accents == "ascii" else _class_of(special))


def normalized(
    texts: ox.Array, lowercase: bool, strip_accents: str | None, needs_final_sigma: bool
) -> ox.Array:
    """As a vectorizer prepares text, up to spaces at the ends, with the spare item at the end."""
    plain = spared = ox.concat([texts, SPARE])
    if not lowercase and strip_accents is None:
        return plain
    if lowercase:
        attributes = {"case_change_action": "LOWER", "is_case_sensitive": 1, "locale": "C"}
        result = ((plain.dynamic_shape[0],), ox.utf8)
        plain = ox.Operator("StringNormalizer", attributes=attributes, outputs=[result])(plain)[0]
    is_special = _matches(spared, _special_text(lowercase, strip_accents))

    def with_replacements() -> ox.Array:
        """Replacing is slow, so it is kept for the texts that need it."""
        chosen = " " + spared[is_special] + " "
        replaced = _lowered(chosen, needs_final_sigma) if lowercase else chosen
        if strip_accents is not None:
            replaced = _joined(_replacer(False, strip_accents)(replaced)[1])
        rows = spared.dynamic_shape[0]
        among_replaced = rows - 1 + ox.cumulative_sum(ox.astype(is_special, ox.int64))
        places = ox.where(is_special, among_replaced, ox.arange(rows))
        return ox.take(ox.concat([plain, replaced]), places)

    prepared: ox.Array = ox.cond(ox.any(is_special), with_replacements, lambda: plain)
    return prepared


@cache
def _replacer(
    lowercase: bool, strip_accents: str | None
) -> Callable[[ox.Array], tuple[ox.Array, ox.Array]]:
    """A function from texts to their pieces, before and after the replacements."""
    replacements = _replacements(lowercase, strip_accents)
    is_dropping = strip_accents == "ascii"
    # A piece is a character to replace, or a run between them.
    pattern = f"{_class_of(replacements)}|{_class_of(replacements, True)}+"
    replaced = looked_up(replacements, "" if is_dropping else "unchanged")

    def pieces(texts: ox.Array) -> tuple[ox.Array, ox.Array]:
        old = split(texts, pattern)
        new = replaced(old)
        return old, new if is_dropping else ox.where(new == "unchanged", old, new)

    return pieces


def _lowered(texts: ox.Array, needs_final_sigma: bool) -> ox.Array:
    """For texts with a space at each end. Only a sigma depends on its neighbours."""
    old, new = _replacer(True, None)(texts)
    if needs_final_sigma:
        # Beyond a piece that is skipped whole lies a capital.
        cased, skipped = _sigma_context()
        is_after = _matches(ox.roll(old, 1, axis=1), f"(.*{cased})?{skipped}*")
        is_before = _matches(ox.roll(old, -1, axis=1), f"{skipped}*({cased}.*)?")
        new = ox.where((old == "Σ") & is_after & ~is_before, "ς", new)
    return _joined(new)


def _joined(pieces: ox.Array) -> ox.Array:
    """The pieces of each row as one text. Neighbours are joined until one is left."""

    def halved(x: Any) -> Any:
        even = ox.concat([x, ox.full((x.dynamic_shape[0], x.dynamic_shape[1] % 2), "")], axis=1)
        return even[:, ::2] + even[:, 1::2]

    joined: ox.Array = ox.while_loop(lambda x: x.dynamic_shape[1] > 1, halved, pieces)
    return joined[:, 0]
