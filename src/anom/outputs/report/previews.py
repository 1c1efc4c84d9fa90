"""A short video and a still of each event, small enough for hundreds to lie in one page."""

import io
from pathlib import Path
from typing import NamedTuple

from anom.alarms.events import Event
from anom.common import forms, guard
from anom.common.threads import map_in_threads
from anom.outputs.clips import media_name, remove_stale_media
from anom.outputs.drawing.encoding import jpeg, write_mp4
from anom.outputs.drawing.scenery import Scenery

MOST_PREVIEWS = 500
PREVIEW_BYTES = 15_000_000  # for all events together, before base64
FPS, BEFORE_PEAK_S, AFTER_PEAK_S = 10, 3.0, 1.5


class Preview(NamedTuple):
    video: bytes
    poster: bytes


def previews_of(placed: list[tuple[Event, Scenery]], n_threads: int) -> dict[int, Preview]:
    """By their numbers, those of the most unusual events."""
    chosen = sorted(placed, key=lambda item: -item[0].score)[:MOST_PREVIEWS]
    budget = PREVIEW_BYTES // max(len(chosen), 1)
    made = map_in_threads(lambda item: _preview(*item, budget), chosen, n_threads)
    return {event.number: preview for (event, _), preview in zip(chosen, made, strict=True)}


def write_previews(folder: Path, events: list[Event], previews: dict[int, Preview]) -> None:
    written = set()
    for event in (own for own in events if own.number in previews):
        targets = {folder / media_name(event): forms.CLIP, folder / media_name(event, ".jpg"): forms.POSTER}
        with guard.replacing(targets) as drafts:
            for draft, content in zip(drafts, previews[event.number], strict=True):
                draft.write_bytes(content)
        written |= {path.name for path in targets}
    remove_stale_media(folder, written)


def _preview(event: Event, scenery: Scenery, budget: int) -> Preview:
    """In about `budget` bytes."""
    width = 640 if budget > 200_000 else 512 if budget > 100_000 else 320
    width = min(width, round(width * width / scenery.canvas.height(width)) // 2 * 2)
    span = event.shown_s - BEFORE_PEAK_S, event.shown_s + AFTER_PEAK_S
    pictures = list(scenery.pictures(event, *span, FPS, width, caption=False))
    file, bits = io.BytesIO(), min(budget, 250_000) * 8 * 2 // 3
    write_mp4(file, pictures, FPS, crf=27, maxrate=bits // 6, bufsize=bits // 3)
    peak = pictures[max(len(pictures) - round(AFTER_PEAK_S * FPS), 0)]
    poster = next(
        still for quality in (75, 50, 30, 15, 5) if len(still := jpeg(peak, quality)) <= budget / 3 or quality == 5
    )
    return Preview(file.getvalue(), poster)
