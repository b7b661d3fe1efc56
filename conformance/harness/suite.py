"""Which cases a tool plays."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path

from .cases import Case

ROOT = Path(__file__).resolve().parents[1]


def chosen(paths: list[Path]) -> list[Case]:
    """The cases in these files and folders. With none named: all but those that `awaited.txt` lists."""
    files = [
        file
        for path in paths or [ROOT / "cases"]
        for file in (sorted(path.rglob("*.txt")) if path.is_dir() else [path])
    ]
    cases = [Case.read(file.resolve()) for file in files]
    if paths:
        return cases
    awaited = [line for line in (ROOT / "awaited.txt").read_text().splitlines() if line and not line.startswith("#")]
    return [case for case in cases if not any(fnmatchcase(case.name, pattern) for pattern in awaited)]
