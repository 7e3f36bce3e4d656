"""Text that is too large raises `MemoryError`, in a process whose memory is capped."""

import subprocess
import sys

import pytest

PRELUDE = """
import resource, numpy as np, onnxarray as ox
x = ox.asarray(["a" * 10**6, "b"])
wide, flags = ox.broadcast_to(x, (10**4, 2)), ox.arange(10**4)[:, None] % 2 == 0
texts = ox.argument(shape=("N", 2), dtype=ox.utf8)
counts = ox.argument(shape=(1,), dtype=ox.int64)
def session(y): return ox.Session(ox.build({"t": texts, "n": counts}, {"y": y}), threads=1)
echo, tiled = session(texts), session(ox.tile(texts, (counts[0], 1)))
def assign(x, key, value): x[key] = value
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 10**6,) * 2)
"""

CASES = [
    "ox.tile(x, (10**4,))",
    "ox.tile(ox.asarray(['a', 'b']), (5 * 10**6,))",
    "ox.repeat(x, 10**4)",
    "ox.reshape(wide, (-1,))",
    "ox.take(x, ox.zeros(10**4, dtype=ox.int64))",
    "ox.concat([x] * 10**4)",
    "ox.where(flags, x, 'c')",
    "x + ox.where(flags, 'c', 'd')",
    "ox.maximum(x, ox.where(flags, 'c', 'd'))",
    "assign(ox.full((10**4, 2), ''), flags[:, 0], x)",
    "ox.astype(ox.arange(10**7), ox.utf8)",
    "ox.tile(ox.astype(x, ox.nutf8), (10**4,))",
    "ox.asarray(np.array(['a' * 10**6] * 10**4, object))",
    "wide.unwrap_numpy()",
    "ox.sort(wide)",
    "echo.run({'t': wide, 'n': [1]})",
    "ox.build({}, {'y': ox.tile(x, (250,))})",
    # These fit once, and not in the next copy.
    "ox.tile(x, (250,)).unwrap_numpy()",
    "echo.run({'t': wide[:250, :], 'n': [1]})",
    "tiled.run({'t': x[None, :], 'n': [250]})",
    "tiled.run({'t': x[None, :], 'n': [10**4]})",
]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("case", CASES)
def test_text_that_is_too_large(case):
    code = f"{PRELUDE}\ntry: {case}\nexcept MemoryError: print((x[1] + '!').unwrap_numpy())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "b!\n"), done.stderr[-500:]
