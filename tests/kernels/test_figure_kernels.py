import cv2
import numpy as np
import pytest

from anom.crowd.stays.things import Thing
from anom.synthetic.common import textured
from anomcore.figures import measure_figures
from anomcore.things import measure_things

FLOOR = textured(np.full((60, 80, 3), 150, np.uint8), 1, 12)[..., 0].copy()


def test_a_box_gets_the_whole_figure_that_fills_it_most():
    labels = np.zeros(FLOOR.shape, np.uint16)
    labels[10:22, 20:30] = labels[22:28, 20:22] = labels[22:28, 27:30] = 1  # a trunk on two legs
    labels[10:14, 31:33] = 2
    stripes, clear = np.uint8(np.indices(FLOOR.shape)[0] // 2 % 2 * 40), np.uint8(np.indices(FLOOR.shape)[0] < 22)
    boxes = np.int32([[26, 8, 34, 16], [31, 0, 90, 12], [0, 40, 9, 99]])
    person, speck, nothing = measure_figures(labels, 3, boxes, stripes, clear).tolist()
    assert person == pytest.approx((20, 10, 30, 28, 150, 150 / 24, 2.5, 0.2, 21, 0.8))
    assert speck[:5] == [31, 10, 33, 14, 8]
    assert not any(nothing)


def thing_in(frame, background, earlier=None):
    labels = np.uint16(cv2.absdiff(frame, background) > 16)
    return Thing(*measure_things(labels, 2, frame, frame if earlier is None else earlier, background, 12)[1].tolist())


def with_slab(degrees, grey=40):
    corners = np.int32(cv2.boxPoints(((40, 30), (9, 35), degrees)).round())
    return cv2.fillConvexPoly(FLOOR.copy(), corners, grey)


@pytest.mark.parametrize("degrees", [0, 30, -60, 90])
def test_a_things_pose_is_that_of_its_moments(degrees):
    thing = thing_in(with_slab(degrees), FLOOR)
    assert (thing.length, thing.thickness, np.degrees(thing.tilt)) == pytest.approx((36, 10, abs(degrees)), abs=2)
    assert (thing.grey, thing.grey_behind, thing.contrast) == pytest.approx((40, 150, 110), abs=3)


def test_a_body_at_rest_is_told_from_its_ghost_a_patch_of_light_and_a_passer_by():
    slab = with_slab(0)
    lit = np.where(slab != FLOOR, cv2.add(FLOOR, 50), FLOOR)
    things = thing_in(slab, FLOOR), thing_in(FLOOR, slab), thing_in(lit, FLOOR), thing_in(slab, FLOOR, earlier=FLOOR)
    assert [own.is_at_rest for own in things] == [True, False, False, False]
    assert [own.is_ghost for own in things] == [False, True, False, False]
