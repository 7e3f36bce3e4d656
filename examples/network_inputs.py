"""The inputs and the random weights on which the three networks are compared."""

import zlib

import numpy as np

#: "The ferry leaves at dawn, and", for GPT-2.
PROMPT = [464, 26450, 5667, 379, 17577, 11, 290]
TOKENS = 64


def images():
    return np.random.RandomState(0).normal(size=(2, 3, 224, 224)).astype(np.float32)


def sound(length):
    """A rising tone and a steady one, over faint noise."""
    time = np.arange(length) / 16_000
    tones = np.sin(2 * np.pi * time * np.stack([200 + 100 * time, 0 * time + 440])) / 3
    return (tones + np.random.RandomState(0).normal(0, 0.01, tones.shape)).astype(np.float32)


def random_weight(name, shape):
    random = np.random.RandomState(zlib.crc32(name.encode()))
    if len(shape) == 1 and not name.endswith(("bias", "mean")):
        return random.uniform(0.5, 1.5, shape).astype(np.float32)
    return random.normal(0, 1.5 * max(np.prod(shape[1:]), 100) ** -0.5, shape).astype(np.float32)
