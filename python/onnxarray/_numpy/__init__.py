"""NumPy's own functions and array methods, on our arrays."""

from . import _calculus as _calculus
from . import _creation as _creation
from . import _linalg as _linalg
from . import _methods as _methods
from . import _numbers as _numbers
from . import _selection as _selection
from . import _shapes as _shapes
from . import _sorting as _sorting
from . import _statistics as _statistics
from . import _writing as _writing
