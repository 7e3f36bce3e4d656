"""The `onnxarray` command."""

import signal
import sys

from ._native.model import command


def main() -> int:
    """Runs the command on the program's arguments, and returns its exit status."""
    # Python's own handler would not run until the native code returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(sys.argv[1:], sys.executable)


if __name__ == "__main__":
    sys.exit(main())
