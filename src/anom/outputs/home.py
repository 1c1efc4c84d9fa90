"""Where a result is saved, and so what its report can lead to."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class InSite:
    """The names of a recording in a batch. Its previews are also written as files, for the site's index."""

    site: str
    camera: str
    recording: str


@dataclass(frozen=True)
class Home:
    folder: Path | None  # None if the report is only shown
    model: Path | None
    directory: Path = field(default_factory=Path)  # that the sources' names start from
    has_clips: bool = False
    site: InSite | None = None
