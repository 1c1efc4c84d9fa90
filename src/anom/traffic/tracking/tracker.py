"""Road users from video, with no detector: each is a layer, a small picture with a mask that moves as a whole."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy import ndarray

from anom.picture.mask import watched
from anom.picture.pairs import FramePair
from anom.sources.tables.detections import PEDESTRIAN, VEHICLE
from anom.traffic.tracking.road import Road
from anom.traffic.tracking.sizing import Sizing
from anomcore.layers import LAYER, follow_layers
from anomcore.parts import join_layers
from anomcore.review import Sort, review_layers
from anomcore.seeds import seed_layers

MOST_LAYERS = 254
REVIEW_S, LONGEST_REVIEW_S = 0.15, 1.0  # between two reviews, and what a longer break counts for
TENDING_S, YOUNG_S = 0.95, 60.0  # between two looks at the road, and twice as long once the background is so old
LEAST_BULK, LEAST_UNSIZED_BULK = 0.12, 0.015  # of the usual box's area, or of the guess at it, that a layer must have
# A layer's box is that of its mask, which rounds off a vehicle's corners and takes in the blur around it.
CORNERS, BLUR, LEAST_SIDE = 1.1, 3.0, 2.0
CALMEST = 2  # layers that may sway in a place before no more are started there
CALMING_S = 30.0  # after which one more may


class RoadUsers(NamedTuple):
    """Boxes are in analysis pixels."""

    number: ndarray
    user: ndarray
    x: ndarray
    y: ndarray
    width: ndarray
    height: ndarray


class VehicleTracker:
    """For one unbroken segment, from its `first` pair on."""

    def __init__(self, first: FramePair, ignored: ndarray | None) -> None:
        self._sizing = Sizing(first.after[0].shape[::-1], first.sizes)
        self._watched = watched(ignored, first.background.held.shape[::-1])
        self._road = Road(first.background)
        self._calm = np.full_like(self._watched, CALMEST)
        self._room, self._spare = np.empty(MOST_LAYERS, LAYER), np.empty(MOST_LAYERS, LAYER)
        self._layers = self._room[:0]  # the nearest first, and then those on trial
        self._count, self._reviewed_s, self._laid_s = 0, -math.inf, -math.inf

    def advance(self, pair: FramePair) -> RoadUsers:
        if pair.before is not None:
            owners = follow_layers(self._layers, pair.after, pair.background.pyramid, pair.step_s)
            if pair.time_s - self._reviewed_s >= REVIEW_S:
                self._review(pair, owners)
                self._seed(pair, owners)
            if pair.time_s - self._laid_s >= (TENDING_S if pair.background.age_s < YOUNG_S else 2 * TENDING_S):
                self._laid_s = pair.time_s
                self._road = self._road if self._road.background is pair.background else Road(pair.background)
                self._road.tend(pair.after[0])
            if pair.time_s // CALMING_S > (pair.time_s - pair.step_s) // CALMING_S:
                self._calm += self._calm < CALMEST
        layers = self._layers
        sure = np.flatnonzero(layers["sort"])
        user = np.where(layers["sort"][sure] == Sort.WALKER, PEDESTRIAN, VEHICLE)
        x, y, width, height = (layers[f"shown_{name}"][sure] for name in RoadUsers._fields[2:])
        width, height = (np.maximum(CORNERS * side - BLUR, LEAST_SIDE) for side in (width, height))
        return RoadUsers(layers["number"][sure], user, x, y, width, height)

    @property
    def _least_bulk(self) -> float:
        return LEAST_BULK if self._sizing.is_known else LEAST_UNSIZED_BULK

    def _review(self, pair: FramePair, owners: ndarray) -> None:
        layers, sizing, step_s = self._layers, self._sizing, min(pair.time_s - self._reviewed_s, LONGEST_REVIEW_S)
        self._reviewed_s = pair.time_s
        alive, pair.background.held, self._count = review_layers(
            *(layers, self._calm, self._watched, sizing.usual, sizing.is_known, self._least_bulk),
            *(step_s, self._count, CALMEST),
        )
        sizing.learn(layers, step_s)
        join_layers(layers, alive, pair.after, pair.background.pyramid, owners)
        order = np.lexsort((-2 * layers["y"] - layers["height"], layers["number"] == 0))
        order = order[alive[order] > 0]
        self._room, self._spare = self._spare, self._room
        self._layers = layers.take(order, out=self._room[: len(order)], mode="clip")

    def _seed(self, pair: FramePair, owners: ndarray) -> None:
        if pair.before is None or pair.movers is None or not cv2.countNonZero(pair.movers.change):
            return
        sought = cv2.min(cv2.dilate(pair.movers.change, None), cv2.min(self._watched, self._calm))
        n_new = seed_layers(
            *(self._room[len(self._layers) :], pair.before[0], pair.after, pair.background.pyramid),
            *(owners, sought, self._sizing.usual, self._least_bulk),
        )
        self._layers = self._room[: len(self._layers) + n_new]
