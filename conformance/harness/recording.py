"""The reference's answers as `cargo test` replays them: a compressed file in `answers/` for each folder of cases."""

from __future__ import annotations

import gzip
import hashlib
import json
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from .cases import Case

FOLDER = Path(__file__).resolve().parents[1] / "answers"
Recordings = dict[Path, dict[str, Any]]

# A replay has kmend in place of kubectl, no server to dial, and no programs but a shell's usual ones.
_OTHER_PROGRAM = re.compile(r"\b(?:helm|kustomize|openssl|python3) |kubectl .* (?:-k|--kustomize)\b")
_REAL_KUBECTL = re.compile(
    r"kubectl .*(?:--raw|--token)\b"
    r"|kubectl (?:apply|replace) .*--force(?!-)"  # kmend's own departs on purpose
    r"|kubectl (?:--\S+ )*(?:auth|certificate|config|wait|set (?!image)"
    r"|create (?!-|configmap|deployment|namespace|secret generic|serviceaccount))"
)


def _replayable(case: Case) -> int:
    """How many of a case's first steps can be replayed."""
    if "webhooks.py" in case.files:
        return 0
    obstacles = [_OTHER_PROGRAM, _REAL_KUBECTL] if case.needs_server else [_OTHER_PROGRAM]
    return len(list(takewhile(lambda step: not any(found.search(step) for found in obstacles), case.steps)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _without_prose(value: Any, prose: str) -> Any:
    """Kubernetes' descriptions are not ours to commit, so the digest of each text under the key `prose` stands for it."""
    if isinstance(value, list):
        return [_without_prose(item, prose) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: f"<sha256 {_digest(item)}>" if key == prose and isinstance(item, str) else _without_prose(item, prose)
        for key, item in value.items()
    }


def of(cases: list[Case], answers: list[list[dict[str, Any]]]) -> Recordings:
    """What each file should hold. The digest lets the replay notice that a case has changed."""
    files: Recordings = {}
    for case, steps in zip(cases, answers):
        if wrong := [step["step"] for step in steps if not step["as_written"]]:
            raise ValueError(f"{case.name}: `! ` must mark exactly the steps that fail: {wrong[0]}")
        folder, name = case.name.split("/")
        files.setdefault(FOLDER / f"{folder}.json.gz", {})[name] = {
            "digest": _digest(case.source),
            "states": [
                _without_prose(step["state"], "stdout" if "kubectl explain" in step["step"] else "description")
                for step in steps[: _replayable(case)]
            ],
        }
    return files


def _text(recording: Any) -> str:
    return json.dumps(recording, separators=(",", ":"), sort_keys=True)


def stale(wanted: Recordings) -> list[str]:
    """The cases whose recording is missing, differs or is left over. Compressed bytes vary with zlib, and do not count."""
    held = {path: json.loads(gzip.decompress(path.read_bytes())) for path in FOLDER.glob("*.json.gz")}
    names = []
    for path in sorted(held.keys() | wanted.keys()):
        old, new = held.get(path, {}), wanted.get(path, {})
        changed = [name for name in sorted(old.keys() | new.keys()) if _text(old.get(name)) != _text(new.get(name))]
        names += [f"{path.name.removesuffix('.json.gz')}/{name}" for name in changed]
    return names


def write(wanted: Recordings, names: list[str]) -> None:
    """Rewrites the files that hold these cases."""
    FOLDER.mkdir(exist_ok=True)
    for path in {FOLDER / f"{name.split('/')[0]}.json.gz" for name in names}:
        if path in wanted:
            path.write_bytes(gzip.compress(_text(wanted[path]).encode(), mtime=0))
        else:
            path.unlink()
