"""Checks of a detector's parameters."""

from typing import Any

import numpy as np

from anom.errors import InputError


def require_rate(false_alarms_per_hour: float) -> None:
    if not 0 < false_alarms_per_hour <= 3600:
        raise InputError("false alarms per hour must be above 0 and at most 3600")


def require_choice(detector: object, **choices: tuple[Any, ...]) -> None:
    for name, allowed in choices.items():
        if getattr(detector, name) not in allowed:
            raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}")


def require_range(detector: object, optional: bool = False, **ranges: tuple[float, float]) -> None:
    """Whole bounds ask for a whole number."""
    for name, (low, high) in ranges.items():
        value, whole = getattr(detector, name), isinstance(low, int)
        if not (optional and value is None) and not (
            isinstance(value, int | np.integer if whole else int | float | np.number) and low <= value <= high
        ):
            raise InputError(f"{name} must be a {'whole ' * whole}number from {low} to {high}")
