"""Each window through each channel, as rows of evidence."""

from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Blobs, Cause, Evidence, Reading
from anom.crowd.channels.base import Crowd, CrowdChannel, Moment
from anom.crowd.channels.hurry import HURRIED_PACE
from anom.crowd.flow_maps import LEAST_SPEED
from anom.crowd.lineup import N_SUSPECTS, SCENE, Lineup, Suspects
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.picture.background import CELL
from anom.pipeline.blocks import Block

LIKE_PLACE, LIKE_HEADING = 2.0, 0.9  # reaches, and the chord between two unit headings
LIKE_SPEED, LIKE_AREA = 0.6, 2.5  # logs of their ratios
LIKE_HURRYING = 4.0  # cuboids


class CrowdScorer:
    """Scores one segment. `hop_s` is the time from one window to the next."""

    def __init__(self, model: CrowdModel, hop_s: float, longest_row_s: float) -> None:
        self._model, self._longest_row_s = model, longest_row_s
        self._channels = cast(dict[str, CrowdChannel], model.channels)
        self._before: tuple[Crowd, dict[str, Suspects]] | None = None  # of the last block
        self._lineups = {
            kind: Lineup(max(round(channel.span_s / hop_s), 1), channel.prior.floor, model.reach / CELL, hop_s)
            for kind, channel in self._channels.items()
        }

    def push(self, block: Block) -> Evidence | None:
        if not len(block.arrays["windows"]):
            return None
        seen = Observed.of(block)
        crowd = Crowd(self._model, seen)
        window, start_s, end_s = self._rows(seen)
        middle = np.array(self._model.size) / 2
        places = np.vstack([seen.place * CELL, middle])  # the last is for a suspect without a cuboid
        blames, suspects, readings = {}, {}, {}
        for kind, channel in self._channels.items():
            finding = channel.measure(crowd)
            own = self._lineups[kind].push(seen, finding, by_place=not channel.fills_scene)
            blames[kind], suspects[kind] = finding.blame, own
            readings[kind] = Reading(own.values[window].ravel(), places[own.cuboids[window].ravel()])
        (crowd_before, suspects_before), self._before = self._before or (crowd, suspects), (crowd, suspects)

        @cache  # the scene's worst cuboid is also its first place's
        def cause_of(kind: str, own_window: int, cuboid: int) -> Cause:
            return _cause(self._channels[kind], crowd, own_window, blames[kind], cuboid)

        def explain(suspect: int, kind: str) -> Cause:
            row, rank = divmod(int(suspect), N_SUSPECTS)
            cause = cause_of(kind, int(window[row]), int(suspects[kind].cuboids[window[row], rank]))
            return replace(cause, scene_wide=True) if rank == SCENE else cause

        def traits(kind: str) -> ndarray:
            own, is_echo = _traits(crowd)[suspects[kind].cuboids], suspects[kind].is_echo
            before = np.vstack([_traits(crowd_before)[suspects_before[kind].cuboids[-1, SCENE]], own[:-1, SCENE]])
            own[is_echo, SCENE] = before[is_echo]
            return own[window].reshape(-1, own.shape[-1])

        row = np.repeat(np.arange(len(window)), N_SUSPECTS)
        return Evidence(start_s, end_s, seen.windows["known_s"][window], row, readings, explain, traits)

    def _rows(self, seen: Observed) -> tuple[ndarray, ndarray, ndarray]:
        """Each row's window, start and end. At a low frame rate, a window is reported in several rows."""
        n_rows = np.maximum(np.ceil(seen.window_s / self._longest_row_s - 1e-3), 1).astype(int)
        window = np.repeat(np.arange(len(n_rows)), n_rows)
        length_s = (seen.window_s / n_rows)[window]
        start_s = seen.windows["start_s"][window] + length_s * (np.arange(len(window)) - window.searchsorted(window))
        return window, start_s, start_s + length_s


def _traits(crowd: Crowd) -> ndarray:
    """Each cuboid's place, heading, speed and size, and how many hurry beside it. A last row is for no cuboid."""
    seen, boxes = crowd.seen, crowd.seen.cuboids
    speed, area = np.maximum(seen.speed, LEAST_SPEED), (boxes["x1"] - boxes["x0"]) * (boxes["y1"] - boxes["y0"])
    traits = np.column_stack(
        [
            seen.place * CELL / (LIKE_PLACE * crowd.model.reach),
            seen.velocity / speed[:, None] / LIKE_HEADING,
            np.log(speed) / LIKE_SPEED,
            np.log(area) / LIKE_AREA,
            seen.total(seen.weight * (crowd.pace > HURRIED_PACE))[seen.window] / LIKE_HURRYING,
        ]
    )
    return np.pad(traits, ((0, 1), (0, 0)))


def _cause(channel: CrowdChannel, crowd: Crowd, window: int, blame: ndarray, cuboid: int) -> Cause:
    seen, (width, height) = crowd.seen, crowd.model.size
    own = slice(seen.offsets[window], seen.offsets[window + 1])
    time_s = float(seen.windows["start_s"][window] + seen.windows["end_s"][window]) / 2
    if cuboid < 0:
        reason = "the movement that was unusual has stopped"
        return Cause(time_s, width / 2, height / 2, (0, 0, width, height), channel.kind, reason, time_s)
    verdict, (x, y) = channel.explain(Moment(crowd, own, blame, cuboid)), (seen.place[cuboid] * CELL).tolist()
    blobs = Blobs(seen.pixel_boxes[own].copy(), seen.cuboids["peak_force"][own].astype(float), verdict.blamed)
    cause = Cause(time_s, x, y, blobs.blamed_box, verdict.kind, verdict.reason, time_s, blobs=blobs)
    return replace(cause, grown_from=verdict.grown_from, is_plain=verdict.is_plain)
