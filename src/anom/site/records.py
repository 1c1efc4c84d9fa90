"""What a batch notes beside each model and each result, so that work is neither repeated nor lost."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from anom.common import forms, guard
from anom.sources.secrets import expanded, is_url, redacted

FORM = forms.Form("a batch's record", rb'"inputs": "[0-9a-f]{64}"\s+\}\s+\Z')
SCRYPT_COST = {"n": 2**14, "r": 8, "p": 1}  # 16 MB for each guess at a secret


@dataclass(frozen=True, kw_only=True)
class Record:
    """Written after the work, so its presence means that the work is whole."""

    source: str = ""  # without secrets
    error: str | None = None
    analysed_s: float = 0.0
    blind_s: float = 0.0
    events: list[dict[str, Any]] = field(default_factory=list)  # worst first
    span_s: list[float] = field(default_factory=list)  # its first and last analysed moments
    start_time: str | None = None  # the wall clock at the first
    is_playable: bool = False  # see `SourceResult`
    files: dict[str, str] = field(default_factory=dict)  # that were read, each with its stamp
    settings: str = ""  # for a model: a digest of all that it depends on but those files
    inputs: str  # a digest of all that the work depends on

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            content = json.loads(path.read_bytes())
            return cls(**{item.name: content[item.name] for item in fields(cls) if item.name in content})
        except (OSError, ValueError, TypeError):
            return None

    def write(self, path: Path) -> None:
        guard.write_text(path, FORM, json.dumps(asdict(self), indent=2) + "\n")

    @property
    def purged(self) -> bool:
        """Whether a file that it was made from is gone, so that it could not be made again."""
        return bool(self.analysed_s) and not all(map(os.path.exists, self.files))

    def covers(self, files: dict[str, str]) -> bool:
        """Whether it was made from all of these, as they are now."""
        return files.items() <= self.files.items()

    def is_better_than(self, later: "Record") -> bool:
        return later.analysed_s < self.analysed_s and bool(later.error or not later.analysed_s)


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def disguised(name: str) -> str:
    """Stands for a name in a digest. A quick hash of an address would let its password be guessed."""
    return name if redacted(name) == name else _slow_hash(name)


def _slow_hash(address: str) -> str:
    return hashlib.scrypt(address.encode(), salt=b"anom", **SCRYPT_COST).hex()


def stamp(name: Any) -> Any:
    """What changes when a file does. Anything else stands for itself."""
    if is_url(name):
        return disguised(name) if expanded(name) == name else _slow_hash(expanded(name))
    if not (isinstance(name, str | Path) and os.path.exists(name)):  # noqa: PTH110 - Path's raises in a locked folder
        return name
    status = Path(name).stat()
    facts = str(name), status.st_size, status.st_mtime_ns
    return facts if os.access(name, os.R_OK) else (*facts, "unreadable")


def stamps(names: Iterable[str]) -> dict[str, str]:
    """Of those that are files, and are there."""
    return {name: digest(stamp(name))[:16] for name in filter(os.path.isfile, names)}


def locations(recording: Any) -> list[str]:
    """The paths of the files that a recording is made of, or its real address."""
    if isinstance(recording, str | Path):
        return [str(recording)]
    if hasattr(recording, "location"):
        return [recording.location]
    members = recording.parts if hasattr(recording, "parts") else recording.items
    return [location for member in members for location in locations(member)]
