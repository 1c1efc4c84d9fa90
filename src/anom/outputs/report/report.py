"""report.html: one offline page that shows what happened."""

import io
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from anom.alarms.events import Event
from anom.common import phrases
from anom.common.threads import map_in_threads
from anom.outputs.drawing.encoding import jpeg, write_mp4
from anom.outputs.drawing.scenery import Backdrop, Scenery, sceneries
from anom.outputs.report import pages
from anom.outputs.report.timeline import time_label, timeline
from anom.outputs.tables import summary_of
from anom.pipeline.result import Analysis

MOST_CARDS, MOST_PREVIEWS = 2000, 500
PREVIEW_BYTES = 15_000_000  # for all events together, before base64
PREVIEW_FPS, BEFORE_PEAK_S, AFTER_PEAK_S = 10, 2.5, 1.5


def render_report(result: Analysis, backdrop: Backdrop, n_threads: int) -> str:
    scenes = sceneries(result, backdrop)
    placed = [(event, index) for index, source in enumerate(result.sources) for event in source.events]
    ranked = sorted(placed, key=lambda item: -item[0].score)
    rank = {id(event): number for number, (event, _) in enumerate(ranked, 1)}
    budget = PREVIEW_BYTES // max(min(len(ranked), MOST_PREVIEWS), 1)

    def card(item: tuple[Event, int]) -> dict[str, Any]:
        event, index = item
        log, scenery = result.sources[index].log, scenes[index]
        content = {"event": event, "rank": rank[id(event)], "name": Path(log.source).name, "video": None, "map": None}
        content |= {"at": time_label(log, event.start_s, dated=True), "rarity": phrases.rarity(event.score)}
        if rank[id(event)] > MOST_PREVIEWS:
            return content
        if scenery.footage:
            return content | {"video": _preview(event, scenery, budget)}
        return content | {"map": _on_map(event, scenery)}

    n_columns = int(np.clip(200_000 // len(result.sources), 100, 1200))
    sources = [
        {
            "log": source.log,
            "name": Path(source.log.source).name,
            "n_events": len(source.events),
            "conditions": Counter(condition.kind for condition in source.log.conditions),
            "timeline": timeline(source, result.threshold, [rank[id(event)] for event in source.events], n_columns),
        }
        for source in result.sources
    ]
    return pages.render(
        "report.html",
        summary=summary_of(result),
        sources=sources,
        n_events=len(ranked),
        kinds=Counter(event.kind for event in result.events).most_common(),
        cards=map_in_threads(card, ranked[:MOST_CARDS], n_threads),
        learnt=_learnt(result, scenes),
    )


def _learnt(result: Analysis, scenes: list[Scenery]) -> dict[str, Any]:
    still, canvas = scenes[0].still, replace(scenes[0].canvas, degrees=False)
    view = result.fitted.basis.view
    if view or still is None:
        return pages.learnt(result.fitted.sketches, view.picture if view else None)
    return pages.learnt(
        result.fitted.sketches, cv2.resize(still, (800, canvas.height(800)), interpolation=cv2.INTER_AREA), canvas
    )


def _preview(event: Event, scenery: Scenery, budget: int) -> dict[str, Any]:
    """A short looping video, and a still of the peak, in about `budget` bytes."""
    width = 512 if budget > 100_000 else 320
    width = min(width, round(width * width / scenery.canvas.height(width)) // 2 * 2)
    span = event.shown_s - BEFORE_PEAK_S, event.shown_s + AFTER_PEAK_S
    pictures = list(scenery.pictures(event, *span, PREVIEW_FPS, width, caption=False))
    file, bits = io.BytesIO(), min(budget, 250_000) * 8 * 2 // 3
    write_mp4(file, pictures, PREVIEW_FPS, crf=27, maxrate=bits // 6, bufsize=bits // 3)
    peak = pictures[max(len(pictures) - round(AFTER_PEAK_S * PREVIEW_FPS), 0)]
    poster = next(
        still for quality in (75, 50, 30, 15, 5) if len(still := jpeg(peak, quality)) <= budget / 3 or quality == 5
    )
    video, still_url = pages.data_url("video/mp4", file.getvalue()), pages.data_url("image/jpeg", poster)
    return {"source": video, "poster": still_url, "width": width, "height": peak.shape[0]}


def _on_map(event: Event, scenery: Scenery) -> dict[str, Any]:
    drive = event.peak_cause.drive
    assert drive is not None
    offender, *flows = (scenery.canvas.pixels(path, pages.WIDTH) for path in (drive.path, *drive.flows))
    moved = bool(np.ptp(offender, axis=0).max() > 8)
    return {
        "offender": pages.svg_path(offender[:: len(offender) // 30 + 1] if moved else offender[-1:]),
        "moved": moved,
        "at": np.round(offender[-1], 1).tolist(),
        "flows": [pages.svg_path(flow) for flow in flows],
    }
