"""Settings that have to precede the libraries' imports."""

import os
import sys

# The boosters' threads spin while they wait, which slows a test manyfold beside another process.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The processes that tests start find the same packages.
os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
