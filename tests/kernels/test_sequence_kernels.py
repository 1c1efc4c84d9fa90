import itertools

import numpy as np
import pytest

from anomcore.chains import trailing_sums, trails
from anomcore.markov import forward
from anomcore.spots import lasting_spots


def test_the_forward_pass_matches_a_sum_over_paths():
    random = np.random.default_rng(0)
    start, moves, likelihoods = random.dirichlet([1] * 3), random.dirichlet([1] * 3, 3), random.random((4, 3))
    ends = np.zeros(3)
    for path in itertools.product(range(3), repeat=5):
        ends[path[-1]] += start[path[0]] * moves[path[:-1], path[1:]].prod() * likelihoods[range(4), path[1:]].prod()
    np.testing.assert_allclose(forward(start, moves, likelihoods)[-1], ends / ends.sum())
    assert forward(start, moves, likelihoods[:0]).shape == (0, 3)


def test_chains_are_followed_across_a_link_and_no_further_than_the_span():
    previous, times, items = np.int32([-1, 0, -1, 1, 3]), np.array([0.0, 1, 1, 2, 3]), np.int32([4, 2])
    assert trails(previous, times, items, 2.5, 4).tolist() == [[4, 3, 1, -1], [2, -1, -1, -1]]
    assert trailing_sums(previous, times, items, 10.0 ** np.arange(5), 2.5).tolist() == [11010, 100]
    with pytest.raises(ValueError, match="earlier"):
        trails(np.int32([1, 0]), np.zeros(2), np.int32([0]), 1, 3)


def test_spots_stand_apart_and_only_one_that_lasts_keeps_its_value():
    places = np.array([[0, 0], [50, 0], [4, 0], [5, 0], [90, 0], [8, 0.0]])
    values, offsets, recent = np.array([3, 9, 6, 5, 9, 6.0]), np.array([0, 2, 5, 6, 6]), np.full((2, 2, 3), np.inf)
    found, means = lasting_spots(offsets, places, values, recent, 10, 3, 2, 1)
    assert found.tolist() == [[1, 0], [4, 2], [5, -1], [-1, -1]]
    assert means[found >= 0].tolist() == [5, 2, 5, 4.5, 6]
