"""What both detectors share: fit, detect, scan, watch and save."""

import copy
import math
import os
import pickle
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy import ndarray

from anom import modelfile
from anom.alarms.calibration import Calibration, threshold_for
from anom.alarms.events import Update
from anom.alarms.view import View
from anom.blocks import Block, batched
from anom.errors import InputError, InputWarning
from anom.extraction import Extraction
from anom.judging import ROW, Judge
from anom.memory import MAX_BYTES, Memory, sample_blocks
from anom.outputs.result import IncompleteError, Result, SourceResult
from anom.params import require_range, require_rate
from anom.sources.inputs import Recording, recordings
from anom.sources.log import ReadOptions, SourceLog
from anom.sources.mask import read_mask
from anom.stages import Stages
from anom.stream import Stream
from anom.threads import map_in_threads, n_workers, single_threaded_libraries
from anom.training import UNVETTED, VETTED, Wariness, train
from anom.watching import watch

Progress = Callable[[str, float, float | None], None]  # a task's name, how much is done, and its total if known
BATCH_BYTES = 1 << 20


def silent(task: str, done: float, total: float | None) -> None:
    pass


@dataclass(eq=False, kw_only=True)
class Detector:
    """Parameters go in the constructor, and learnt attributes end in `_`, as in scikit-learn.

    Methods that take `sources` take paths, globs, folders, URLs, arrays of frames and DataFrames, and the keywords
    `fps`, `columns`, `start`, `duration` and `join`.

    Parameters
    ----------
    false_alarms_per_hour : how often normal footage may raise an event; it can be changed without refitting
    mask : what to ignore: a picture that is white there, or polygons in 0-1 coordinates
    n_jobs : threads; None uses every core. Results do not depend on it.

    Attributes
    ----------
    model_, calibration_ : what was learnt; `calibration_.backed_s` is the footage behind the false-alarm rate
    discounted_s_ : training time that was taken for incidents and left out
    sources_ : how each input of the last `fit` or `partial_fit` was read
    """

    false_alarms_per_hour: float = 1.0
    mask: Any = None
    random_state: int = 0
    n_jobs: int | None = None

    name: ClassVar[str]
    model_type: ClassVar[type]
    layout: ClassVar[dict[str, np.dtype]]  # the arrays of a block
    stretch_s: ClassVar[float]  # how much of long input is kept in one piece

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {', '.join(sorted(unknown))}")
        vars(self).update(params)
        return self

    def fit(self, sources: Any, *, progress: Progress = silent, **reading: Any) -> Self:
        """Learn from footage that is normal but for a few incidents. An input that fails is skipped with a warning."""
        return self._fit(self._recordings(sources, reading), VETTED, progress)

    def partial_fit(self, sources: Any, *, progress: Progress = silent, **reading: Any) -> Self:
        """Add footage that is trusted to be normal, such as a false alarm, and refit."""
        found = self._recordings(sources, reading)
        return self._fit(found, VETTED, progress, adding=hasattr(self, "model_"), adjust=_trusted)

    def detect(
        self, sources: Any, *, false_alarms_per_hour: float | None = None, progress: Progress = silent, **reading: Any
    ) -> Result:
        """Find events. Input that cannot be analysed raises IncompleteError, whose `result` holds all the rest."""
        threshold = self._threshold(false_alarms_per_hour)
        found = self._recordings(sources, reading)
        workers, stop = n_workers(self.n_jobs), threading.Event()

        def run(recording: Recording) -> SourceResult:
            extraction = self._extraction(recording.log, self._stages.block_s)
            blocks = self._read(recording, extraction, self.memory_.axes, workers > len(found), progress, stop)
            return self._judge(recording, blocks, threshold)

        with single_threaded_libraries:
            try:
                parts = map_in_threads(run, found, workers)
            finally:
                stop.set()
        return self._result(parts, threshold)

    def scan(
        self, sources: Any, *, false_alarms_per_hour: float | None = None, progress: Progress = silent, **reading: Any
    ) -> Result:
        """Learn from unvetted footage, discounting its incidents, and then find them. It is decoded once."""
        found = self._recordings(sources, reading)
        counts = dict.fromkeys(found, 0)
        with tempfile.TemporaryFile() as spool:  # nameless, so only our own pickles can be in it

            def keep(recording: Recording, block: Block) -> Block:
                pickle.dump(block, spool)
                counts[recording] += 1
                return block

            self._fit(found, UNVETTED, progress, adjust=keep)
            spool.seek(0)
            threshold = self._threshold(false_alarms_per_hour)
            with single_threaded_libraries:
                parts = [self._judge(r, (pickle.load(spool) for _ in range(counts[r])), threshold) for r in found]
        return self._result(parts, threshold)

    def stream(self, name: str = "stream", *, false_alarms_per_hour: float | None = None) -> Stream:
        """For callers who own their frames or their tracker, and push them in as they come."""
        return self._stream(SourceLog(name), false_alarms_per_hour)

    def watch(self, source: Any, *, false_alarms_per_hour: float | None = None, **settings: Any) -> Iterator[Update]:
        """Follow a camera, reconnecting when it drops, or a file. See `anom.watching.watch` for `settings`."""
        yield from watch(self, source, false_alarms_per_hour, **settings)

    def save(self, path: str | os.PathLike[str]) -> None:
        self._require_fit()
        params = self.get_params() | {"mask": None, "n_jobs": None}
        learnt = {name.removesuffix("_"): getattr(self, name) for name in self._saved_types()}
        modelfile.write(Path(path), self.name, {"params": params, **learnt})

    @classmethod
    def _saved_types(cls) -> dict[str, Any]:
        return {
            "model_": cls.model_type,
            "calibration_": Calibration,
            "view_": View | None,
            "ignored_": ndarray | None,
            "memory_": Memory,
            "discounted_s_": float,
        }

    @property
    def _stages(self) -> Stages:
        return cast(Stages, self)

    def _check_params(self) -> None:
        require_range(self, random_state=(0, 2**31))
        require_rate(self.false_alarms_per_hour)

    def _require_fit(self) -> None:
        if not hasattr(self, "model_"):
            raise InputError(f"this {type(self).__name__} has learnt nothing yet: call fit first")

    def _threshold(self, false_alarms_per_hour: float | None) -> float:
        self._require_fit()
        rate = self.false_alarms_per_hour if false_alarms_per_hour is None else false_alarms_per_hour
        require_rate(rate)
        return threshold_for(rate)

    def _recordings(self, sources: Any, reading: dict[str, Any]) -> list[Recording]:
        self._check_params()
        return recordings(sources, ReadOptions(**reading))

    def _extraction(self, log: SourceLog, block_s: float) -> Extraction:
        return Extraction(self._stages, log, self.view_, self.ignored_, block_s)

    def _stream(self, log: SourceLog, false_alarms_per_hour: float | None) -> Stream:
        judge = Judge(self._stages, self.model_, self.calibration_, self._threshold(false_alarms_per_hour), log)
        return Stream(self._extraction(log, 0.0), judge, self.memory_.axes)

    def _check_kind(self, log: SourceLog, axes: str | None) -> None:
        if axes is not None and (log.kind == "video") != (axes == "video"):
            raise InputError(f"the model is learnt from {'video' if axes == 'video' else 'tracks'}, and this is not")

    def _read(
        self,
        recording: Recording,
        extraction: Extraction,
        axes: str | None,
        threaded: bool,
        progress: Progress,
        stop: threading.Event | None = None,
    ) -> Iterator[Block]:
        """A recording's blocks. What goes wrong is put in its log, so that other inputs still run."""
        log, first_s = recording.log, math.inf
        with log.catching_errors():
            self._check_kind(log, axes)
            for block in extraction.read(recording, threaded):
                if stop and stop.is_set():
                    return
                if axes is not None and (block.axes == "degrees") != (axes == "degrees"):
                    raise InputError("its positions and the model's must both be degrees, or neither")
                first_s = min(first_s, block.start_s)
                progress(log.source, block.end_s - first_s, recording.options.duration or log.duration_s)
                yield block
            if first_s == math.inf and not (log.error or log.blind_s) and log.details.get("rows") != 0:
                raise InputError("nothing lies in the stretch asked for")
        yield from extraction.finish()
        progress(log.source, 1, 1)

    def _judge(self, recording: Recording, blocks: Iterable[Block], threshold: float) -> SourceResult:
        judge = Judge(self._stages, self.model_, self.calibration_, threshold, recording.log)
        rows, updates = [np.zeros(0, ROW)], []
        for block in batched(blocks, BATCH_BYTES):
            scored, news = judge.push(block)
            rows.append(scored)
            updates += [update for update in news if update.state == "end"]
        events = [update.event for update in sorted(updates + judge.tracker.close(), key=lambda update: update.id)]
        return SourceResult(recording.log, np.concatenate(rows), tuple(events), recording)

    def _result(self, parts: Sequence[SourceResult], threshold: float) -> Result:
        backdrop = self.view_.picture if self.view_ else None
        result = Result(self.name, threshold, tuple(parts), self.model_, self.calibration_.backed_s, backdrop)
        if result.errors:
            raise IncompleteError(result)
        return result

    def _fit(
        self,
        found: list[Recording],
        wariness: Wariness,
        progress: Progress,
        adding: bool = False,
        adjust: Callable[[Recording, Block], Block] = lambda recording, block: block,
    ) -> Self:
        # Work on a copy, so that a failure leaves this detector as it was.
        draft = copy.copy(self)
        draft.view_ = copy.deepcopy(self.view_) if adding else None
        draft.ignored_ = self.ignored_ if adding and self.mask is None else read_mask(self.mask)
        axes = self.memory_.axes if adding else None

        def blocks() -> Iterator[Block]:
            nonlocal axes
            for recording in found:
                extraction = Extraction(
                    draft._stages, recording.log, draft.view_, draft.ignored_, draft._stages.block_s, True
                )
                for block in draft._read(recording, extraction, axes, n_workers(self.n_jobs) > 1, progress):
                    axes = axes or block.axes
                    yield adjust(recording, block)
                draft.view_ = extraction.monitor.view

        with single_threaded_libraries:
            sample = sample_blocks(blocks(), self.stretch_s, self.random_state, MAX_BYTES // (1 + adding))
            if not sample and (errors := [f"{r.log.source}: {r.log.error}" for r in found if r.log.error]):
                raise InputError("\n".join(errors))
            if adding:
                sample = sample_blocks(self.memory_.blocks() + sample, self.stretch_s, self.random_state)
            try:
                trained = train(draft._stages, sample, wariness, lambda done, total: progress("learning", done, total))
            except InputError as error:
                raise InputError(f"{found[0].log.source}{' and others' * (len(found) > 1)}: {error}") from None
        progress("learning", 1, 1)
        self.view_: View | None = draft.view_
        self.ignored_: ndarray | None = draft.ignored_
        self.model_, self.calibration_, self.discounted_s_ = trained.model, trained.calibration, trained.discounted_s
        self.memory_: Memory = Memory.of(sample)
        self.sources_ = [recording.log for recording in found]
        for log in self.sources_ if wariness is VETTED else ():
            if log.error:
                warnings.warn(f"{log.source}: {log.error}", InputWarning, stacklevel=3)
        return self


def _trusted(recording: Recording, block: Block) -> Block:
    return replace(block, trusted=True)
