"""When the slower checks of the lens and the weather are made: now and then, and whenever change surges."""

import math
from typing import NamedTuple

LENS_EVERY_S, WEATHER_EVERY_S = 0.95, 1.8  # while all is well
WATCH_EVERY_S = 0.35  # while something is suspected
SURGE, SURGE_SHARE = 1.5, 0.01  # times the share of the picture that changed at the last check, plus this
LOOMING_S = 0.5  # after a surge, for which each frame may bring a cover


class Due(NamedTuple):
    focus: bool
    cover: bool
    weather: bool


class Rota:
    def __init__(self) -> None:
        self._lens_s = self._weather_s = self._surged_s = -math.inf
        self._stirred = 0.0

    def due(self, time_s: float, stirred: float, is_suspected: bool) -> Due:
        """For each frame in turn. `stirred` is the share of it that changed."""
        if is_surge := stirred > SURGE * self._stirred + SURGE_SHARE:
            self._surged_s = time_s
        lens = is_surge or time_s - self._lens_s >= (WATCH_EVERY_S if is_suspected else LENS_EVERY_S)
        weather = lens and (is_surge or is_suspected or time_s - self._weather_s >= WEATHER_EVERY_S)
        if lens:
            self._lens_s, self._stirred = time_s, stirred
        if weather:
            self._weather_s = time_s
        return Due(lens, lens or time_s - self._surged_s < LOOMING_S, weather)
