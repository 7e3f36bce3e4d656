"""Exporting fitted scikit-learn estimators, unmodified."""

# Each of these holds one family of converters, and registers them.
from . import _linear as _linear
from . import _trees as _trees
from ._export import export
from ._registry import refuse, register
from ._twin import call

__all__ = ["call", "export", "refuse", "register"]
