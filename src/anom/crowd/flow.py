"""Optical flow where a body moves: followed over a short step, and searched for over a long one."""

import cv2
import numpy as np
from numpy import ndarray

from anom.common.arrays import ramp
from anom.picture.background import CELL, Background
from anom.picture.pairs import LONG_STEP_S, FramePair
from anom.picture.patches import search
from anom.sources.video.frames import Pyramid
from anomcore.flow import grid_flow

FLOW_STEPS = (2, 3, 4)  # of Lucas-Kanade at each level of the pyramid, finest first
MISMATCH_PENALTY = 2.0  # see `grid_flow`; less over a long step, in which a body changes its shape
TOP_SPEED, LARGEST_SEARCH = 90.0, 64.0  # pixels a second, and pixels
CALM_TOLL, RUSH_TOLL = 1.0, 0.25  # see `search`
ROUND_TRIP = 1.5  # pixels at half size, by which a search there and back may miss
RUSH_SHARES = 0.42, 0.55  # of the pieces that are not found, between which a calm scene becomes a rush
AS_ONE, LEAST_COMPANY = 3.0, 2  # pixels at half size within which neighbours agree, and how many must
ASSUMED_FOUND = 10  # pieces, so that one person who leaves the view is no rush


def _halved(image: ndarray) -> ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def flow_in(pair: FramePair, watched: ndarray | None, is_split: bool) -> ndarray:
    """(rows, columns, 3): each cell's shift in pixels, and its weight. `watched` is 255 or 0, by cell.

    Only a step that `is_split`, being longer than the analysis rate asks for, is searched.
    """
    assert pair.before is not None and pair.movers is not None
    is_long = is_split and pair.step_s > LONG_STEP_S
    active = pair.movers.leaving if is_long else cv2.compare(pair.movers.change, 0, cv2.CMP_GT)
    active = active if watched is None else active & watched
    if is_long:
        return far_flow(pair.before, pair.after, pair.background, active, pair.step_s)
    return near_flow(pair.before, pair.after, active, strict=pair.movers.clutter is not None)


def near_flow(before: Pyramid, after: Pyramid, active: ndarray, strict: bool = False) -> ndarray:
    """Coarse levels guide fine ones."""
    masks = [active, _halved(active)]
    masks.append(_halved(masks[1]))
    flow = np.zeros((*masks[2].shape, 3), np.float32)
    for level in (2, 1, 0):
        pictures = before[level], after[level]
        flow = grid_flow(*pictures, masks[level], flow, CELL, FLOW_STEPS[level], MISMATCH_PENALTY, strict)
    return flow


def far_flow(before: Pyramid, after: Pyramid, background: Background, active: ndarray, step_s: float) -> ndarray:
    """Each piece of a body, 2 x 2 cells, is searched for by how it differs from the background.

    Searching back from a look-alike leads elsewhere, and the piece is left out. But if that befalls most pieces,
    people are changing places too fast to be told apart, and their best likeness stands, however far away it is.
    """
    pieces = np.argwhere(_halved(active))
    points, reach = (pieces[:, ::-1] + 0.5) * CELL - 0.5, min(TOP_SPEED * step_s, LARGEST_SEARCH) / 2
    first, second = (background.subtracted(pyramid, level=1) for pyramid in (before, after))
    shifts = search(first, second, points, reach, CALM_TOLL)
    is_lost = np.hypot(*(shifts + search(second, first, points + shifts, reach, CALM_TOLL)).T) > ROUND_TRIP
    rush = ramp(is_lost.sum() / (len(pieces) + ASSUMED_FOUND), *RUSH_SHARES)
    if rush:
        shifts[is_lost] = search(first, second, points[is_lost], reach, RUSH_TOLL)
    is_lost |= _is_alone(pieces, shifts)
    coarse = np.zeros((active.shape[0] // 2, active.shape[1] // 2, 3), np.float32)
    coarse[*pieces.T] = np.column_stack([shifts, np.where(is_lost, rush, 1)])
    penalty = MISMATCH_PENALTY * LONG_STEP_S / step_s
    flow = grid_flow(before[0], after[0], active, coarse, CELL, FLOW_STEPS[0], penalty, False)
    flow[..., 2] *= coarse[..., 2].repeat(2, 0).repeat(2, 1)
    return flow


def _is_alone(pieces: ndarray, shifts: ndarray) -> ndarray:
    """Whether too few pieces beside each go with it. A body moves as one, and a leg may match another's."""
    from scipy.spatial import cKDTree  # slow to load, and needed only at low frame rates

    pairs = cKDTree(np.column_stack([pieces, shifts / AS_ONE])).query_pairs(1, np.inf, output_type="ndarray")
    return np.bincount(pairs.ravel(), minlength=len(pieces)) < LEAST_COMPANY


def part_of(flow: ndarray, part: int, n_parts: int) -> ndarray:
    """The flow during one of the equal parts of a step, at the places that its cells have reached by then."""
    if n_parts == 1:
        return flow
    cells = np.argwhere(flow[..., 2])
    own = flow[*cells.T]
    reached = (
        np.round(cells + own[:, 1::-1] * (part / n_parts / CELL)).astype(int).clip(0, np.subtract(flow.shape[:2], 1))
    )
    moved = np.zeros_like(flow)
    moved[*reached.T] = own / (n_parts, n_parts, 1)
    return moved
