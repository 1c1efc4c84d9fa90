"""The migration from format 1, which version 0.1.0 wrote. Its literals describe that version, and never change.

Only the basis is read. The model, its calibration and its lessons are learnt again from the kept sample, whose
trusted blocks are what `partial_fit` taught.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.lib.recfunctions import require_fields

from anom.common.arrays import run_starts
from anom.pipeline.fitted import Basis, Fitted
from anom.pipeline.teaching import is_short
from anom.pipeline.training import train
from anom.storage.archive import Reader

CONSTANTS = {
    "crowd": {
        "area": 256 * 176,
        "cell": 4,
        "tau_s": 0.5,
        "panic": 0.0,
        "path_memory_s": 0.2,
        "interaction_share": 0.2,
        "sigma": 1.25,
        "time_sigma": 1.5,
        "least_force": 0.3,
        "edge_share": 0.6,
    },
    "traffic": {"area": 336 * 256, "ticks_per_s": 5},
}
# What the view lacks.
UNSEEN = {"specks": np.zeros((6, 8)), "n_speck_checks": 0, "sizes": {"tally": np.zeros((48, 80)), "log_aspects": 0.0}}
SLOW_SHARE = 0.6
VERSION = 2  # of the features, once migrated
FIGURE_FIELDS = "x0 y0 x1 y1 area girth low_girth low_share flatness clarity step_s"
FIGURE = np.dtype([(name, "f4") for name in FIGURE_FIELDS.split()])
STAY_FIELDS = "x0 y0 x1 y1 area length thickness tilt contrast stayed_s posed_s left_s alone_s life is_old"
STAY = np.dtype([("number", "i4"), *((name, "f4") for name in STAY_FIELDS.split())])
BARE_POINT = np.dtype([("time_s", "f8"), ("x", "f8"), ("y", "f8"), ("track", "i4"), ("user", "i4")])
BOXED_POINT = np.dtype([*BARE_POINT.descr, ("width", "f4"), ("height", "f4")])
UNNAMED_CUBOID = np.dtype([("box", "i2", 6), ("motion", "f4", 4), ("force", "f4"), ("length", "i4")])
NAMED_CUBOID = np.dtype(
    [(name, "i2") for name in ("t0", "y0", "x0", "t1", "y1", "x1")]
    + [(name, "f4") for name in ("flow_x", "flow_y", "flow_weight", "interaction", "peak_force")]
    + [("length", "i4")]
)
NUMBERED_BLOCK = np.dtype(
    [("start_s", "f8"), ("end_s", "f8"), ("fresh", "?"), ("label", "i4"), ("lesson", "i4"), ("familiar", "?")]
)


def migrated(header: dict[str, Any], file: Reader) -> dict[str, Any]:
    """The header in format 2, without what was learnt."""
    params, memory = dict(header["params"]), header["memory"]
    del params["mask"], params["n_jobs"]
    arrays = file.build(dict[str, ndarray], memory["arrays"])
    if "cuboids" in arrays and arrays["cuboids"].dtype == UNNAMED_CUBOID:
        arrays["cuboids"] = arrays["cuboids"].view(NAMED_CUBOID)
    lengths = file.build(dict[str, ndarray], memory["lengths"])
    if "cuboids" in arrays:  # no figure was measured, and nothing that stays was followed
        lengths |= {"figures": lengths["cuboids"], "stays": 0 * lengths["windows"], "n_stays": lengths["windows"]}
        arrays |= {"figures": np.zeros(len(arrays["cuboids"]), FIGURE), "stays": np.zeros(0, STAY)}
        arrays["n_stays"] = np.zeros(len(arrays["windows"]), np.int32)
    if "points" in arrays and arrays["points"].dtype == BARE_POINT:
        arrays["points"] = require_fields(arrays["points"], BOXED_POINT)
    if params.get("rate"):
        params["rate"] = _rate_of(arrays["windows"], params["hop"], params["rate"])
    blocks, lessons = _numbered(file.build(ndarray, memory["index"]))
    return {
        "detector": header["detector"],
        "false_alarms_per_hour": params.pop("false_alarms_per_hour"),
        "params": params,
        "mask": header["ignored"],
        "view": header["view"] and header["view"] | UNSEEN,
        "features": {"version": VERSION, "constants": CONSTANTS[header["detector"]]},
        "sample": {"axes": memory["axes"], "blocks": blocks, "arrays": arrays, "lengths": lengths},
        "vetted": True,
        "lessons": lessons,
    }


def _rate_of(windows: ndarray, hop: int, rate: float) -> float:
    """The rate at which the kept windows were really analysed. Slow footage was taken at its own, and not split."""
    own = hop / np.median(windows["end_s"] - windows["start_s"]) if len(windows) else rate
    return max(round(float(own), 2), 1.0) if own < SLOW_SHARE * rate else rate


def _numbered(index: ndarray) -> tuple[ndarray, list[dict[str, Any]]]:
    """The blocks with a lesson's number for each run of trusted ones, and those lessons."""
    blocks, trusted, lengths_s = (
        np.zeros(len(index), NUMBERED_BLOCK),
        index["trusted"],
        index["end_s"] - index["start_s"],
    )
    for name in ("start_s", "end_s", "fresh", "label"):
        blocks[name] = index[name]
    blocks["lesson"] = trusted * np.cumsum(trusted & (index["fresh"] | run_starts(trusted)))
    first_s, *added_s = np.bincount(blocks["lesson"], lengths_s).tolist()
    return blocks, [
        {"number": number, "added": "", "length_s": seconds, "threshold": 0.0}
        | {"is_learnt": sum(added_s) > first_s or not is_short(seconds, first_s)}
        for number, seconds in enumerate(added_s, 1)
    ]


def relearnt(basis: Basis, discounted_s: float) -> Fitted:
    """Format 1 says neither whether `scan` made it nor which lessons were false alarms. What is learnt tells."""
    fitted = train(basis, n_threads=1)
    if not basis.lessons and discounted_s > fitted.discounted_s + basis.pipeline.block_s:  # `scan` discounts more
        scanned = train(replace(basis, vetted=False), n_threads=1)
        return min(fitted, scanned, key=lambda own: abs(own.discounted_s - discounted_s))
    alarming = {examples.lesson for examples in fitted.calibration.taught}
    lessons = tuple(replace(own, is_learnt=own.is_learnt or own.number not in alarming) for own in basis.lessons)
    return fitted if lessons == basis.lessons else train(replace(basis, lessons=lessons), n_threads=1)
