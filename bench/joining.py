"""What the first stage earns in joining fragments. Whole tracks are broken at things that are put in the way.

    python bench/joining.py SCENES NAME...

Each cell is the share of breaks that are joined to the right vehicle, and the links to a wrong one as a share of the
breaks: the median of three seeds.
"""

import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import conftest  # noqa: F401 - keeps the libraries to one thread
import numpy as np
import pandas as pd
from accuracy import NO_SWEEPS, print_table

from anom import TrafficCascade
from anom.common.arrays import run_starts
from anom.pipeline.blocks import runs_of
from anom.traffic.behaviours import joining
from anom.traffic.timeline import Timeline
from anom.traffic.words.tokens import Tokens

JITTER = 0.1  # cells
SETTINGS = {
    "default": ({}, nullcontext()),
    "no sweeps": ({}, NO_SWEEPS),
    "no MRF term": ({"coupling": 0.0}, nullcontext()),
    "near links alone": ({}, patch.object(joining, "LEAST_AGREEMENT", np.inf)),
    "every far link that fits": ({}, patch.object(joining, "LEAST_AGREEMENT", 0)),
}


def obstacles(points, model):
    """Which points each hides. Their sizes are in seconds of travel."""
    tokens, second = Tokens.of(points, model.grid), model.grid.speeds.max()
    driven = tokens.motion.place[tokens.travelling]

    def beside(quantile):
        return np.abs(
            [points["x"] - np.quantile(driven.real, quantile), points["y"] - np.quantile(driven.imag, quantile)]
        )

    yield "poles", (np.vstack([beside(0.3), beside(0.7)]) < second / 4).any(0)
    yield "a tree", np.hypot(*beside(0.5)) < second
    yield "bridges", (beside(0.2) < second).any(0)


def shares(tokens, previous, vehicle):
    starts = np.flatnonzero(tokens.first)
    n_breaks = len(starts) - len(np.unique(vehicle))
    joined = starts[previous[starts] >= 0]
    n_right = np.count_nonzero(vehicle[previous[joined]] == vehicle[joined])
    return n_right / n_breaks, (len(joined) - n_right) / n_breaks


def columns(scene):
    fitted = TrafficCascade().fit(scene / "train").fitted_
    blocks = fitted.basis.sample
    points = fitted.model.ground.laid_out(Timeline.of(runs_of(blocks, np.ones(len(blocks), bool))).points)
    points = points[np.lexsort((points["time_s"], points["track"]))]
    for axis, noise in zip("xy", np.random.default_rng(0).normal(0, JITTER, (2, len(points))), strict=True):
        points[axis] += noise * fitted.model.grid.cell
    for obstacle, hidden in obstacles(points, fitted.model):
        broken, vehicle = points[~hidden], points["track"][~hidden]
        broken["track"] = np.cumsum(run_starts(points["track"], hidden))[~hidden]
        table = pd.DataFrame(
            {"time_s": broken["time_s"], "track_id": broken["track"], "x": broken["x"], "y": broken["y"]}
        )
        column = {}
        for name, (params, context) in SETTINGS.items():
            runs = []
            for seed in range(3):
                with context:
                    model = TrafficCascade(random_state=seed, **params).fit(table, columns={"axes": "map"}).model_
                    tokens = Tokens.of(broken, model.grid)
                    previous = joining.join_fragments(tokens, model.categories, True).previous
                runs.append(shares(tokens, previous, vehicle[tokens.motion.row]))
            column[name] = "{:.0%}, {:.0%}".format(*np.median(runs, 0))
        yield f"{scene.name}, {obstacle}", column


if __name__ == "__main__":
    print_table(pd.DataFrame(dict(own for name in sys.argv[2:] for own in columns(Path(sys.argv[1], name)))).T)
