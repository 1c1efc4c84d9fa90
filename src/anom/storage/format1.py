"""The migration from format 1, which version 0.1.0 wrote. Its literals describe that version, and never change.

Only the basis is read. The model, its calibration and its lessons are learnt again from the kept sample, whose
trusted blocks are what `partial_fit` taught.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray

from anom.pipeline.fitted import Basis, Fitted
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
UNNAMED_CUBOID = np.dtype([("box", "i2", 6), ("motion", "f4", 4), ("force", "f4"), ("length", "i4")])
NAMED_CUBOID = np.dtype(
    [(name, "i2") for name in ("t0", "y0", "x0", "t1", "y1", "x1")]
    + [(name, "f4") for name in ("flow_x", "flow_y", "flow_weight", "interaction", "peak_force")]
    + [("length", "i4")]
)


def migrated(header: dict[str, Any], file: Reader) -> dict[str, Any]:
    """The header in format 2, without what was learnt."""
    params, memory = dict(header["params"]), header["memory"]
    del params["mask"], params["n_jobs"]
    arrays = file.build(dict[str, ndarray], memory["arrays"])
    if "cuboids" in arrays and arrays["cuboids"].dtype == UNNAMED_CUBOID:
        arrays["cuboids"] = arrays["cuboids"].view(NAMED_CUBOID)
    return {
        "detector": header["detector"],
        "false_alarms_per_hour": params.pop("false_alarms_per_hour"),
        "params": params,
        "mask": header["ignored"],
        "view": header["view"],
        "features": {"version": 1, "constants": CONSTANTS[header["detector"]]},
        "sample": {"axes": memory["axes"], "blocks": memory["index"], "arrays": arrays, "lengths": memory["lengths"]},
        "vetted": True,
    }


def relearnt(basis: Basis, header: dict[str, Any]) -> Fitted:
    """Format 1 does not say whether `fit` or `scan` made it. How much it discounted tells, as `scan` discounts more."""
    candidates, discounted_s = [train(basis, n_threads=1)], header["discounted_s"]
    if discounted_s > candidates[0].discounted_s + basis.pipeline.block_s:
        candidates.append(train(replace(basis, vetted=False), n_threads=1))
    return min(candidates, key=lambda fitted: abs(fitted.discounted_s - discounted_s))
