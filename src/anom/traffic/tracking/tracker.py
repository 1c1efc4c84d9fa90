"""Vehicles from video, with no detector: corners on moving things, followed and grouped."""

import cv2
import numpy as np
from numpy import ndarray
from scipy.spatial import cKDTree

from anom.picture.background import Background
from anom.picture.mask import watched
from anom.picture.pairs import FramePair
from anom.picture.patches import Match, follow, search
from anom.sources.video.frames import Pyramid
from anom.traffic.tracking.corners import (
    AGE,
    ALIKE_MISMATCH,
    CONTRAST,
    LOST_MISMATCH,
    N_FIELDS,
    OFFSET,
    PATH,
    STANDING_S,
    START,
    UNSURE_MISMATCH,
    VEHICLE,
    VELOCITY,
    XY,
    are_alike,
    mismatch_of,
)
from anom.traffic.tracking.standing import StandingVehicles

# Lengths are analysis pixels, and speeds are pixels a second.
CELL = 8  # a moving cell without a corner gets one
LEAST_CHANGE = 5  # grey levels
LEAST_CORNER = 6.0  # see `Match`
CANDIDATES = np.array([[-2, -2], [2, -2], [-2, 2], [2, 2]], np.float32)  # places for a corner, from a cell's centre
MOST_CORNERS, MOST_STANDING = 1200, 800  # beyond that, the vehicles parked longest become scenery
FOLLOWING_STEPS = 6
FAR_STEP, LARGEST_STEP = 8, 56  # between which a corner that cannot be followed is searched for
SEARCH_TOLL = 0.5  # see `search`
JERK, JERK_SHARE = 1.0, 0.4  # by which a step may differ from the last: pixels, and of its own length
USUAL_STEP_S, MOST_JERK = 0.16, 3.0  # a longer step is allowed more, up to so many pixels
FADED = 0.2  # of a corner's best contrast
STANDING_SPEED, MERGING_SPEED, RUSHING_SPEED = 2, 8, 150
LEAST_COMPANY = 3  # corners
TRAVEL = 4.0  # that a corner must cover to be on a vehicle, and not on a waving tree
STRAIGHTNESS = 0.85  # of its path, that must be progress
SHORTEST_TRIAL_S, TRIAL_S = 0.25, 1.5  # for that
BRANCH_STAND_S, BRANCH_TRAVEL = 2.0, 1.5 * TRAVEL
NEAR = 11.0  # between neighbouring corners of one vehicle
LARGEST_OFFSET, LARGEST_MERGE = 4 * NEAR, 3 * NEAR  # from a corner to its vehicle's centre; between two centres
STRAY, STRAY_SHARE = 4, 0.9  # by which a corner may misplace the centre: pixels, and of its offset
JOINING_SPEED, JOINING_SHARE = 2, 0.2  # by which a new corner's velocity may differ from its neighbour's
MERGING_SHARE = 0.1  # the same for two groups
CENTRING_S = 0.015  # in each frame, the centre may drift by this much of the vehicle's travel
TIDY_EVERY_S = 0.5
GHOST_S = 1.5  # after which what stands, and is no tracked vehicle, is the road


def next_number(number: int) -> int:
    """Track numbers run from 1, and wrap round within 32 bits."""
    return number % (2**31 - 1) + 1


def _length(vectors: ndarray) -> ndarray:
    return np.hypot(*vectors.T)


def _follow(before: Pyramid, after: Pyramid, points: ndarray, guess: ndarray, top: int) -> tuple[ndarray, Match]:
    """Each point's shift, refined from the pyramid's level `top` down."""
    points, shifts = points.astype(np.float32), (guess / (2 << top)).astype(np.float32)
    for level in range(top, -1, -1):
        shifts *= 2
        match = follow(before[level], after[level], points / np.float32(1 << level), shifts, FOLLOWING_STEPS)
    return shifts, match


class VehicleTracker:
    """A corner on a vehicle is followed whether it moves or not, so a vehicle that stops stays tracked."""

    def __init__(self, size: tuple[int, int], ignored: ndarray | None) -> None:
        self._size = np.array(size)
        self._watched = watched(ignored, (size[0] // CELL, size[1] // CELL)) > 0
        self._corners = np.zeros((0, N_FIELDS))
        self._count = 0
        self._standing, self._tidied_s = StandingVehicles(), -np.inf

    def advance(self, pair: FramePair) -> tuple[ndarray, ndarray]:
        """The number and centre of each vehicle."""
        if pair.before is not None:
            if pair.movers is not None:
                self._add_corners(pair.before[0], pair.movers.change)
            self._move(pair.before, pair.after, pair.step_s)
            self._group(pair.step_s)
            self._corners = self._standing.restored(self._corners, pair.after[0], pair.background.picture, pair.time_s)
        if pair.time_s - self._tidied_s >= TIDY_EVERY_S:
            self._tidied_s = pair.time_s
            self._drop_scenery(pair.after[0], pair.background)
            self._merge()
            self._standing.remember(self._corners, pair.after[0], pair.time_s)
        numbers, centres = self._vehicles()
        if hidden := self._standing.hidden:
            is_seen = ~np.isin(numbers, list(hidden))
            return np.append(numbers[is_seen], list(hidden)), np.vstack([centres[is_seen], *hidden.values()])
        return numbers, centres

    def _cells(self, points: ndarray) -> tuple[ndarray, ndarray]:
        column, row = (points // CELL).astype(int).T
        return row, column

    def _add_corners(self, before: ndarray, change: ndarray) -> None:
        change = cv2.resize(change, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        wanted = (change >= LEAST_CHANGE) & self._watched
        wanted[self._cells(self._corners[:, XY])] = False
        centres = (np.argwhere(wanted)[: MOST_CORNERS - len(self._corners), ::-1] * CELL + (CELL - 1) / 2).astype(
            np.float32
        )
        options = (centres[:, None] + CANDIDATES).reshape(-1, 2)
        strength = follow(before, before, options, np.zeros_like(options), 0).corner.reshape(-1, len(CANDIDATES))
        best = (len(CANDIDATES) * np.arange(len(strength)) + strength.argmax(1))[strength.max(1) > LEAST_CORNER]
        born = np.zeros((len(best), N_FIELDS))
        born[:, XY] = born[:, START] = options[best]
        self._corners = np.vstack([self._corners, born])

    def _move(self, before: Pyramid, after: Pyramid, step_s: float) -> None:
        corners = self._corners
        # A corner's last velocity is the best guess. Coarse levels help new ones, but see the neighbours too.
        shifts, match = _follow(before, after, corners[:, XY], corners[:, VELOCITY] * step_s, 0)
        mismatch, contrast = mismatch_of(match), match.contrast
        unsure = np.flatnonzero((mismatch > UNSURE_MISMATCH) | (corners[:, AGE] == 0))
        second, match = _follow(before, after, corners[unsure, XY], corners[unsure, VELOCITY] * step_s, 2)
        retried = mismatch_of(match)
        better = retried < mismatch[unsure]
        shifts[unsure[better]], mismatch[unsure[better]] = second[better], retried[better]

        is_far = (corners[:, AGE] == 0) | (_length(corners[:, VELOCITY]) * step_s > FAR_STEP)
        lost = np.flatnonzero(is_far & (mismatch > ALIKE_MISMATCH))
        if len(lost):
            # What moves this far is large or blurred, so it is matched at half size.
            places, expected = (corners[lost, XY] / 2).astype(np.float32), corners[lost, VELOCITY] * step_s / 2
            found = search(before[1], after[1], places, LARGEST_STEP / 2, SEARCH_TOLL, expected)
            third = mismatch_of(follow(before[1], after[1], places, found, FOLLOWING_STEPS))
            better = (third < mismatch[lost]) & (2 * _length(found) > FAR_STEP)
            shifts[lost[better]], mismatch[lost[better]] = 2 * found[better], third[better]

        distance, allowed = _length(shifts), min(JERK * max(step_s / USUAL_STEP_S, 1), MOST_JERK)
        jerk = _length(shifts - corners[:, VELOCITY] * step_s)
        good = (mismatch < LOST_MISMATCH) & ((jerk < allowed + JERK_SHARE * distance) | (corners[:, AGE] == 0))
        # A corner that has lost most of its contrast has slid off its vehicle.
        corners[:, CONTRAST] = np.maximum(corners[:, CONTRAST], contrast)
        good &= contrast > FADED * corners[:, CONTRAST]
        corners[:, XY] += shifts
        corners[:, VELOCITY] = shifts / step_s
        corners[:, AGE] += step_s
        corners[:, PATH] += distance
        corners[:, STANDING_S] = np.where(distance < STANDING_SPEED * step_s, corners[:, STANDING_S] + step_s, 0)
        # What stops before it has got anywhere is a branch in the wind.
        good &= (corners[:, STANDING_S] < BRANCH_STAND_S) | (
            _length(corners[:, XY] - corners[:, START]) > BRANCH_TRAVEL
        )
        on_trial = (corners[:, AGE] < TRIAL_S) & (corners[:, STANDING_S] == 0)
        good &= (corners[:, VEHICLE] > 0) | on_trial
        good &= ((corners[:, XY] >= 2) & (corners[:, XY] < self._size - 3)).all(1)
        self._corners = corners[good]

    def _group(self, step_s: float) -> None:
        """Drop corners that left their vehicle. Those that have travelled join a neighbour's, or start one."""
        corners = self._corners
        placed = np.flatnonzero(corners[:, VEHICLE])
        _, own, counts = np.unique(corners[placed, VEHICLE], return_inverse=True, return_counts=True)
        centres = corners[placed, XY] + corners[placed, OFFSET]
        stray = _length(centres - _medians(centres, own, counts)[own])
        keep = np.ones(len(corners), bool)
        keep[placed] = stray < STRAY + STRAY_SHARE * _length(corners[placed, OFFSET])
        corners = self._corners = corners[keep]

        travelled = _length(corners[:, XY] - corners[:, START])
        ready = (corners[:, VEHICLE] == 0) & (travelled > np.maximum(TRAVEL, STRAIGHTNESS * corners[:, PATH]))
        is_tried = corners[:, AGE] > max(SHORTEST_TRIAL_S, 1.5 * step_s)
        ready = np.flatnonzero(ready & (is_tried | (_length(corners[:, VELOCITY]) > RUSHING_SPEED)))
        if not len(ready):
            return
        place, velocity = (corners[:, part].copy().view(complex).ravel() for part in (XY, VELOCITY))
        apart = np.abs(place[ready, None] - place)
        tolerance = JOINING_SPEED + JOINING_SHARE * np.abs(velocity[ready, None])
        apart[np.abs(velocity[ready, None] - velocity) > tolerance] = np.inf
        # What rushes by is gone before a trial could end. Corners around it that move alike vouch for it instead.
        is_sure = is_tried[ready] | (np.count_nonzero(apart < 2 * NEAR, 1) > LEAST_COMPANY)
        ready, apart = ready[is_sure], apart[is_sure]
        for row, corner in enumerate(ready):
            distances = np.where(corners[:, VEHICLE] > 0, apart[row], np.inf)
            neighbour = corners[distances.argmin()]
            offset = neighbour[XY] + neighbour[OFFSET] - corners[corner, XY]
            if distances.min() < NEAR and np.hypot(*offset) < LARGEST_OFFSET:
                corners[corner, VEHICLE], corners[corner, OFFSET] = neighbour[VEHICLE], offset
            else:
                self._count = next_number(self._count)
                corners[corner, VEHICLE] = self._count

    def _merge(self) -> None:
        """Groups whose corners mingle and move alike are one vehicle, which keeps the oldest number."""
        corners = self._corners
        moving = np.flatnonzero((corners[:, VEHICLE] > 0) & (_length(corners[:, VELOCITY]) > MERGING_SPEED))
        first, second = moving[cKDTree(corners[moving, XY]).query_pairs(NEAR / 2, output_type="ndarray").T]
        velocity = corners[first, VELOCITY]
        alike = _length(velocity - corners[second, VELOCITY]) < MERGING_SHARE * _length(velocity)
        alike &= corners[first, VEHICLE] != corners[second, VEHICLE]
        for pair in zip(first[alike], second[alike], strict=True):
            older, younger = sorted(corners[list(pair)], key=lambda corner: corner[VEHICLE])
            centre = older[XY] + older[OFFSET]
            if older[VEHICLE] != younger[VEHICLE] and np.hypot(*centre - younger[XY] - younger[OFFSET]) < LARGEST_MERGE:
                members = corners[:, VEHICLE] == younger[VEHICLE]
                corners[members, VEHICLE], corners[members, OFFSET] = older[VEHICLE], centre - corners[members, XY]

    def _drop_scenery(self, grey: ndarray, background: Background) -> None:
        """Drop standing corners that lie on the empty road, having slid off. Keep the rest out of the background."""
        standing = np.flatnonzero(self._corners[:, STANDING_S] > 0)
        standing = standing[np.argsort(self._corners[standing, STANDING_S], kind="stable")]
        is_scenery = are_alike(grey, background.picture, self._corners[standing, XY])
        is_scenery[MOST_STANDING:] = True
        self._standing.forget(self._corners[standing[MOST_STANDING:], VEHICLE])
        self._corners = np.delete(self._corners, standing[is_scenery], 0)
        background.patience_s = GHOST_S
        covered = np.zeros(self._watched.shape, np.uint8)
        covered[self._cells(np.vstack([self._corners[self._corners[:, VEHICLE] > 0, XY], self._standing.places]))] = 1
        background.held = cv2.resize(
            cv2.dilate(covered, None), background.held.shape[::-1], interpolation=cv2.INTER_NEAREST
        )

    def _vehicles(self) -> tuple[ndarray, ndarray]:
        corners = self._corners
        placed = np.flatnonzero(corners[:, VEHICLE])
        numbers, own, counts = np.unique(corners[placed, VEHICLE], return_inverse=True, return_counts=True)
        centres = _medians(corners[placed, XY] + corners[placed, OFFSET], own, counts)
        # The centre drifts to the middle of the corners, no faster than a fraction of the vehicle's own motion.
        pull = _medians(corners[placed, XY], own, counts) - centres
        limit = CENTRING_S * _medians(_length(corners[placed, VELOCITY])[:, None], own, counts)
        corners[placed, OFFSET] += (pull * np.minimum(1, limit / (_length(pull)[:, None] + 1e-9)))[own]
        return numbers.astype(int), centres


def _medians(values: ndarray, groups: ndarray, counts: ndarray) -> ndarray:
    """The median of each column within each group."""
    spacing = 1e5  # more than any value, so that one sort orders by group and then by value
    ordered = np.sort(values + spacing * groups[:, None], 0)
    starts = np.cumsum(counts) - counts
    middles = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    return middles - spacing * np.arange(len(counts))[:, None]
