"""The streaming side of traffic scoring: which rows are due, and how much past they need."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause, Evidence
from anom.blocks import Block
from anom.traffic.model import TrafficModel
from anom.traffic.points import POINT
from anom.traffic.tokens import Tokens
from anom.traffic.words import unmasked


@dataclass(frozen=True)
class Suspects:
    """`slot` is each suspect's second or clip on the input's clock, rising. The rest is as in `Evidence`."""

    slot: ndarray
    values: ndarray
    places: ndarray
    explain: Callable[[int, int], Cause]


# Given tokens, the first slot wanted, when the segment began, and the tracks' names.
Assess = Callable[[Tokens, int, float, dict[int, str]], Suspects]


class TrafficScorer:
    """Scores one segment in slots of `slot_s`. Each slot depends on the `memory_s` before it, and on nothing else."""

    def __init__(
        self, model: TrafficModel, ignored: ndarray | None, assess: Assess, slot_s: float, memory_s: float
    ) -> None:
        self.model, self._assess, self._slot_s, self._memory_s = model, assess, slot_s, memory_s
        self._ignored = None if model.view_size else ignored  # in video, the tracker has already applied it
        self._parts: list[ndarray] = []
        self._names: dict[int, str] = {}
        self._done_s: float | None = None

    def push(self, block: Block) -> Evidence | None:
        points, slot_s = block.arrays["points"], self._slot_s
        if self._ignored is not None:
            points = unmasked(points, self._ignored, self.model.grid.extent, self.model.north_up)
        self._parts.append(points.view(np.uint8))
        self._names.update(block.names)
        if self._done_s is None:
            self._done_s = self._begun_s = block.start_s
        start_s = self._done_s
        end_s = block.end_s if block.last else math.floor(block.end_s / slot_s + 1e-6) * slot_s
        if end_s <= start_s:
            return None
        points, names = np.concatenate(self._parts).view(POINT), self._names
        recent = points[points["time_s"] >= end_s - self._memory_s]
        self._parts, self._done_s = [recent.view(np.uint8)], end_s
        self._names = {number: names[number] for number in np.unique(recent["track"]).tolist() if number in names}

        due = points if block.last else points[points["time_s"] < end_s - 2e-6]
        suspects = self._assess(
            Tokens.of(due, self.model.grid), math.floor(start_s / slot_s + 1e-6), self._begun_s, names
        )
        # A stretch without suspects is quiet traffic, and makes one row.
        slots, which = np.unique(suspects.slot, return_inverse=True)
        starts = np.clip(slots * slot_s, start_s, end_s - 1e-9)
        edges = np.unique(np.concatenate([[start_s, end_s], starts, np.clip((slots + 1) * slot_s, start_s, end_s)]))
        row = np.searchsorted(edges, starts)[which]
        return Evidence(edges[:-1], edges[1:], edges[1:], row, suspects.values, suspects.places, suspects.explain)
