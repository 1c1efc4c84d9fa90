"""What judging found, as data for the outputs to read."""

from dataclasses import dataclass

from numpy import ndarray

from anom.alarms.events import Event
from anom.pipeline.counts import Count
from anom.pipeline.fitted import Fitted
from anom.sources.inputs import Recording
from anom.sources.log import SourceLog


@dataclass(frozen=True)
class SourceResult:
    recording: Recording  # to fetch pictures of the events
    rows: ndarray  # start_s, end_s, score, alarm
    events: tuple[Event, ...]
    counts: tuple[Count, ...]
    bystanders: ndarray  # see `Bystanders`

    @property
    def log(self) -> SourceLog:
        return self.recording.log

    @property
    def is_playable(self) -> bool:
        """Whether it is video whose own clock is the one that its events are on."""
        return self.log.kind == "video" and self.recording.options.fps is None


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """Scores and events for each source."""

    fitted: Fitted
    threshold: float
    sources: tuple[SourceResult, ...]
    ignored: frozenset[str] = frozenset()  # kinds of event

    @property
    def events(self) -> list[Event]:
        """In order of source and time."""
        return [event for source in self.sources for event in source.events]

    @property
    def errors(self) -> list[str]:
        return [f"{source.log.source}: {source.log.error}" for source in self.sources if source.log.error]
