"""Each window through each channel, as rows of evidence."""

from typing import cast

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Blobs, Cause, Evidence, Reading
from anom.crowd.channels.base import Crowd, CrowdChannel, Moment
from anom.crowd.force import CELL
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.pipeline.blocks import Block


class _RunningMean:
    """Evidence builds up over `n_windows`, but ends when its cause does. The time before is taken as `normal`."""

    def __init__(self, n_windows: int, normal: float) -> None:
        self._weights, self._history = np.full(n_windows, 1 / n_windows), np.full(n_windows - 1, normal)

    def push(self, values: ndarray) -> ndarray:
        if not len(self._history):
            return values
        known = np.concatenate([self._history, values])
        self._history = known[len(values) :]
        latest_two = np.maximum(values, known[-len(values) - 1 : -1])
        return np.minimum(np.convolve(known, self._weights, "valid"), latest_two)


class CrowdScorer:
    """Scores one segment. `hop_s` is the time from one window to the next."""

    def __init__(self, model: CrowdModel, hop_s: float, longest_row_s: float) -> None:
        self._model, self._longest_row_s = model, longest_row_s
        self._channels = cast(dict[str, CrowdChannel], model.channels)
        self._means = {
            kind: _RunningMean(max(round(channel.span_s / hop_s), 1), channel.prior.floor)
            for kind, channel in self._channels.items()
        }

    def push(self, block: Block) -> Evidence | None:
        if not len(block.arrays["windows"]):
            return None
        seen = Observed.of(block)
        crowd = Crowd(self._model, seen)
        findings = {kind: channel.measure(crowd) for kind, channel in self._channels.items()}
        window, start_s, end_s = self._rows(seen)
        places = self._places(seen, np.array([finding.blame for finding in findings.values()]))
        readings = {
            kind: Reading(self._means[kind].push(finding.values)[window], own_places[window])
            for (kind, finding), own_places in zip(findings.items(), places, strict=True)
        }

        def explain(row: int, kind: str) -> Cause:
            return _cause(self._channels[kind], crowd, window[row], findings[kind].blame, readings[kind].places[row])

        return Evidence(start_s, end_s, seen.windows["known_s"][window], np.arange(len(window)), readings, explain)

    def _rows(self, seen: Observed) -> tuple[ndarray, ndarray, ndarray]:
        """Each row's window, start and end. At a low frame rate, a window is reported in several rows."""
        n_rows = np.maximum(np.ceil(seen.window_s / self._longest_row_s - 1e-3), 1).astype(int)
        window = np.repeat(np.arange(len(n_rows)), n_rows)
        length_s = (seen.window_s / n_rows)[window]
        start_s = seen.windows["start_s"][window] + length_s * (np.arange(len(window)) - window.searchsorted(window))
        return window, start_s, start_s + length_s

    def _places(self, seen: Observed, blame: ndarray) -> ndarray:
        """(channels, windows, 2): where the most blamed cuboid is, or the middle of the view if there is none."""
        places = np.tile(np.array(self._model.size) / 2, (len(blame), len(seen.windows), 1))
        filled = np.flatnonzero(seen.windows["n_cuboids"])
        if len(filled):
            worst = np.zeros(places.shape[:2])
            worst[:, filled] = np.maximum.reduceat(blame, seen.offsets[filled], axis=1)
            channel, cuboid = np.nonzero(blame == worst[:, seen.window])
            places[channel, seen.window[cuboid]] = seen.place[cuboid] * CELL
        return places


def _cause(channel: CrowdChannel, crowd: Crowd, window: int, blame: ndarray, place: ndarray) -> Cause:
    seen, (x, y) = crowd.seen, place.tolist()
    own = slice(seen.offsets[window], seen.offsets[window + 1])
    time_s = float(seen.windows["start_s"][window] + seen.windows["end_s"][window]) / 2
    if own.start == own.stop:
        everywhere = 0, 0, *crowd.model.size
        return Cause(time_s, x, y, everywhere, channel.kind, "the movement that was unusual has stopped", time_s)
    verdict = channel.explain(Moment(crowd, own, blame, place))
    blobs = Blobs(seen.pixel_boxes(own), seen.cuboids["peak_force"][own].astype(float), verdict.blamed)
    return Cause(time_s, x, y, blobs.blamed_box, verdict.kind, verdict.reason, time_s, blobs=blobs)
