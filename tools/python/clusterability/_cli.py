"""The one entry point of the delta-* programs."""

import os
import sys

from . import _native


def main() -> int:
    """Run the program that the script is named after."""
    name = os.path.basename(sys.argv[0])
    code = _native.cli(name, [name, *sys.argv[1:]])
    if code is None:
        sys.exit(f"error: {name} is not a clusterability program")
    return code
