"""What both detectors share: fit, detect, scan, watch and save."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from numpy import ndarray

from anom.alarms.calibration import Calibration, threshold_for
from anom.alarms.events import Update
from anom.alarms.policy import Kinds, Policy, kinds_named
from anom.common.params import require_rate
from anom.common.progress import Progress, silent
from anom.common.threads import n_workers, shared_cores
from anom.errors import InputError, InputWarning, NotFittedError
from anom.outputs.drawing.annotation import snapshot
from anom.outputs.result import IncompleteError, Result
from anom.picture.mask import read_mask
from anom.picture.view import View
from anom.pipeline import offline
from anom.pipeline.fitted import Fitted
from anom.pipeline.fitting import Fitting
from anom.pipeline.result import SourceResult
from anom.pipeline.stages import Pipeline
from anom.pipeline.stream import Stream
from anom.pipeline.teaching import describe_lessons
from anom.pipeline.watching import Notify, follow
from anom.sources.inputs import Recording, recordings
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.storage.model_file import write_model
from anom.storage.scanned import place_for_scanned_model


@dataclass(eq=False, kw_only=True)
class Detector:
    """Parameters go in the constructor, and learnt attributes end in `_`, as in scikit-learn.

    `false_alarms_per_hour` and `n_jobs` can be changed at any time. `fit` fixes the others, until the next `fit`.
    Methods that take `sources` take paths, globs, folders, URLs, arrays of frames and DataFrames, and the keywords
    `fps`, `columns`, `start`, `duration` and `join`. Those that raise events take `ignore`: kinds to leave out.

    Parameters
    ----------
    false_alarms_per_hour : how often normal footage may raise an event
    mask : what to ignore: a picture that is white there, or polygons in 0-1 coordinates
    n_jobs : threads; None uses every core. Results do not depend on it.

    Attributes
    ----------
    model_, calibration_ : what was learnt; `calibration_.backed_s` is the footage behind the false-alarm rate
    view_, ignored_ : the camera's usual view if it learnt from video, and the mask as booleans
    discounted_s_ : training time that was taken for incidents and left out
    lessons_ : what each `partial_fit` added and what it costs
    readiness_ : for each kind of event, why the model is not ready to see it, or None if it is
    sources_ : how each input of the last `fit` or `partial_fit` was read
    """

    false_alarms_per_hour: float = 1.0
    mask: Any = None
    random_state: int = 0
    n_jobs: int | None = None

    pipeline_type: ClassVar[type[Pipeline]]

    @classmethod
    def of(cls, fitted: Fitted, false_alarms_per_hour: float) -> Self:
        return cls(false_alarms_per_hour=false_alarms_per_hour, **fitted.pipeline.params)._keep(fitted, [])

    # These two are not BaseEstimator's, because importing scikit-learn would add a second to every `detect`.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {', '.join(sorted(unknown))}")
        vars(self).update(params)
        return self

    @property
    def name(self) -> str:
        return self.pipeline_type.name

    @property
    def fitted_(self) -> Fitted:
        if not hasattr(self, "_fitted"):
            raise NotFittedError(f"this {type(self).__name__} has learnt nothing yet: call fit first")
        return self._fitted

    @property
    def model_(self) -> Any:
        return self.fitted_.model

    @property
    def calibration_(self) -> Calibration:
        return self.fitted_.calibration

    @property
    def view_(self) -> View | None:
        return self.fitted_.basis.view

    @property
    def ignored_(self) -> ndarray | None:
        return self.fitted_.pipeline.ignored

    @property
    def discounted_s_(self) -> float:
        return self.fitted_.discounted_s

    @property
    def lessons_(self) -> list[dict[str, Any]]:
        return describe_lessons(self.fitted_)

    @property
    def readiness_(self) -> dict[str, str | None]:
        return self.fitted_.readiness(self._threshold(None))

    def fit(self, sources: Any, *, progress: Progress = silent, **reading: Any) -> Self:
        """Learn from footage that is normal but for a few incidents. An input that fails is skipped with a warning."""
        found = self._recordings(sources, reading, None)
        return self._learnt(self._fitting(self._new_pipeline(), progress).fit(found), found)

    def partial_fit(
        self, sources: Any, *, false_alarms_per_hour: float | None = None, progress: Progress = silent, **reading: Any
    ) -> Self:
        """Add footage that is trusted to be normal, such as a false alarm, as a lesson. It takes a new mask or seed."""
        found, threshold = (
            self._recordings(sources, reading, getattr(self, "fitted_", None)),
            self._threshold(false_alarms_per_hour),
        )
        earlier = self._as_fitted(free=("mask", "random_state")) if hasattr(self, "fitted_") else None
        pipeline = earlier.pipeline if earlier else self._new_pipeline()
        if earlier and (self.mask is not self._fitted_mask or self.random_state != pipeline.random_state):
            ignored = pipeline.ignored if self.mask is None else read_mask(self.mask)
            pipeline = replace(pipeline, random_state=self.random_state, ignored=ignored)
        return self._learnt(self._fitting(pipeline, progress).add(found, earlier, min(threshold, 0.0)), found)

    def teach(self, folder: str | os.PathLike[str], *events: int, progress: Progress = silent) -> Self:
        """These events of the result saved in `folder` were false alarms. Each becomes a lesson."""
        from anom.outputs.saved import SavedResult  # pandas is slow to import

        fitted, saved = self._as_fitted(), SavedResult.read(Path(folder))
        if saved.summary["detector"] != self.name:
            raise InputError(f"{folder}: it was made by a {saved.summary['detector']} model")
        threshold, fitting = min(saved.summary["threshold"], 0.0), self._fitting(fitted.pipeline, progress)
        for excerpt in list(saved.excerpts(events, fitted.pipeline.lead_in_s)):
            found = self._recordings(excerpt.paths, excerpt.reading, fitted)
            try:
                fitted = fitting.add(found, fitted, threshold, excerpt.focus)
            except InputError as error:
                raise InputError(f"event {excerpt.number}: {error}") from None
        self._fitted = fitted
        return self

    def forget(self, *lessons: int, progress: Progress = silent) -> Self:
        """Undo the lessons with these numbers; `lessons_` lists them."""
        fitted = self._as_fitted()
        self._fitted = self._fitting(fitted.pipeline, progress).forget(fitted, lessons)
        return self

    def detect(
        self,
        sources: Any,
        *,
        false_alarms_per_hour: float | None = None,
        ignore: Kinds = (),
        progress: Progress = silent,
        **reading: Any,
    ) -> Result:
        """Find events. Input that cannot be analysed raises IncompleteError, whose `result` holds all the rest."""
        fitted, policy = self._as_fitted(), self._policy(false_alarms_per_hour, ignore)
        found = self._recordings(sources, reading, fitted)
        return self._result(offline.detect(fitted, found, policy, n_workers(self.n_jobs), progress), policy)

    def scan(
        self,
        sources: Any,
        *,
        false_alarms_per_hour: float | None = None,
        ignore: Kinds = (),
        progress: Progress = silent,
        **reading: Any,
    ) -> Result:
        """Learn from unvetted footage, discounting its incidents, and then find them. It is decoded once.

        Saving the result keeps the model beside it.
        """
        pipeline, policy = self._new_pipeline(), self._policy(false_alarms_per_hour, ignore)
        found = self._recordings(sources, reading, None)
        fitted, parts = offline.scan(self._fitting(pipeline, progress), found, policy)
        keep_model = partial(_keep_scanned, fitted, self.false_alarms_per_hour)
        return self._keep(fitted, found)._result(parts, policy, keep_model)

    def stream(self, name: str = "stream", *, false_alarms_per_hour: float | None = None, ignore: Kinds = ()) -> Stream:
        """For callers who own their frames or their tracker, and push them in as they come."""
        log = SourceLog(name, "video" if self.view_ else "tracks")
        return Stream(self._as_fitted(), self._policy(false_alarms_per_hour, ignore), log, nullcontext())

    def watch(
        self,
        source: Any,
        *,
        false_alarms_per_hour: float | None = None,
        ignore: Kinds = (),
        notify: Notify = lambda notice: None,
        stop: threading.Event | None = None,
        snapshots: bool = False,
        **reading: Any,
    ) -> Iterator[Update]:
        """Follow a camera, reconnecting when it drops, or a file, until `duration` has passed or `stop` is set.

        `notify` hears of camera conditions, outages and heartbeats, perhaps from another thread. With `snapshots`,
        each event's `start` carries an annotated picture. Detectors with the same `n_jobs` share that many cores.
        """
        recording, *others = self._recordings(source, reading, self.fitted_)
        if others:
            raise InputError("watch follows one source: join consecutive files with --join, or use a site file")
        core = nullcontext() if self.n_jobs is None else shared_cores(n_workers(self.n_jobs))
        stream = Stream(self._as_fitted(), self._policy(false_alarms_per_hour, ignore), recording.log, core)
        yield from follow(stream, recording, notify, stop or threading.Event(), snapshot if snapshots else None)

    def save(self, path: str | os.PathLike[str]) -> None:
        require_rate(self.false_alarms_per_hour)
        write_model(path, self._as_fitted(), self.false_alarms_per_hour)
        self.held_in(path)

    def held_in(self, path: str | os.PathLike[str]) -> Self:
        """Note the file that holds what it has learnt. Its results name that, for `anom teach`."""
        self._file = self.fitted_, Path(path).absolute()
        return self

    def _recordings(self, sources: Any, reading: dict[str, Any], fitted: Fitted | None) -> list[Recording]:
        wanted = None if self.pipeline_type.takes_tracks else "video"
        if fitted:
            wanted = "video" if fitted.basis.view else "tracks"
        return recordings(sources, ReadOptions(**reading), wanted)

    def _new_pipeline(self) -> Pipeline:
        require_rate(self.false_alarms_per_hour)
        params: dict[str, Any] = self.get_params() | {"ignored": read_mask(self.mask)}
        return self.pipeline_type(**{field.name: params[field.name] for field in fields(self.pipeline_type)})

    def _fitting(self, pipeline: Pipeline, progress: Progress) -> Fitting:
        return Fitting(pipeline, n_workers(self.n_jobs), progress)

    def _learnt(self, fitted: Fitted, found: list[Recording]) -> Self:
        self._keep(fitted, found)
        for log in self.sources_:
            if log.error:
                warnings.warn(f"{log.source}: {log.error}", InputWarning, stacklevel=3)
        return self

    def _keep(self, fitted: Fitted, found: list[Recording]) -> Self:
        self._fitted, self._fitted_mask = fitted, self.mask
        self.sources_ = [recording.log for recording in found]
        return self

    def _as_fitted(self, free: Sequence[str] = ()) -> Fitted:
        """What was learnt, with a warning if a parameter that `fit` fixed has been set since."""
        changed = {name for name, value in self.fitted_.pipeline.params.items() if getattr(self, name) != value}
        if self.mask is not self._fitted_mask:
            changed.add("mask")
        if names := ", ".join(sorted(changed - set(free))):
            warnings.warn(f"{names} changed after fit, and will count only from the next fit", stacklevel=3)
        return self.fitted_

    def _threshold(self, false_alarms_per_hour: float | None) -> float:
        rate = self.false_alarms_per_hour if false_alarms_per_hour is None else false_alarms_per_hour
        require_rate(rate)
        return threshold_for(rate)

    def _policy(self, false_alarms_per_hour: float | None, ignore: Kinds) -> Policy:
        return Policy(self._threshold(false_alarms_per_hour), kinds_named(ignore, self.pipeline_type.kinds))

    def _result(
        self, parts: Sequence[SourceResult], policy: Policy, keep_model: Callable[[Path], Path] | None = None
    ) -> Result:
        saved, path = getattr(self, "_file", (None, None))
        model = path if saved is self.fitted_ else None
        result = Result(self.fitted_, policy.threshold, tuple(parts), policy.ignored, self.n_jobs, model, keep_model)
        if result.errors:
            raise IncompleteError(result)
        return result


def _keep_scanned(fitted: Fitted, false_alarms_per_hour: float, folder: Path) -> Path:
    write_model(path := place_for_scanned_model(folder), fitted, false_alarms_per_hour)
    return path
