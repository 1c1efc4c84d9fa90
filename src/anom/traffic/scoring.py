"""Tokens through each channel, as rows of evidence: which rows are due, and how much past they need."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause, Evidence, Reading
from anom.common.arrays import as_pairs, join_records
from anom.pipeline.blocks import Block
from anom.traffic.behaviours.joining import join_fragments
from anom.traffic.behaviours.local_topics import cut_clips
from anom.traffic.channels.base import Offender, VehicleChannel
from anom.traffic.channels.odd_clip import NamedClips, OddClip
from anom.traffic.channels.situation import LONGEST_SPAN_S, Situation
from anom.traffic.model import TrafficModel
from anom.traffic.phases.cycle import MEMORY_S
from anom.traffic.tracking.points import POINT
from anom.traffic.words.tokens import Tokens

CLIP_PAST_S = 5.0  # enough for the first tokens' velocities and links
VEHICLE_PAST_S = MEMORY_S + LONGEST_SPAN_S + 2 * CLIP_PAST_S
LIKE_PLACE, LIKE_HEADING = 0.7, 0.9  # reaches, and the chord between two unit headings


class Due(NamedTuple):
    """The tokens to judge, with their past."""

    tokens: Tokens
    first_slot: int  # the first second or clip that is wanted, on the input's clock
    begun_s: float  # the start of the segment
    names: dict[int, str]  # the input's own id for each track number


class Suspects(NamedTuple):
    """`slot` is each suspect's second or clip, rising. The rest is as in `Evidence`."""

    slot: ndarray
    readings: dict[str, Reading]
    explain: Callable[[int, str], Cause]
    traits: Callable[[str], ndarray]


def assess_vehicles(model: TrafficModel, links: bool, due: Due) -> Suspects:
    """Each vehicle in each second, given its place, its own past and the phase."""
    tokens, channels = due.tokens, cast(dict[str, VehicleChannel], model.channels)
    moments = join_fragments(tokens, model.categories, links)
    situation = Situation(model, moments, due.first_slot, due.begun_s)
    values = {kind: channel.measure(situation) for kind, channel in channels.items()}
    suspects = np.flatnonzero(moments.second >= due.first_slot)
    suspects = suspects[np.argsort(moments.second[suspects], kind="stable")]
    places = as_pairs(tokens.motion.position[moments.last[suspects]])

    def explain(suspect: int, kind: str) -> Cause:
        culprit, *others = channels[kind].blame(situation, values[kind], int(suspects[suspect]))
        offender = Offender.at(situation, culprit)
        cause = offender.cause(channels[kind].explain(situation, culprit, offender), due.names)
        held_up, doubtful = (tuple(tokens.motion.track[moments.last[own]].tolist()) for own in others)
        return replace(cause, held_up=held_up, doubtful=doubtful)

    def traits(kind: str) -> ndarray:
        last = moments.last[suspects]
        heading = np.exp(1j * np.angle(tokens.motion.velocity[last])) * tokens.travelling[last]
        columns = places / (LIKE_PLACE * model.reach), as_pairs(heading) / LIKE_HEADING, 2 * tokens.motion.user[last]
        return np.column_stack(columns)

    readings = {}
    for kind, channel in channels.items():
        lasting = channel.lasting(situation)
        readings[kind] = Reading(values[kind][suspects], places, None if lasting is None else lasting[suspects])
    return Suspects(moments.second[suspects], readings, explain, traits)


def assess_clips(model: TrafficModel, links: bool, clip_s: float, due: Due) -> Suspects:
    """Each whole clip, as published."""
    tokens, channel = due.tokens, cast(OddClip, model.channels[OddClip.kind])
    wanted = tokens.wordy & (tokens.motion.time_s // clip_s >= due.first_slot)
    found = tokens.links(predict=model.grid.knows_standing, enabled=links)
    named = NamedClips(model, tokens, cut_clips(tokens, wanted, found, clip_s, model.sampler.coupling), clip_s)
    places = np.tile(np.reshape(model.grid.extent, (2, 2)).mean(0), (len(named.clips), 1))

    def explain(clip: int, kind: str) -> Cause:
        offender, verdict = channel.explain(named, clip)
        return offender.cause(verdict, due.names)

    slots = np.array([clip.number for clip in named.clips], np.int64)
    return Suspects(slots, {channel.kind: Reading(channel.measure(named), places)}, explain, lambda kind: named.traits)


class TrafficScorer:
    """Scores one segment in slots of `slot_s`. Each slot depends on the `memory_s` before it, and on nothing else."""

    def __init__(
        self,
        model: TrafficModel,
        ignored: ndarray | None,
        assess: Callable[[Due], Suspects],
        slot_s: float,
        memory_s: float,
    ) -> None:
        self.model, self._assess, self._slot_s, self._memory_s = model, assess, slot_s, memory_s
        self._ignored = ignored
        self._parts: list[ndarray] = []
        self._names: dict[int, str] = {}
        self._done_s: float | None = None

    def push(self, block: Block) -> Evidence | None:
        slot_s = self._slot_s
        self._parts.append(self.model.laid_out(block.arrays["points"], self._ignored))
        self._names.update(block.names)
        if self._done_s is None:
            self._done_s = self._begun_s = block.start_s
        elif block.resumes:
            self._done_s = block.start_s
        start_s = self._done_s
        end_s = block.end_s if block.last else math.floor(block.end_s / slot_s + 1e-6) * slot_s
        if end_s <= start_s:
            return None
        points, names = join_records(self._parts, POINT), self._names
        recent = points[points["time_s"] >= end_s - self._memory_s]
        self._parts, self._done_s = [recent], end_s
        self._names = {number: names[number] for number in np.unique(recent["track"]).tolist() if number in names}

        first_slot = math.floor(start_s / slot_s + 1e-6)
        due = points if block.last else points[points["time_s"] < end_s - 2e-6]
        suspects = self._assess(Due(Tokens.of(due, self.model.grid), first_slot, self._begun_s, names))
        # A stretch without suspects is quiet traffic, and makes one row.
        slots, which = np.unique(suspects.slot, return_inverse=True)
        starts = np.clip(slots * slot_s, start_s, end_s - 1e-9)
        edges = np.unique(np.concatenate([[start_s, end_s], starts, np.clip((slots + 1) * slot_s, start_s, end_s)]))
        row = np.searchsorted(edges, starts)[which]
        return Evidence(edges[:-1], edges[1:], edges[1:], row, suspects.readings, suspects.explain, suspects.traits)
