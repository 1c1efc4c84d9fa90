"""Writing files so that a crash or a full disk leaves the old ones whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(*targets: Path) -> Iterator[list[Path]]:
    """Give a draft path for each target. The drafts take the targets' places only once all are on disk."""
    drafts = [target.with_name(f".draft-{secrets.token_hex(6)}{target.suffix}") for target in targets]
    try:
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
        yield drafts
        for draft in drafts:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(targets[0])) from None
    finally:
        for draft in drafts:
            if draft.exists():
                draft.unlink()
