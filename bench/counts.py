"""Turning counts against the true ones, as the total absolute error over the true traffic, for three seeds.

    python bench/counts.py COUNTS.csv SCENE...

COUNTS.csv has the columns from, to and vehicles. Its arms are matched to ours in whichever way errs least.
"""

import sys
from itertools import permutations
from pathlib import Path

import conftest  # noqa: F401 - keeps the libraries to one thread
import pandas as pd
from accuracy import remembering_tracklets

from anom import TrafficCascade


def error(found, true):
    found = found[found["class"] == "vehicle"].groupby(["from", "to"])["count"].sum()
    ours, theirs = (sorted({arm for pair in own.index for arm in pair}) for own in (found, true))
    renamed = (true.rename(dict(zip(theirs, order, strict=True))) for order in permutations(ours, len(theirs)))
    return min(found.sub(own, fill_value=0).abs().sum() for own in renamed) / true.sum()


if __name__ == "__main__":
    truth = pd.read_csv(sys.argv[1]).set_index(["from", "to"]).vehicles
    for scene in map(Path, sys.argv[2:]):
        with remembering_tracklets():
            fits = (TrafficCascade(random_state=seed).fit(scene / "train") for seed in range(3))
            print(scene.name, *(f"{error(fit.detect(scene / 'test').movements_frame(), truth):.1%}" for fit in fits))
