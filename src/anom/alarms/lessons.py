"""What trusted footage taught: where it still raises an alarm, that kind of alarm needs more than it showed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Evidence, Scores
from anom.alarms.tracking import RELEASE, around_alarms

SPACING, RADIUS = 0.5, 1.5  # between the places of reliefs, and around each; in units of the model's reach
HEADROOM = 1.5  # times the taught score, so that the next alarm like it is quiet too


@dataclass(frozen=True)
class Relief:
    """The score taken off one kind of alarm within `radius` of a place."""

    kind: str
    x: float
    y: float
    radius: float
    amount: float


def relief_at(reliefs: Iterable[Relief], kind: str, places: ndarray) -> ndarray:
    """The largest relief that holds at each of `places`, (n, 2)."""
    amounts = np.zeros(len(places))
    for relief in reliefs:
        if relief.kind == kind:
            near = np.hypot(*(places - (relief.x, relief.y)).T) <= relief.radius
            np.maximum(amounts, relief.amount * near, out=amounts)
    return amounts


def learn_reliefs(taught: Iterable[tuple[Evidence, Scores]], reach: float, merge_s: float) -> tuple[Relief, ...]:
    amounts: dict[tuple[str, float, float], float] = {}
    spacing = SPACING * reach
    for evidence, scores in taught:
        suspects = around_alarms(evidence, scores, merge_s)[1]
        for kind in scores.kinds:
            for suspect in suspects[scores[kind][suspects] >= -RELEASE]:
                meanwhile = np.abs(evidence.suspect_s[suspects] - evidence.suspect_s[suspect]) <= merge_s
                amount = HEADROOM * scores[kind][suspects[meanwhile]].max() + 2 * RELEASE
                blobs = evidence.explain(suspect, kind).blobs
                places = [evidence.readings[kind].places[suspect], *(blobs.centres[blobs.blamed] if blobs else ())]
                for x, y in (np.round(np.array(places) / spacing) * spacing).tolist():
                    amounts[kind, x, y] = max(amounts.get((kind, x, y), 0.0), float(amount))
    return tuple(Relief(kind, x, y, RADIUS * reach, amount) for (kind, x, y), amount in amounts.items())
