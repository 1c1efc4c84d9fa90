"""report.html: one offline page that shows what happened, and leads to what can be done about it."""

from collections import Counter
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from anom.alarms.events import Event
from anom.common import phrases
from anom.outputs.clips import CLIPS, PREVIEWS, media_name
from anom.outputs.drawing.scenery import Backdrop, Scenery, sceneries
from anom.outputs.home import Home
from anom.outputs.report import pages
from anom.outputs.report.cards import Card, Media, footage_address, review, teach_command
from anom.outputs.report.counts import count_tables, with_counts
from anom.outputs.report.previews import Preview, previews_of, write_previews
from anom.outputs.report.timeline import timeline
from anom.outputs.tables import summary_of
from anom.pipeline.result import Analysis, SourceResult


def render_report(result: Analysis, backdrop: Backdrop, home: Home, n_threads: int) -> str:
    scenes = sceneries(result, backdrop)
    placed = [(event, scene) for source, scene in zip(result.sources, scenes, strict=True) for event in source.events]
    previews = previews_of(placed, n_threads)
    if home.site and home.folder:
        write_previews(home.folder / PREVIEWS, result.events, previews)
    names = phrases.short_names([*(s.log.source for s in result.sources), *(event.file for event in result.events)])
    if home.site:
        names[result.sources[0].log.source] = home.site.recording
    teach = teach_command(home.folder, home.model is not None) if home.folder else None
    cards = [
        Card(str(event.number), event.record(), names[event.file], _media(event, source, previews, home), teach)
        for source in result.sources
        for event in source.events
    ]
    n_columns = int(np.clip(200_000 // len(result.sources), 100, 1200))
    sources = [
        {
            "log": source.log,
            "name": names[source.log.source],
            "n_events": len(source.events),
            "conditions": Counter(condition.kind for condition in source.log.conditions),
            "timeline": timeline(source, result.threshold, n_columns),
        }
        for source in result.sources
    ]
    return pages.render(
        "report.html",
        summary=summary_of(result),
        home=home,
        sources=sources,
        n_events=len(cards),
        review=review(cards),
        counts=count_tables(result),
        learnt=_learnt(result, scenes),
    )


def _media(event: Event, source: SourceResult, previews: dict[int, Preview], home: Home) -> Media:
    media = Media(clip=f"{CLIPS}/{media_name(event)}" if home.has_clips else None)
    if home.folder and source.is_playable:
        media = replace(media, footage=footage_address(home.directory / event.file, event.offset_s, home.folder))
    if event.number not in previews:
        return media
    video, poster = previews[event.number]
    return replace(media, preview=pages.data_url("video/mp4", video), poster=pages.data_url("image/jpeg", poster))


def _learnt(result: Analysis, scenes: list[Scenery]) -> dict[str, Any]:
    still, canvas = scenes[0].still, replace(scenes[0].canvas, degrees=False)
    view, sketches = result.fitted.basis.view, with_counts(result)
    if view or still is None:
        return pages.learnt(sketches, view.picture if view else None)
    return pages.learnt(sketches, cv2.resize(still, (800, canvas.height(800)), interpolation=cv2.INTER_AREA), canvas)
