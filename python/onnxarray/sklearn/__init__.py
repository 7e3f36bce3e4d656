"""Exporting fitted scikit-learn estimators, unmodified."""

# Each of these holds one family of converters, and registers them.
from . import _adapters as _adapters
from . import _boosters as _boosters
from . import _calibration as _calibration
from . import _compose as _compose
from . import _encoders as _encoders
from . import _features as _features
from . import _imputers as _imputers
from . import _kernels as _kernels
from . import _linear as _linear
from . import _lookups as _lookups
from . import _meta as _meta
from . import _neighbours as _neighbours
from . import _numeric as _numeric
from . import _text as _text
from . import _trees as _trees
from ._export import export
from ._registry import refuse, register
from ._twin import call

__all__ = ["call", "export", "refuse", "register"]
