"""Telling what a model has learnt, what it is ready for, and what a lesson cost."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from anom.common import phrases

if TYPE_CHECKING:
    from anom.detector import Detector
    from anom.pipeline.fitted import Fitted

NOTABLE_RISE = 0.1  # in the evidence that a kind needs


def backing_lines(detector: "Detector") -> Iterator[str]:
    backed_s, rate = detector.calibration_.backed_s, detector.false_alarms_per_hour
    yield f"False alarms: {rate:g} an hour, backed by {phrases.duration(backed_s)} of footage with movement."
    if backed_s * rate < 3600:
        yield f"That rate is extrapolated: {phrases.duration(3600 / rate)} of footage or more would measure it."
    if detector.discounted_s_:
        yield f"{phrases.duration(detector.discounted_s_)} looked like incidents, and was discounted."


def readiness_lines(fitted: "Fitted", readiness: dict[str, str | None], only_unready: bool = False) -> Iterator[str]:
    channels = fitted.model.channels
    if not only_unready and (ready := [channels[kind].title for kind, why in readiness.items() if why is None]):
        yield f"Ready to see: {'; '.join(ready)}."
    yield from (f"Not ready to see {channels[kind].title}: {why}." for kind, why in readiness.items() if why)


def lesson_line(lesson: dict[str, Any]) -> str:
    """`lesson` is one of a detector's `lessons_`."""
    added = f"Lesson {lesson['lesson']}, {phrases.duration(lesson['length_s'])}" + f" on {lesson['added']}" * bool(
        lesson["added"]
    )
    effect = "was learnt from" if lesson["learnt_from"] else "leaves the model as it was"
    if not lesson["quiets"]:
        return f"{added}, {effect}."
    kinds, share = ", ".join(kind.replace("_", " ") for kind in lesson["quiets"]), max(lesson["quiets"].values())
    return f"{added}, {effect}. Things like its alarms ({kinds}) are now missed in {share:.0%} of the places in use."


def cost_lines(before: "Fitted", after: "Fitted", threshold: float) -> Iterator[str]:
    """The kinds that need notably more evidence than they did."""
    for kind, channel in after.model.channels.items():
        old, new = (fitted.calibration.needed(kind, threshold) for fitted in (before, after))
        if old > 0 and new > (1 + NOTABLE_RISE) * old:
            yield f"Seeing {channel.title} now takes {new / old - 1:.0%} more evidence."
