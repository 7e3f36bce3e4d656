"""Arrays that evaluate eagerly or record into a deterministic ONNX graph.

This is a namespace of the Python Array API standard. Its functions compute at once on values. On an
`argument` they record, and `build` exports the record as a model that gives the same answers.

>>> import numpy as np
>>> import onnxarray as ox
>>> x = ox.argument(shape=("N",), dtype=ox.float64)
>>> model = ox.build({"x": x}, {"y": x - np.mean(x)})
>>> ox.Session(model).run({"x": [1.0, 2.0, 6.0]})["y"]
array([-2., -1.,  3.], dtype=float64)
"""

import typing as _typing
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import _complex as _complex
from . import extensions as extensions
from . import extra as extra
from . import fft as fft
from . import linalg as linalg
from . import model as model
from . import nn as nn
from . import random as random
from . import special as special
from ._build import *
from ._checkpoint import *
from ._control import *
from ._convert import from_numpy_dtype as from_numpy_dtype
from ._creation import *
from ._custom import *
from ._derivatives import *
from ._embedding import *
from ._inspection import __array_api_version__ as __array_api_version__
from ._inspection import __array_namespace_info__ as __array_namespace_info__
from ._native import __version__ as __version__
from ._native.array import *
from ._native.complex import *
from ._native.creation import *
from ._native.data_types import *
from ._native.dtype import *
from ._native.elementwise import *
from ._native.linear_algebra import *
from ._native.manipulation import *
from ._native.searching import *
from ._native.statistics import *
from ._nullable import *
from ._rules import *
from ._runtime import *
from ._time import *
from ._tracing import *
from ._transforms import *

newaxis = None

# It is written in terms of all the above.
from . import _numpy as _numpy

# A type checker cannot read a computed list, and finds the same names without one.
if not _typing.TYPE_CHECKING:
    __all__ = [name for name in dir() if not name.startswith("_")]
    __all__ += ["__array_api_version__", "__array_namespace_info__", "__version__"]
