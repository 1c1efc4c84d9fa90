"""What the channels for things that move share: their subjects are cuboids."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Blobs, Cause
from anom.common import phrases
from anom.common.phrases import seen_in
from anom.crowd.channels.base import LIKE_AREA, LIKE_PLACE, Crowd, CrowdChannel, Finding
from anom.crowd.flow_maps import LEAST_SPEED
from anom.crowd.observed import Observed
from anom.picture.background import CELL

SHARED_BLAME = 0.5  # of the worst cuboid's blame, from which another is blamed too
ONE_BODY, SLENDER = 0.9, 1.5  # body lengths within which two cuboids may be on one person, and times fewer across
HURRIED_PACE = 1.5  # times the usual speed
LIKE_HEADING, LIKE_SPEED, LIKE_HURRYING = 0.9, 0.6, 4.0  # the chord between two headings, the log of a ratio, cuboids


class Moment:
    """One window's cuboids, as a channel explains them. `worst` is the suspect's cuboid, among the block's."""

    def __init__(self, crowd: Crowd, own: slice, blame: ndarray, worst: int) -> None:
        model, seen, place = crowd.model, crowd.seen, crowd.seen.place[worst]
        self.blame, self.pace = blame[own], crowd.pace[own]
        self.velocity, self.weight = seen.velocity[own], seen.weight[own]
        self.spot, self.body = crowd.spot[own], seen.body[own]
        self.worst = worst - own.start
        self.nearby = np.abs(crowd.spot[own] - crowd.spot[worst]) <= max(
            model.reach / CELL, ONE_BODY * seen.body[worst]
        )
        self.look = crowd.words.looks.vectors[worst] if crowd.words.looks else np.zeros(0)
        (x, y), (width, height) = place.tolist(), model.size
        self.where = phrases.region(x * CELL / width, y * CELL / height)
        self.training = seen_in(model)

    def n_people(self, among: ndarray) -> int:
        """How many of these cuboids are too far apart to lie on one body."""
        spots: list[complex] = []
        for spot, body in zip(self.spot[among].tolist(), self.body[among].tolist(), strict=True):
            if all(math.hypot(SLENDER * (spot - own).real, (spot - own).imag) > ONE_BODY * body for own in spots):
                spots.append(spot)
        return len(spots)

    def with_worst(self, blamed: ndarray) -> ndarray:
        blamed = blamed.copy()
        blamed[self.worst] = True
        return blamed

    def most_blamed(self, among: ndarray | bool = True) -> ndarray:
        return self.with_worst((self.blame > SHARED_BLAME * self.blame[self.worst]) & among)

    def way(self, blamed: ndarray, reverse: bool = False) -> str:
        """Such as "left to right"."""
        return phrases.direction(*((-1.0 if reverse else 1.0) * blamed @ self.velocity).tolist())


class Verdict(NamedTuple):
    kind: str
    blamed: ndarray  # whether each of the moment's cuboids is
    reason: str
    grown_from: str | None = None  # for these two, see `Cause`
    is_plain: bool = True


@dataclass(frozen=True)
class MoverChannel(CrowdChannel):
    @abstractmethod
    def explain(self, moment: Moment) -> Verdict: ...

    def subjects(self, crowd: Crowd) -> Observed:
        return crowd.seen

    def cause(self, crowd: Crowd, window: int, finding: Finding, subject: int, time_s: float) -> Cause:
        seen = crowd.seen
        own, (x, y) = slice(seen.offsets[window], seen.offsets[window + 1]), (seen.place[subject] * CELL).tolist()
        verdict = self.explain(Moment(crowd, own, finding.blame, subject))
        blobs = Blobs(seen.pixel_boxes[own].copy(), verdict.blamed)
        since_s = float(seen.windows["end_s"][window] - (0 if finding.lasted_s is None else finding.lasted_s[subject]))
        cause = Cause(time_s, x, y, blobs.blamed_box, verdict.kind, verdict.reason, since_s, blobs=blobs)
        return replace(cause, grown_from=verdict.grown_from, is_plain=verdict.is_plain)

    def traits(self, crowd: Crowd) -> ndarray:
        """Its place, heading, speed and size, and how many hurry beside it."""
        seen, boxes = crowd.seen, crowd.seen.cuboids
        speed = np.maximum(np.hypot(*seen.velocity.T), LEAST_SPEED * seen.body)
        return np.column_stack(
            [
                seen.place * CELL / (LIKE_PLACE * crowd.model.reach),
                seen.velocity / speed[:, None] / LIKE_HEADING,
                np.log(speed) / LIKE_SPEED,
                np.log((boxes["x1"] - boxes["x0"]) * (boxes["y1"] - boxes["y0"])) / LIKE_AREA,
                seen.total(seen.weight * (crowd.pace > HURRIED_PACE))[seen.window] / LIKE_HURRYING,
            ]
        )
