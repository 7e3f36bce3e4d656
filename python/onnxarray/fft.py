"""The standard's `fft` extension: discrete Fourier transforms of any length."""

from ._native.fft import *
