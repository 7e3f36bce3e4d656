"""The layers of neural networks, with the conventions of `torch.nn.functional`."""

from ._native.nn import *
