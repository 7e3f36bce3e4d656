"""Special functions of real numbers. SciPy's array API support calls those of the same name."""

from ._native.special import *
