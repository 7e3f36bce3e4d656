"""Random numbers that are functions of a key, with the names and the results of `jax.random`.

>>> import onnxarray as ox
>>> first, second = ox.unstack(ox.random.split(ox.random.key(0)))
>>> ox.random.normal(first, (2, 3)).shape
(2, 3)
"""

from ._native.random import *
