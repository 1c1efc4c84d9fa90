"""Events as the cards that a reader works through. A report and a site's index show the same ones."""

import hashlib
import os
import shlex
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from anom.common import phrases

MOST_CARDS = 10_000
LEAD_IN_S = 3.0  # at which the footage opens, before an event


@dataclass(frozen=True)
class Media:
    """Addresses of what shows an event. Any may be missing."""

    poster: str | None = None
    preview: str | None = None
    clip: str | None = None
    footage: str | None = None  # its own file, at that moment


@dataclass(frozen=True)
class Card:
    id: str  # unique on its page
    event: dict[str, Any]  # its row of events.csv
    file: str  # a short name
    media: Media = field(default_factory=Media)
    teach: str | None = None  # the command that teaches it, with {} for the events' numbers
    camera: str = ""
    report: str | None = None  # the address of its own report, from an index

    @property
    def wall(self) -> str:
        return phrases.dated(self.event.get("start_time") or "")

    @property
    def day(self) -> str:
        return self.wall[:10]


def review(cards: list[Card]) -> dict[str, Any]:
    """For the template `review.html`. `cards` are in the order of their recordings, and then of time."""
    by_time = sorted(cards, key=lambda card: card.wall) if all(card.wall for card in cards) else cards
    ranked = sorted(enumerate(by_time), key=lambda item: -item[1].event["score"])[:MOST_CARDS]
    shown = [card for _, card in ranked]
    identity = repr([(card.id, card.event["kind"], card.event["start_s"], card.file) for card in shown])
    return {
        "cards": ranked,
        "n_left_out": len(cards) - len(shown),
        "kinds": Counter(card.event["kind"] for card in shown).most_common(),
        "has_crowds": any(not card.event["track_ids"] for card in shown),
        "has_traffic": any(card.event["track_ids"] for card in shown),
        "has_tracks": any(card.event["track_ids"] and not card.media.footage for card in shown),
        "choices": {name: sorted({getattr(card, name) for card in shown} - {""}) for name in ("camera", "day", "file")},
        "run": hashlib.sha256(identity.encode()).hexdigest()[:8],  # ticks made on another run's events are dropped
    }


def teach_command(folder: Path, has_model_file: bool) -> str:
    if has_model_file:
        return f"anom teach {shlex.quote(str(folder))} {{}}"
    return f"detector.teach({str(folder)!r}, {{}})"


def footage_address(file: Path, offset_s: float, folder: Path) -> str | None:
    """From a page in `folder` to that moment of a video file, if it is still there."""
    with suppress(ValueError, OSError):  # on Windows, no path leads to another drive
        if file.is_file():
            relative = Path(os.path.relpath(file, folder)).as_posix()
            return f"{quote(relative, errors='surrogateescape')}#t={max(offset_s - LEAD_IN_S, 0):.1f}"
    return None
