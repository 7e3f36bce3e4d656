"""Neural networks."""

from ._native.nn import *
