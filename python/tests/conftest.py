"""Settings that have to precede the libraries' imports."""

import os

# The boosters' threads spin while they wait, which slows a test manyfold beside another process.
os.environ.setdefault("OMP_NUM_THREADS", "1")
