"""Track points as tokens: each has a velocity, a word, and a way back through its vehicle's past."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy import ndarray

from anom.common.arrays import run_ends, run_starts
from anom.traffic.tracking.points import tick_of
from anom.traffic.words.grid import Grid
from anom.traffic.words.links import Ends, Links, find_far_links, find_links

LONGEST_SILENCE_S = 2.1  # within a fragment
BASELINE_S, SHORTEST_BASELINE_S = 0.55, 0.35  # over which velocity is measured
BASELINE_SHARE = 1 / 6  # of the time in view, which is enough where traffic rushes by
BASELINE_POINTS = 4  # at most
SILENCE_S = SHORTEST_BASELINE_S + 0.1  # after which a token may turn out to be its fragment's last
# A pace is a speed over what is usual for that kind of road user.
STANDING_PACE, CRAWLING_PACE = 0.12, 0.25
LASTING_POINTS, SHORTEST_LASTING_S = 7, 1.0
JITTERING_PACE, MOST_JITTER = 0.06, 0.4  # a vehicle that keeps under the first for that long stands, up to the second


@dataclass(frozen=True)
class Motion:
    """The points that have enough past to give a velocity, by fragment and then time. Vectors are complex."""

    time_s: ndarray
    track: ndarray
    fragment: ndarray  # an unbroken stretch of one track
    user: ndarray
    position: ndarray  # at `time_s`
    place: ndarray  # in the middle of the stretch that gave the velocity
    velocity: ndarray
    since_s: ndarray  # the start of that stretch
    row: ndarray  # among the points

    @classmethod
    def of(cls, points: ndarray, shortest_baseline_s: float = SHORTEST_BASELINE_S) -> "Motion":
        # Fragments are ordered by when and where they start, so that nothing depends on ids or the order of rows.
        order = np.lexsort((points["time_s"], points["track"]))
        time_s, track = points["time_s"][order], points["track"][order]
        first = run_starts(track, points["user"][order])
        first[1:] |= np.diff(time_s) > LONGEST_SILENCE_S
        heads = order[first]
        rank = np.argsort(np.lexsort((points["y"][heads], points["x"][heads], tick_of(points["time_s"][heads]))))
        fragment = rank[np.cumsum(first) - 1]
        by_fragment = np.argsort(fragment, kind="stable")
        points, fragment = points.take(order[by_fragment]), fragment[by_fragment]

        time_s, position = points["time_s"].copy(), points["x"] + 1j * points["y"]
        head, base = np.searchsorted(fragment, fragment), np.arange(len(points))
        for _ in range(BASELINE_POINTS):
            base -= (base > head) & (time_s - time_s[base] < BASELINE_S)
        usable = np.flatnonzero(time_s - time_s[base] >= shortest_baseline_s)
        base, now_s, now = base[usable], time_s[usable], position[usable]
        velocity = (now - position[base]) / (now_s - time_s[base])
        track, user = points["track"][usable], points["user"][usable]
        return cls(
            now_s,
            track,
            fragment[usable],
            user,
            now,
            (now + position[base]) / 2,
            velocity,
            time_s[base],
            order[by_fragment[usable]],
        )

    def lasting_speed(self) -> ndarray:
        """Over LASTING_POINTS, or infinite where the fragment is too young to tell."""
        earlier = np.maximum(np.arange(len(self.time_s)) - LASTING_POINTS, 0)
        taken_s = self.time_s - self.time_s[earlier]
        is_known = (self.fragment[earlier] == self.fragment) & (taken_s >= SHORTEST_LASTING_S)
        return np.where(
            is_known, np.abs(self.place - self.place[earlier]) / np.maximum(taken_s, SHORTEST_LASTING_S), np.inf
        )


@dataclass(frozen=True)
class Tokens:
    """One for each point of `motion`."""

    motion: Motion
    grid: Grid
    word: ndarray
    pace: ndarray
    standing: ndarray

    @classmethod
    def of(cls, points: ndarray, grid: Grid) -> "Tokens":
        """Road users of a kind that training never saw are left out: there is nothing to judge them against."""
        known = points[grid.layers[points["user"]] >= 0] if grid.layers.min() < 0 else points
        motion = Motion.of(known, min(SHORTEST_BASELINE_S, BASELINE_SHARE * grid.crossing_s))
        pace = np.abs(motion.velocity) / grid.speeds[motion.user]
        # Far away, a box's jitter is a fair speed. Over a longer time it cancels out.
        lasting_pace = motion.lasting_speed() / grid.speeds[motion.user]
        pace = np.where((lasting_pace < JITTERING_PACE) & (pace < MOST_JITTER), np.minimum(pace, lasting_pace), pace)
        standing = pace < STANDING_PACE
        return cls(motion, grid, grid.words(motion.place, motion.velocity, motion.user, standing), pace, standing)

    def __len__(self) -> int:
        return len(self.word)

    @cached_property
    def first(self) -> ndarray:
        """Whether each token starts a fragment."""
        return run_starts(self.motion.fragment)

    @cached_property
    def travelling(self) -> ndarray:
        """Whether each token is fast enough for its heading to be its vehicle's."""
        return self.pace > CRAWLING_PACE

    @property
    def wordy(self) -> ndarray:
        """Whether each token has a word. Directions alone cannot say "standing", and a crawler's is mostly noise."""
        return self.travelling | self.grid.knows_standing

    def links(self, predict: bool, enabled: bool) -> Links:
        """Links from a fragment's last token to another's first, as token indices.

        With `predict`, a fragment keeps only its best link back, or a queue would be one vehicle.
        """
        links = self._links(partial(find_links, predict=predict), self._may_be_last, self.first & bool(enabled))
        return links.best_back() if predict else links

    def far_links(self, near: Links) -> Links:
        """Every way in which a travelling fragment without a `near` link back might continue one that was hidden."""
        is_new, went_on_s = self.first & self.travelling, np.full(len(self), np.inf)
        is_new[near.later] = False
        np.minimum.at(went_on_s, near.earlier, self.motion.time_s[near.later])
        links = self._links(find_far_links, self._may_be_last & self.travelling, is_new)
        return links.take(went_on_s[links.earlier] > self.motion.time_s[links.later])

    @cached_property
    def _next_s(self) -> ndarray:
        """The time of the next token of each one's fragment."""
        return np.where(run_ends(self.motion.fragment), np.inf, np.roll(self.motion.time_s, -1))

    @property
    def _may_be_last(self) -> ndarray:
        """Any token before a silence may turn out to be its fragment's last. Judging by that keeps scoring causal."""
        return self._next_s - self.motion.time_s > SILENCE_S

    def _links(self, find: Callable[[Ends, Ends], Links], is_end: ndarray, is_start: ndarray) -> Links:
        motion, cell, ends, starts = self.motion, self.grid.cell, np.flatnonzero(is_end), np.flatnonzero(is_start)
        born_at = 2 * motion.place[starts] - motion.position[starts]
        before, after = (motion.velocity[own] * ~self.standing[own] / cell for own in (ends, starts))
        links = find(
            Ends(motion.time_s[ends], motion.position[ends] / cell, before),
            Ends(motion.since_s[starts], born_at / cell, after),
        )
        earlier, later = ends[links.earlier], starts[links.later]
        ended = (self._next_s[earlier] > motion.time_s[later]) & (motion.user[earlier] == motion.user[later])
        return links._replace(earlier=earlier, later=later).take(ended)

    def chained(self, links: Links) -> ndarray:
        """For each token, its vehicle's token before, or -1."""
        previous = np.where(self.first, -1, np.arange(len(self)) - 1).astype(np.int32)
        previous[links.later] = links.earlier
        return previous
