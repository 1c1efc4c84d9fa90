"""Whatever it is given, a kernel returns or raises ValueError.

A stray index shows as an IndexError in the build with bounds checks, and a stray pointer under AddressSanitizer.
"""

import pkgutil
from functools import partial
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anomcore
from anom.picture.bodies import LIMITS
from anomcore import (
    advection,
    areas,
    bodies,
    chains,
    contents,
    figures,
    flow,
    following,
    gibbs,
    layers,
    leaps,
    likelihood,
    markov,
    maxima,
    parts,
    pose,
    review,
    seeds,
    spots,
    things,
)
from anomcore.background import learn_background
from anomcore.resampling import resample
from anomcore.scaling import Scaler
from anomcore.search import search_patches
from anomcore.splatting import Splatter

ODD_FLOATS = [np.nan, np.inf, -np.inf, 1e30, -1e30, -1.0, 0.0, 1e-40, 31.999]
ODD_INTEGERS = [-1, 0, 1, 2, 5, 9, 31, 2**31 - 1, -(2**31)]


def filled(dtype, *shape):
    return (np.random.default_rng(0).random(shape) * (250 if dtype == "u1" else 9) + 0.1).astype(dtype)


def layers_of(numbers, sheet):
    """Layers whose numbers are the rows of an array, so that they can be spoilt."""
    made = np.zeros(len(numbers), layers.LAYER)
    for name, column in zip(layers.LAYER.names[:-3], numbers.T, strict=False):
        made[name] = column
    for name, value in zip(layers.LAYER["sheet"].names[:5], sheet, strict=False):
        made["sheet"][name] = value
    made["sheet"]["alpha"], made["sheet"]["grey"], made["number"][::2] = 200, filled("u1", 48 * 48), 1
    return made


def with_layers(kernel):
    return lambda numbers, sheet, *arguments: [kernel(layers_of(numbers, sheet), *arguments)]


def with_pyramids(frame, scene):
    return [(own, own[::2, ::2].copy(), own[::4, ::4].copy()) for own in (frame, scene)]


def run_chain(sampler, *arguments):
    chain = sampler(*arguments[:-3])
    chain.sweep(*arguments[-3:], 3)
    return chain.assignments()


def learnt_background(picture, *rest):
    learn_background(picture, *rest)
    return picture


GREY, VOLUME, BOXES = filled("u1", 24, 32), filled("f4", 4, 6, 7), np.int32([[0, 1, 2, 3, 4, 7], [1, 1, 1, 2, 2, 2]])
CELLS, LABELS = filled("u1", 6, 8), (GREY % 5).astype(np.uint16)
WORDS, OFFSETS, TOPICS = np.int32([0, 1, 2, 1, 0]), np.array([0, 3, 5]), (filled("f8", 3, 2), filled("f8", 2))
CHAIN = np.int32([-1, 0, 1]), np.arange(3.0), np.int32([2, 1])
LINKS = np.array([0, 1, 2]), np.int32([1, 0]), np.float32([1, 1])
FOLLOWED = np.zeros((3, leaps.TRAIL_SIZE)), np.zeros(leaps.SCENE_SIZE)
FRAME, LAYERS = filled("u1", 48, 64), (filled("f4", 6, 40), np.array([0, 2, 3, 16, 12], np.int32))
SAMPLING = WORDS, OFFSETS, 3, 9, *LINKS, 1, np.int32([0, 8]), filled("f8", 9), 0.1, 3.0
CALLS = {
    "advect": (advection.advect, filled("f4", 4, 5, 7), filled("f4", 4, 5, 3), 4.0, 0.1, 0.5, 0.0, 0.2),
    "grow_cuboids": (areas.grow_cuboids, VOLUME, np.int32([[1, 2, 3]]), 0.1),
    "trailing_sums": (chains.trailing_sums, *CHAIN, np.ones(3), 5.0),
    "trails": (chains.trails, *CHAIN, 5.0, 4),
    "box_sums": (contents.box_sums, filled("f4", 4, 6, 7, 4), BOXES),
    "box_values": (contents.box_values, VOLUME, BOXES, 1),
    "follow_ids": (leaps.follow_ids, *[np.arange(30.0)] * 3, np.tile(WORDS, 6), np.zeros(30, "u1"), 9.0, *FOLLOWED),
    "follow_patches": (flow.follow_patches, GREY, GREY[::-1].copy(), 3 * filled("f4", 11, 2), filled("f4", 11, 2), 3),
    "grid_flow": (flow.grid_flow, GREY, GREY[::-1].copy(), filled("u1", 6, 8), filled("f4", 3, 4, 3), 4, 3, 2.0, 1),
    "changed_cells": (bodies.changed_cells, GREY, GREY[::-1].copy(), 3, 7, 1.5),
    "find_bodies": (lambda *pictures: bodies.find_bodies(*pictures, LIMITS), GREY, GREY[::-1].copy(), GREY // 2, CELLS),
    "learn_background": (
        learnt_background,
        GREY,
        *filled("f4", 2, 6, 8),
        GREY // 2,
        CELLS,
        CELLS // 99,
        0.1,
        9.0,
        8,
        1,
        1,
        1,
    ),
    "fit_pose": (pose.fit_pose, GREY, GREY.copy(), 3 * filled("f4", 11, 2), np.zeros(4), 3),
    "search_patches": (search_patches, GREY, GREY[::-1].copy(), 3 * filled("f4", 11, 2), filled("f4", 11, 2), 5, 0.1),
    "DenseChain": (partial(run_chain, gibbs.DenseChain), *SAMPLING),
    "SparseChain": (partial(run_chain, gibbs.SparseChain), *SAMPLING),
    "log_likelihood": (likelihood.log_likelihood, WORDS, OFFSETS, *TOPICS, 4, 1),
    "fold_in": (likelihood.fold_in, WORDS, OFFSETS, *TOPICS, 2),
    "forward": (markov.forward, filled("f8", 3), filled("f8", 3, 3), filled("f8", 5, 3)),
    "triplane_maxima": (maxima.triplane_maxima, VOLUME, 0.0),
    "worst_spots": (spots.worst_spots, OFFSETS, filled("f8", 5, 2), filled("f8", 5), 2, 1.0),
    "link_cuboids": (following.link_cuboids, np.sort(filled("f8", 9, 7), 0), 2, 5.0),
    "carry_sums": (lambda *own: [following.carry_sums(*own)], filled("f8", 4, 2), CHAIN[0], filled("f8", 3)),
    "measure_figures": (
        figures.measure_figures,
        LABELS,
        5,
        np.int32([[1, 2, 9, 9], [20, 0, 40, 30]]),
        GREY,
        GREY // 99,
    ),
    "measure_things": (things.measure_things, LABELS, 5, GREY, GREY // 2, GREY // 3, 12),
    "follow_layers": (
        with_layers(lambda own, frame, scene, step_s: layers.follow_layers(own, *with_pyramids(frame, scene), step_s)),
        *(*LAYERS, FRAME, FRAME // 2, 0.5),
    ),
    "seed_layers": (
        with_layers(
            lambda own, before, frame, *rest: seeds.seed_layers(own, before, *with_pyramids(frame, before), *rest)
        ),
        *(*LAYERS, FRAME // 2, FRAME, FRAME * 0, filled("u1", 12, 16), filled("f4", 48, 3), 0.1),
    ),
    "join_layers": (
        with_layers(
            lambda own, alive, frame, owners: parts.join_layers(own, alive, *with_pyramids(frame, frame // 2), owners)
        ),
        *(*LAYERS, np.ones(6, np.uint8), FRAME, FRAME % 5),
    ),
    "review_layers": (
        with_layers(review.review_layers),
        *(*LAYERS, filled("u1", 12, 16), filled("u1", 12, 16), filled("f4", 48, 3), 1, 0.1, 0.2, 5, 2),
    ),
    "Scaler": (lambda old, w, h, grey: Scaler(old, (w, h)).scaled(grey), 32, 16, 9, GREY),
    "resample": (resample, filled("f4", 9), np.array([0, 4]), np.array([4, 5]), 6),
    "Splatter": (
        lambda h, w, sigma, particles: Splatter((h, w), sigma).splat(particles),
        8,
        9,
        1.0,
        filled("f4", 6, 3),
    ),
}


def spoil(value, draw):
    if not isinstance(value, np.ndarray):
        return draw(st.sampled_from(ODD_FLOATS if isinstance(value, float) else ODD_INTEGERS[:-2]))
    if draw(st.booleans()) or not value.size:
        shape = list(value.shape)
        shape[draw(st.integers(0, value.ndim - 1))] = draw(st.integers(0, 13))
        return np.resize(value, shape).copy()
    spoilt = value.copy()
    odd = {"f": ODD_FLOATS, "i": ODD_INTEGERS, "u": [0, 255]}[value.dtype.kind]
    spoilt.flat[draw(st.integers(0, value.size - 1)) :: draw(st.integers(1, 40))] = draw(st.sampled_from(odd))
    return spoilt


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=250)
@given(data=st.data())
def test_no_argument_leads_out_of_bounds(name, data):
    kernel, *arguments = (np.copy(item) if isinstance(item, np.ndarray) else item for item in CALLS[name])
    assert kernel(*arguments) is not None
    for index in data.draw(st.lists(st.integers(0, len(arguments) - 1), min_size=1, max_size=3)):
        arguments[index] = spoil(arguments[index], data.draw)
    try:
        assert kernel(*arguments) is not None
    except (ValueError, OverflowError) as error:
        assert str(error)


def test_every_entry_point_is_covered():
    modules = [import_module(f"anomcore.{module.name}") for module in pkgutil.iter_modules(anomcore.__path__)]
    own = {n for m in modules for n, item in vars(m).items() if getattr(item, "__module__", "") == m.__name__}
    assert {name for name in own if not name.startswith("_")} == {*CALLS, "use_avx2", "Sort", "Chain"}


def test_a_chain_that_was_never_started_is_refused():
    with pytest.raises(ValueError, match="not started"):
        gibbs.DenseChain.__new__(gibbs.DenseChain).assignments()
