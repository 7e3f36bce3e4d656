"""The standard's linear algebra extension, on matrices and stacks of them.

A model cannot raise an error for one matrix of a stack. So a matrix that is not finite, or that is
singular or indefinite where it must not be, gives NaN, and the others are unaffected.
"""

from ._native.linalg import *
from ._native.linear_algebra import *
