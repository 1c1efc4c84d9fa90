"""Each window through each channel, as rows of evidence."""

from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause, Evidence, Reading
from anom.common.arrays import take_or
from anom.crowd.channels.base import N_TRAITS, Crowd, CrowdChannel, Finding
from anom.crowd.lineup import N_SUSPECTS, SCENE, Lineup, Suspects
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.crowd.trails import Trails
from anom.picture.background import CELL
from anom.pipeline.blocks import Block

TELLING_MEMORY_S, TELLING_DOUBT_S = 0.8, 0.02  # see `Trails.mean`
LASTING_S = 1.0  # for which a trail must have been telling, to keep an event open


class CrowdScorer:
    """Scores one segment. `hop_s` is the time from one window to the next."""

    def __init__(self, model: CrowdModel, hop_s: float, longest_row_s: float) -> None:
        self._model, self._longest_row_s = model, longest_row_s
        self._trails = Trails()
        self._channels = cast(dict[str, CrowdChannel], model.channels)
        self._before: tuple[Crowd, dict[str, Suspects]] | None = None  # of the last block
        self._lineups = {
            kind: Lineup(max(round(channel.span_s / hop_s), 1), channel.prior.floor, model.reach / CELL)
            for kind, channel in self._channels.items()
        }

    def push(self, block: Block) -> Evidence | None:
        if not len(block.arrays["windows"]):
            return None
        seen = Observed.of(block, self._model.perspective)
        crowd = Crowd(self._model, seen, self._trails)
        window, start_s, end_s = self._rows(seen)
        middle = np.array(self._model.size) / 2
        findings, suspects, readings = {}, {}, {}
        for kind, channel in self._channels.items():
            subjects, finding = channel.subjects(crowd), _timed(channel, crowd)
            own = self._lineups[kind].push(subjects, finding, by_place=not channel.fills_scene)
            findings[kind], suspects[kind], chosen = finding, own, own.subjects[window].ravel()
            lasting = None if finding.lasted_s is None else take_or(finding.lasted_s, chosen, 0) >= LASTING_S
            places = np.vstack([subjects.place * CELL, middle])  # the last is for a suspect without a subject
            readings[kind] = Reading(own.values[window].ravel(), places[chosen], lasting)
        (crowd_before, suspects_before), self._before = self._before or (crowd, suspects), (crowd, suspects)

        @cache  # the scene's worst subject is also its first place's
        def cause_of(kind: str, own_window: int, subject: int) -> Cause:
            time_s = float(seen.windows["start_s"][own_window] + seen.windows["end_s"][own_window]) / 2
            if subject >= 0:
                return self._channels[kind].cause(crowd, own_window, findings[kind], subject, time_s)
            reason = "the movement that was unusual has stopped"
            return Cause(time_s, middle[0], middle[1], (0, 0, *self._model.size), kind, reason, time_s)

        def explain(suspect: int, kind: str) -> Cause:
            row, rank = divmod(int(suspect), N_SUSPECTS)
            cause = cause_of(kind, int(window[row]), int(suspects[kind].subjects[window[row], rank]))
            return replace(cause, scene_wide=True) if rank == SCENE else cause

        def traits(kind: str) -> ndarray:
            now, earlier = (
                np.vstack([self._channels[kind].traits(own), np.zeros(N_TRAITS)]) for own in (crowd, crowd_before)
            )
            own, is_echo = now[suspects[kind].subjects], suspects[kind].is_echo
            before = np.vstack([earlier[suspects_before[kind].subjects[-1, SCENE]], own[:-1, SCENE]])
            own[is_echo, SCENE] = before[is_echo]
            return own[window].reshape(-1, N_TRAITS)

        row = np.repeat(np.arange(len(window)), N_SUSPECTS)
        return Evidence(start_s, end_s, seen.windows["known_s"][window], row, readings, explain, traits)

    def _rows(self, seen: Observed) -> tuple[ndarray, ndarray, ndarray]:
        """Each row's window, start and end. At a low frame rate, a window is reported in several rows."""
        n_rows = np.maximum(np.ceil(seen.window_s / self._longest_row_s - 1e-3), 1).astype(int)
        window = np.repeat(np.arange(len(n_rows)), n_rows)
        length_s = (seen.window_s / n_rows)[window]
        start_s = seen.windows["start_s"][window] + length_s * (np.arange(len(window)) - window.searchsorted(window))
        return window, start_s, start_s + length_s


def _timed(channel: CrowdChannel, crowd: Crowd) -> Finding:
    """Its finding, with how long each trail has shown it. So an event goes back to its offender's start, and stays."""
    finding, trails = channel.measure(crowd), crowd.trails
    if channel.telling is None:
        return finding
    blame, weight = finding.blame[:, None], crowd.seen.weight
    mean, _ = trails.mean(f"mean {channel.kind}", blame, weight, TELLING_MEMORY_S, TELLING_DOUBT_S)
    return finding._replace(lasted_s=trails.lasted_s(f"telling {channel.kind}", mean[:, 0] >= channel.telling))
