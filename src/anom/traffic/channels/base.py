"""What the traffic channels share: their form, and the way from a surprising moment to its vehicle."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Channel
from anom.alarms.evidence import Cause, Drive
from anom.common import phrases
from anom.common.arrays import as_pairs, require_shape
from anom.common.phrases import seen_in
from anom.traffic.behaviours.arms import nearest_points
from anom.traffic.channels.situation import Situation
from anom.traffic.model import TrafficModel
from anom.traffic.words.moments import Moments
from anom.traffic.words.tokens import Tokens

PATH_S, MOST_PATH_POINTS = 20.0, 110  # of an offender's past that is shown
HEADING_TOKENS = 5  # over which its heading is taken
OFFENCE_S = 1.5  # by which an offence precedes its evidence
BOX_CELLS = 3.0  # the side of its box
FLOW_CELLS, BUSY_CELLS = 4.5, 0.2  # within which a path is shown beside it; and its lead for e times the traffic
SLANTED = 1.5  # see `Ground.stretch`
UNSEEN = 0.3  # vehicles: what a word that was never seen counts for
USED_SHARE = 0.2  # of the usual traffic, that any permitted movement could be expected to have
PLAIN_QUANTILE = 0.7  # of the places that traffic uses: a plain offence passes through one as telling as that


class Verdict(NamedTuple):
    kind: str
    reason: str
    flows: list[ndarray]  # paths, (n, 2), of the traffic to show beside the offender
    since_s: float
    others: "tuple[Offender, ...]" = ()  # who are named too
    is_only_new: bool = False  # see `Cause`


class Blame(NamedTuple):
    culprit: int  # a moment
    held_up: list[int]  # the moments of those who look guilty because of it
    doubtful: list[int]  # those of all who look guilty in that second


class Offender:
    """A vehicle's latest tokens, `path`, latest first, and the words to tell of them."""

    def __init__(self, model: TrafficModel, tokens: Tokens, path: ndarray) -> None:
        self.model, self.tokens, self.path = model, tokens, path
        self.times_s = tokens.motion.time_s[path]
        self.heading = complex(tokens.motion.velocity[path[:HEADING_TOKENS]].sum())
        self.training = seen_in(model)

    @classmethod
    def at(cls, situation: Situation, moment: int) -> Self:
        moments = situation.moments
        (path,) = moments.token_trails(moments.last[moment : moment + 1], PATH_S, MOST_PATH_POINTS)
        return cls(situation.model, situation.tokens, path[path >= 0])

    def way(self, vector: complex | None = None, at: complex | None = None) -> str:
        """Such as "left to right", as the picture shows it: for its own heading and place, unless others are given."""
        vector = self.heading if vector is None else vector
        at = self.tokens.motion.place[self.path[:HEADING_TOKENS]].mean() if at is None else at
        step = self.model.grid.cell / 2 * np.exp(1j * np.angle(vector))
        before, after = self.model.pictured(as_pairs(at + np.array([-step, step])))
        dx, dy = (after - before).tolist()
        if self.model.ground.stretch > SLANTED:  # there, roads that cross may both look nearly level
            return phrases.slanted_direction(dx / max(math.hypot(dx, dy), 1e-12), step.imag / abs(step))
        return phrases.direction(dx, dy, self.model.north_up)

    def way_of(self, tokens: ndarray) -> str:
        """That of any vehicle, over a few of its tokens."""
        motion = self.tokens.motion
        return self.way(complex(motion.velocity[tokens].sum()), complex(motion.place[tokens].mean()))

    @property
    def last_heading(self) -> complex:
        """The way that it last travelled."""
        return complex(self.tokens.motion.velocity[self.path[self.tokens.travelling[self.path]][:HEADING_TOKENS]].sum())

    @property
    def stood_since_s(self) -> float:
        n_stood = max(int(np.logical_and.accumulate(~self.tokens.travelling[self.path]).sum()), 1)
        return float(self.times_s[n_stood - 1])

    def earliest_within(self, span_s: float = OFFENCE_S) -> float:
        return float(self.times_s[self.times_s > self.times_s[0] - span_s][-1])

    def usual_heading(self) -> complex:
        """The way that most traffic goes through its cell."""
        grid = self.model.grid
        support = support_by_cell(self.model)[grid.cell_of(self.tokens.word[self.path[0]])]
        return complex(np.exp(2j * np.pi * support.argmax() / grid.n_headings))

    def usual_flow(self, heading: complex | None = None) -> list[ndarray]:
        """The learnt path that passes nearest to it with that heading, or else with the usual one there."""
        arms, cell = self.model.movements.arms, self.model.grid.cell
        paths = arms.paths if len(arms.paths) else self.model.routes
        place = self.tokens.motion.place[self.path[:1]] / cell
        heading = self.usual_heading() if heading is None else heading
        (apart,), _ = nearest_points(place, np.array([heading]), paths @ (1, 1j) / cell)
        weights = np.log(arms.counts) if len(arms.paths) else 0  # of paths that share a lane, the busiest
        return [paths[(apart - BUSY_CELLS * weights).argmin()]] if apart.min() < FLOW_CELLS else []

    def cause(self, verdict: Verdict, names: dict[int, str]) -> Cause:
        """`names` has the input's own id for each track number."""
        motion, half = self.tokens.motion, BOX_CELLS / 2 * self.model.grid.cell
        paths = self.path, *(other.path for other in verdict.others)
        latest_first = np.concatenate([[path[0] for path in paths], *paths])
        at, tracks = complex(motion.position[self.path[0]]), tuple(dict.fromkeys(motion.track[latest_first].tolist()))
        return Cause(
            float(self.times_s[0]),
            at.real,
            at.imag,
            (at.real - half, at.imag - half, at.real + half, at.imag + half),
            verdict.kind,
            verdict.reason,
            verdict.since_s,
            track_ids=tuple(names.get(track, str(track)) for track in tracks),
            tracks=tracks,
            is_identified=not self.model.is_video,
            is_only_new=verdict.is_only_new,
            drive=Drive(as_pairs(motion.position[self.path[::-1]]), self.times_s[::-1], tuple(verdict.flows)),
        )


@dataclass(frozen=True)
class TrafficChannel(Channel):
    """What it learns has a value for each word, unless its own `check` says otherwise."""

    @classmethod
    def learn(cls, model: TrafficModel, moments: Moments) -> Self:
        """From the training tracks, and the stages that were learnt from them."""
        return cls()

    def check(self, model: TrafficModel) -> None:
        for field in fields(self):
            require_shape(getattr(self, field.name), model.grid.n_words)


@dataclass(frozen=True)
class VehicleChannel(TrafficChannel, ABC):
    """It judges each vehicle in each second."""

    span_s: ClassVar[float]  # over which its evidence adds up

    @abstractmethod
    def surprise(self, situation: Situation) -> ndarray:
        """By token, in nats a second."""

    def measure(self, situation: Situation) -> ndarray:
        """By moment, higher where more abnormal."""
        return situation.moments.trailing(self.surprise(situation), self.span_s)

    def lasting(self, situation: Situation) -> ndarray | None:
        """By moment: see `Reading`."""
        return None

    def blame(self, situation: Situation, values: ndarray, moment: int) -> Blame:
        """Who is at fault for `moment`'s value."""
        return Blame(moment, [], [])

    @abstractmethod
    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict: ...


def too_few(model: TrafficModel, lesson: str) -> str:
    return f"{seen_in(model)} held too few vehicles, or too noisy tracks, to tell {lesson}"


def moving_support(model: TrafficModel) -> ndarray:
    """(road users, rows, columns, headings): how many vehicles moved so in training."""
    return model.grid.by_heading(model.usage.support).astype(float)


def support_by_cell(model: TrafficModel) -> ndarray:
    """The same as (n_cells, headings), for `Grid.cell_of` to index."""
    return moving_support(model).reshape(-1, model.grid.n_headings)


def main_support(model: TrafficModel) -> ndarray:
    """`moving_support` for vehicles alone, or for the first kind of road user if there are none."""
    moving = moving_support(model)
    moving[1:] = 0
    return moving


def usual_support(moving: ndarray) -> ndarray:
    """For each kind of road user, the support of the words that it usually produces. It broadcasts to `moving`."""
    return (moving**2).sum((1, 2, 3), keepdims=True) / moving.sum((1, 2, 3), keepdims=True).clip(1e-9)


def passing(model: TrafficModel) -> ndarray:
    """(road users, rows, columns, words in a cell): the vehicles through each word's cell, by its main heading."""
    return np.broadcast_to(moving_support(model).max(-1, keepdims=True), model.grid.word_shape)
