"""Finds the `kmend` that was installed with this package."""

from __future__ import annotations

import functools
import sys
from importlib import metadata
from pathlib import Path


@functools.cache
def binary() -> Path:
    """The PATH is not searched: it may hold another version, or none if the environment has not been activated."""
    name = "kmend.exe" if sys.platform == "win32" else "kmend"
    recorded = [Path(file.locate()) for file in metadata.files("kmend") or [] if file.name == name]
    # `pip install --target` moves the binary after it has recorded its place.
    moved = Path(__file__).parent.parent / "bin" / name
    for path in [*recorded, moved]:
        if path.is_file():
            return path.resolve()
    raise FileNotFoundError(f"the package in {Path(__file__).parent} has lost its {name}; install it again")
