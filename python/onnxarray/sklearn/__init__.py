"""Exporting fitted scikit-learn estimators, unmodified."""

from ._export import export

__all__ = ["export"]
