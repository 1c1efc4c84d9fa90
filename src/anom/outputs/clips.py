"""An annotated MP4 for each event."""

from pathlib import Path

from anom.alarms.events import Event
from anom.common import forms, guard
from anom.common.threads import map_in_threads
from anom.outputs.drawing.encoding import write_mp4
from anom.outputs.drawing.scenery import Backdrop, Scenery, sceneries
from anom.pipeline.result import Analysis

LEAD_IN_S, LEAD_OUT_S, LONGEST_S = 3.0, 1.0, 120.0
FPS = 15
CLIPS, PREVIEWS = "clips", "previews"  # folders


def media_stem(number: int, kind: str) -> str:
    return f"event-{number:04d}-{kind}"


def media_name(event: Event, suffix: str = ".mp4") -> str:
    return media_stem(event.number, event.kind) + suffix


def write_clips(result: Analysis, folder: Path, backdrop: Backdrop, n_threads: int) -> set[str]:
    """The names of the clips written."""

    def write(job: tuple[Event, Scenery]) -> str:
        event, scenery = job
        start_s = max(event.start_s - LEAD_IN_S, event.peak_s - LONGEST_S / 2)
        end_s = min(event.end_s + LEAD_OUT_S, start_s + LONGEST_S)
        width = int(min(max(scenery.canvas.extent[2], 640), 1280)) if scenery.footage else 800
        with guard.replacing({folder / media_name(event): forms.CLIP}) as (draft,), draft.open("wb") as file:
            write_mp4(file, scenery.pictures(event, start_s, end_s, FPS, width, caption=True), FPS, crf=24)
        return media_name(event)

    pairs = zip(result.sources, sceneries(result, backdrop), strict=True)
    jobs = [(event, scenery) for source, scenery in pairs for event in source.events]
    return set(map_in_threads(write, jobs, n_threads))


def remove_stale_media(folder: Path, current: set[str]) -> None:
    """They bear events' numbers, so those of an earlier run would mislead."""
    for path in folder.glob("event-*"):
        if path.name not in current:
            guard.remove(path, forms.CLIP if path.suffix == ".mp4" else forms.POSTER)
