"""Following ids, against tracks whose faults are planted."""

import numpy as np
import pytest

from anomcore.leaps import SCENE_SIZE, TRAIL_SIZE, follow_ids


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
@pytest.mark.parametrize("n_calls", [1, 7, 300])
def test_planted_faults_are_found_at_any_scale_however_the_rows_are_cut(scale, n_calls):
    time_s = np.repeat(np.arange(100) / 10, 3)
    ids = np.tile(np.int32([0, 1, 2]), 100)
    x, y, expected = 10 * time_s, 5.0 * ids, ids + 1
    stray, switched = (ids == 0) & (time_s >= 3) & (time_s < 3.4), (ids == 1) & (time_s >= 6)
    x[stray], y[switched] = -500, 90
    expected[stray], expected[switched], expected[switched.argmax()] = 0, 4, 0
    state = np.zeros((3, TRAIL_SIZE)), np.zeros(SCENE_SIZE)
    columns = time_s, scale * x, scale * y, ids, np.zeros(300, np.uint8)
    pieces = zip(*(np.array_split(column, n_calls) for column in columns), strict=True)
    np.testing.assert_array_equal(np.concatenate([follow_ids(*piece, 120, *state) for piece in pieces]), expected)
