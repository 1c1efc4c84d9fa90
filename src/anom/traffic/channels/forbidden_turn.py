"""A turn or U-turn that training all but never saw."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import require_shape, take_or, weighted_quantile
from anom.traffic.channels.base import (
    HEADING_TOKENS,
    PLAIN_QUANTILE,
    UNSEEN,
    USED_SHARE,
    Offender,
    VehicleChannel,
    Verdict,
    main_support,
    moving_support,
    passing,
    too_few,
    usual_support,
)
from anom.traffic.channels.situation import Situation
from anom.traffic.model import TrafficModel
from anom.traffic.tracking.points import TICKS_PER_S
from anom.traffic.words.moments import Moments

TURN_S = 4.0  # how long before, a vehicle's earlier heading is taken
TURN_SIGMA = 1.5  # cells
NEIGHBOUR_SHARE = 0.3  # that an earlier heading lends to those beside it
TURNED_COSINE = 0.1  # below which it has turned
RIGHT_ANGLE = 0.4  # what such a turn counts for beside a U-turn: most are permitted, even if training had none
ORIGIN_S = 25.0
ORIGIN_SHARE, KNOWN_ORIGIN = 0.15, 3.0  # of the main entry's vehicles at a place, and how many those must be
SEEN_WORTH = 4.0  # vehicles that each one seen counts for: a movement may be permitted and yet rare
STRAIGHT_ON = 0.8  # the cosine between two headings
LATELY_S = 3.0  # a route counts for this long after a turn, so that the event lies there and not at the picture's edge
U_TURN_COSINE = -0.6  # between its headings


@dataclass(frozen=True)
class ForbiddenTurn(VehicleChannel):
    kind = "forbidden_turn"
    title = "forbidden turns"
    prior = Prior(share=1, scale=0.4, floor=1.0)
    brings = "wrong_phase", "off_route", "wrong_way"
    span_s = 3.0

    rarity: ndarray  # (n_words, earlier headings): log(vehicles that a permitted turn would have had / those seen)

    def check(self, model: TrafficModel) -> None:
        require_shape(self.rarity, model.grid.n_words, model.grid.n_headings)

    @classmethod
    def learn(cls, model: TrafficModel, moments: Moments) -> Self:
        grid = model.grid
        pairs = moments.tokens.word.astype(np.int64) * grid.n_headings + _earlier_headings(moments)
        counts = np.bincount(pairs, moments.passes, grid.n_words * grid.n_headings).reshape(grid.n_words, -1)
        seen = grid.smoothed(counts, TURN_SIGMA)
        seen += NEIGHBOUR_SHARE * (np.roll(seen, 1, 1) + np.roll(seen, -1, 1))
        expected = np.minimum(USED_SHARE * usual_support(moving_support(model)), passing(model)).reshape(-1, 1)
        return cls(np.log((expected + UNSEEN) / (seen + UNSEEN)).clip(0))

    def shortfall(self, model: TrafficModel, needed: float) -> str | None:
        plain = weighted_quantile(model.grid.by_heading(self.rarity.max(1)), main_support(model), PLAIN_QUANTILE)
        return None if plain * self.span_s >= needed else too_few(model, "which turns are made")

    def surprise(self, situation: Situation) -> ndarray:
        earlier = _earlier_headings(situation.moments)
        cosine = _cosine_to(earlier, situation)
        turned = (cosine < TURNED_COSINE) * (RIGHT_ANGLE - cosine)
        return (
            situation.drives
            * situation.under_way
            * np.maximum(turned * self.rarity[situation.word, earlier], _rarity_of_route(situation))
        )

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        tokens = situation.tokens
        travelled = offender.path[~tokens.standing[offender.path]]
        pieces = np.array_split(travelled, max(len(travelled) // HEADING_TOKENS, 1))
        turns = np.array([tokens.motion.velocity[piece].sum() for piece in pieces]) * offender.heading.conjugate()
        cosines = turns.real / np.abs(turns).clip(1e-30)
        is_u_turn, now = bool(cosines.min() < U_TURN_COSINE), offender.way()
        before = offender.way_of(pieces[cosines.argmin()]) if len(travelled) else now
        goes_back = is_u_turn or before.split(" to ") == now.split(" to ")[::-1]
        act = f"{'made a U-turn' if goes_back else 'turned'}: it went {before}, and then {now}"
        if before == now:  # the turn was slight or out of sight, and it is known by where it came in
            act = f"went {now}, which is not where traffic from its side goes"
        reason = f"{act}; all but never seen in {offender.training}"
        return Verdict(self.kind, reason, [], offender.earliest_within(TURN_S), is_only_new=not is_u_turn)


def _rarity_of_route(situation: Situation) -> ndarray:
    """For each token of a vehicle that has turned: log(vehicles here, had its entry its share / those from its entry).

    Its entry is any that often led to where it was ORIGIN_S before, so a broken track or a long wait does no harm.
    """
    moments, movements, grid = situation.moments, situation.model.movements, situation.model.grid
    if not len(movements.entry_headings):
        return np.zeros(len(situation.word))
    use = movements.support[situation.word[moments.last[moments.oldest(ORIGIN_S)]]]
    most = use.max(1, keepdims=True)
    is_origin = ((use >= ORIGIN_SHARE * most) & (most >= KNOWN_ORIGIN))[moments.of_token]
    here, heading = movements.support[situation.word], 2 * np.pi * grid.heading_of(situation.word) / grid.n_headings
    cosine = np.where(is_origin, np.cos(heading[:, None] - movements.entry_headings), -1).max(1)
    has_turned = (cosine < STRAIGHT_ON) & (_cosine_to(_earlier_headings(moments, LATELY_S), situation) < STRAIGHT_ON)
    expected = USED_SHARE * np.minimum(here.sum(1), most[moments.of_token, 0])
    rarity = np.log((expected + UNSEEN) / (SEEN_WORTH * (here * is_origin).max(1) + UNSEEN)).clip(0)
    return rarity * (has_turned & is_origin.any(1)) * np.where(cosine < U_TURN_COSINE, 1, RIGHT_ANGLE)


def _cosine_to(headings: ndarray, situation: Situation) -> ndarray:
    grid = situation.model.grid
    return np.cos(2 * np.pi * (grid.heading_of(situation.word) - headings) / grid.n_headings)


def _earlier_headings(moments: Moments, before_s: float = TURN_S) -> ndarray:
    """For each token, the heading at which its vehicle was travelling up to `before_s` before."""
    tokens, everyone = moments.tokens, np.arange(len(moments.tokens), dtype=np.int32)
    oldest_first = moments.token_trails(everyone, before_s, int(before_s * TICKS_PER_S))[:, ::-1]
    travelling = take_or(tokens.travelling, oldest_first, False)
    travelling[:, -1] = True
    earliest = oldest_first[everyone, travelling.argmax(1)]
    return tokens.grid.heading_of(tokens.word[earliest]) % tokens.grid.n_headings
