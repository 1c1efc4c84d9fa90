"""How surprising each vehicle is in each second, given its place, its own past and the phase."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Channel
from anom.arrays import normalised
from anom.traffic import expectations as expect
from anom.traffic.blame import Context, explain_step
from anom.traffic.model import TrafficModel
from anom.traffic.phases import MEMORY_S, OWN_S
from anom.traffic.scoring import Suspects
from anom.traffic.steps import Steps
from anom.traffic.tokens import Tokens

CHANNELS = (
    Channel("wrong_phase", share=6, scale=0.4, floor=1.0),
    Channel("wrong_way", share=1.5, scale=0.45, floor=1.0),
    Channel("stalled", share=1, scale=3.5, floor=5.0),
    Channel("forbidden_turn", share=1, scale=0.4, floor=1.0),
    Channel("off_route", share=0.5, scale=0.5, floor=1.0),
)
MOVING_SPAN_S, WRONG_WAY_SPAN_S, STANDING_SPAN_S = 2.0, 3.0, 15.0  # over which evidence adds up
# Lights matter where flows cross. Elsewhere, a word's rarity in a phase is mostly the chance of arrivals.
NO_CONFLICT, CONFLICT_SHARE, CONFLICT_SIGMA = 0.1, 0.2, 1.5
PAST_S = MEMORY_S + STANDING_SPAN_S + 10
WARM_UP_S = 15.0
RARE = 0.3  # vehicles: what a word that was never seen counts for


@dataclass(frozen=True)
class _Maps:
    """Surprise by word, in nats."""

    wrong_way: ndarray
    off_route: ndarray
    passing: ndarray  # vehicles through the word's cell
    turning: ndarray  # how many of them a permitted turn could be expected to bring
    conflict: ndarray  # up to 1 where other flows cross this one


def _maps(model: TrafficModel, support: ndarray) -> _Maps:
    grid = model.grid
    support = support.reshape(grid.word_shape).astype(float)
    moving = support[..., : grid.n_headings]
    usual = (moving**2).sum((1, 2, 3), keepdims=True) / moving.sum((1, 2, 3), keepdims=True).clip(1e-9)
    against = np.roll(moving, grid.n_headings // 2, 3)
    pad = partial(np.pad, pad_width=((0, 0), (0, 0), (0, 0), (0, int(grid.knows_standing))))
    beside = np.maximum(np.roll(moving, 1, 3), np.roll(moving, -1, 3))  # a turn cut a little short
    wrong_way = pad(np.log((against + RARE) / (moving + beside + RARE)))
    off_route = pad(np.log((0.2 * usual + RARE) / (moving + RARE)))
    passing = np.broadcast_to(moving.max(3, keepdims=True), support.shape)
    wide = grid.smoothed(support.ravel(), CONFLICT_SIGMA, 0.1).reshape(support.shape)[..., : grid.n_headings]
    crossing = sum(np.roll(wide, turn * (grid.n_headings // 4), 3) for turn in (1, -1))
    conflict = pad(NO_CONFLICT + (1 - NO_CONFLICT) * np.minimum(crossing / (CONFLICT_SHARE * wide + RARE), 1))
    maps = wrong_way, off_route, passing, np.minimum(0.2 * usual, passing), conflict
    return _Maps(*(np.broadcast_to(values, support.shape).ravel() for values in maps))


class Surprise:
    def __init__(self, model: TrafficModel) -> None:
        if model.expectations is None:
            raise ValueError("the model was not learnt to judge tracks")
        self.model, self.expected = model, model.expectations
        self._maps = _maps(model, self.expected.support)

    def assess(self, links: bool, tokens: Tokens, first_second: int, begun_s: float, names: dict[int, str]) -> Suspects:
        steps = Steps.of(tokens, tokens.chained(tokens.links(predict=True, enabled=links)))
        category = expect.fold_steps(steps, self.model.categories, self.expected.support)

        word, maps = tokens.word, self._maps
        # Someone walking on the road is not driving the wrong way: evidence grows with the speed usual there.
        local_pace = tokens.pace / self.expected.paces[word // self.model.grid.word_shape[3]]
        travel = np.clip(1.5 * local_pace - 0.15, 0, 1) * ~tokens.standing
        under_way = np.clip(4 * tokens.pace - 0.4, 0, 1) * ~tokens.standing
        crossing = under_way * maps.conflict[word]
        lift = self._lift(steps, category, crossing[steps.last], first_second - int(STANDING_SPAN_S) - 1)
        standing_share = (self.expected.support[word] * (lift + 0.1) + 0.1) / (0.05 * maps.passing[word] + 0.05)
        stalling = tokens.standing * -np.log(standing_share)
        # At first the phase is a guess: its past is unseen, and video shows no queue until it moves.
        informed = np.clip((steps.second - begun_s) / WARM_UP_S, 0.3, 1)
        values = np.column_stack(
            [
                steps.trailing(crossing * -np.log(lift).clip(None, 0.3), MOVING_SPAN_S) * informed,
                steps.trailing(travel * maps.wrong_way[word].clip(-1), WRONG_WAY_SPAN_S),
                steps.trailing(stalling.clip(-0.5), STANDING_SPAN_S) * tokens.standing[steps.last],
                steps.trailing(under_way * self._turning(steps), MOVING_SPAN_S),
                steps.trailing(travel * maps.off_route[word].clip(-0.5), MOVING_SPAN_S),
            ]
        )
        due = np.flatnonzero(steps.second >= first_second)
        due = due[np.argsort(steps.second[due], kind="stable")]
        place = tokens.motion.position[steps.last[due]]
        places = np.broadcast_to(np.stack([place.real, place.imag], -1)[:, None], (len(due), len(CHANNELS), 2))
        context = Context(self.model, steps, category, names, values[:, 2])
        return Suspects(
            steps.second[due],
            values[due],
            places,
            lambda suspect, channel: explain_step(context, int(due[suspect]), CHANNELS[channel].kind),
        )

    def _lift(self, steps: Steps, category: ndarray, crossing: ndarray, first_second: int) -> ndarray:
        """How much likelier each token's word is in the phase that the other vehicles show. 1 before `first_second`."""
        lift = np.ones(len(steps.tokens))
        asked = np.flatnonzero(steps.second >= first_second)
        if not len(asked):
            return lift
        sign = self.expected.signs.of(steps, category)
        seconds, slot = np.unique(steps.second, return_inverse=True)
        slot = (MEMORY_S + np.cumsum(np.minimum(np.diff(seconds, prepend=seconds[0]), MEMORY_S + 1)))[slot]
        n_signs = len(self.expected.signs)
        counts = np.bincount((slot * n_signs + sign)[sign >= 0], minlength=(slot.max() + 1) * n_signs).reshape(
            -1, n_signs
        )
        alone = np.append(np.where((sign >= 0) & (counts[slot, sign] == 1), sign, -1), -1)
        trail = steps.step_trails(OWN_S)[asked]
        lag = np.where(trail >= 0, np.minimum(slot[asked, None] - slot[trail], OWN_S), OWN_S)
        own_signs = np.full((len(asked), OWN_S + 1), -1)
        own_signs[np.arange(len(asked))[:, None], lag] = alone[trail]

        wanted = np.flatnonzero(steps.second[steps.step] >= first_second)
        row, word, present = np.searchsorted(asked, steps.step[wanted]), steps.tokens.word[wanted], (counts > 0) * 1.0
        lift[wanted] = 0
        for cycle, lifts in zip(self.expected.cycles, self.expected.lifts, strict=True):
            belief = cycle.given_others(present, slot[asked], own_signs)
            belief = normalised(belief * _witnessed(steps, slot, crossing, lifts)[asked])
            lift[wanted] += np.einsum("ts,ts->t", belief[row], lifts[word]) / len(self.expected.cycles)
        return lift

    def _turning(self, steps: Steps) -> ndarray:
        """Surprise at each token's word given its vehicle's earlier heading, if it has turned since."""
        grid, word, earlier = self.model.grid, steps.tokens.word, expect.earlier_headings(steps)
        cosine = np.cos(2 * np.pi * (word % grid.word_shape[3] - earlier) / grid.n_headings)
        turned = (cosine < 0.1) * (1 - cosine) / 1.5
        return turned * np.log((self._maps.turning[word] + RARE) / (self.expected.turns[word, earlier] + RARE)).clip(0)


def _witnessed(steps: Steps, slot: ndarray, crossing: ndarray, lifts: ndarray) -> ndarray:
    """The likelihood of each state given the other vehicles that are crossing the junction at this very moment.

    They are the best witnesses there are, so they count in full where the past is tempered.
    """
    evidence = np.zeros((len(steps) + 1, lifts.shape[1]))
    inside = np.flatnonzero(crossing > 0.2)
    evidence[inside] = crossing[inside, None] * np.log(lifts[steps.tokens.word[steps.last[inside]]])
    totals = np.zeros((slot.max() + 1, lifts.shape[1]))
    np.add.at(totals, slot[inside], evidence[inside])
    others, own = totals[slot] + totals[slot - 1], np.arange(len(steps))
    for _ in range(3):
        own = np.where((own >= 0) & (slot[own] >= slot - 1), own, -1)
        others -= evidence[own]
        own = np.append(steps.before, np.int32(-1))[own]
    return np.exp(np.maximum(others - others.max(1, keepdims=True), -12))
