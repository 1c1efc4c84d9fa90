"""The one check that input is of the kind that the model learnt from. What is not goes unjudged, and is said."""

from collections import deque
from dataclasses import replace

from anom.pipeline.blocks import BATCH_BYTES, Block, concatenated
from anom.pipeline.stages import Model, Pipeline
from anom.sources.log import SourceLog

FIRST_BYTES = 16_384  # of features, before live input is first checked
GROWTH = 0.25  # of the features last checked, that must be new before the next check


class InputCheck:
    """Judges one source by its latest features. With no `model`, it checks only that they can be used at all."""

    def __init__(self, pipeline: Pipeline, model: Model | None, log: SourceLog) -> None:
        self.cause: str | None = None  # why the latest input does not match
        self._pipeline, self._model, self._log = pipeline, model, log
        self._recent: deque[Block] = deque()
        self._n_recent = self._n_new = 0  # bytes
        self._new_since_s = 0.0
        self._has_matched = False

    def admitted(self, blocks: list[Block]) -> list[Block]:
        """Consecutive `blocks`, or none of them."""
        if blocks[0].axes == "video":  # its view is checked frame by frame
            return blocks
        was_refused, whole = self.cause is not None, concatenated(blocks)
        self._remember(whole)
        if whole.last or self._n_new >= max(FIRST_BYTES, GROWTH * self._n_recent):
            self.cause = self._pipeline.mismatch(self._model, concatenated(list(self._recent)), self._has_matched)
            self._has_matched |= self.cause is None and self._n_recent >= BATCH_BYTES / 2
            self._n_new = 0
        if self.cause is None:
            return [replace(blocks[0], fresh=True), *blocks[1:]] if was_refused else blocks
        # Live input is found out only after some of it has passed, and that was not judged either.
        self._log.add_condition("track_mismatch", self._new_since_s, whole.end_s, blind=True)
        self._log.fail(self.cause)
        self._new_since_s = whole.end_s
        return []

    def _remember(self, block: Block) -> None:
        if block.fresh:
            self._recent, self._n_recent, self._n_new = deque(), 0, 0
        if block.fresh or (self.cause is None and not self._n_new):
            self._new_since_s = block.start_s
        n_bytes = sum(array.nbytes for array in block.arrays.values())
        if n_bytes or not self._recent:
            self._recent.append(block)
        self._n_recent, self._n_new = self._n_recent + n_bytes, self._n_new + n_bytes
        while self._n_recent > BATCH_BYTES and len(self._recent) > 1:
            self._n_recent -= sum(array.nbytes for array in self._recent.popleft().arrays.values())
