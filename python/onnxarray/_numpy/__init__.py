"""NumPy's own functions and array methods, on our arrays."""

from . import _items as _items
from . import _linalg as _linalg
from . import _methods as _methods
from . import _statistics as _statistics
