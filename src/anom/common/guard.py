"""The one way in which files are written or deleted.

A file is replaced or removed only if anom wrote it, in the same form. A crash or a full disk leaves the old one whole.
"""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from anom.common.forms import Form
from anom.errors import OverwriteError

_DRAFT = re.compile(r"\.draft-[0-9a-f]{12}(\..*)?")


def require_writable(targets: Mapping[Path, Form]) -> None:
    """Fail now, and not after the long work, if these could not be written."""
    with ExitStack() as stack:
        _open_drafts(targets, stack)


@contextmanager
def replacing(targets: Mapping[Path, Form]) -> Iterator[list[Path]]:
    """Give a draft path for each target. The drafts take the targets' places only once all are on disk."""
    with ExitStack() as stack:
        drafts = _open_drafts(targets, stack)
        with _naming(next(iter(targets))):
            yield [Path(draft.name) for draft in drafts]
            for draft in drafts:
                os.fsync(draft.fileno())
        require_ours(targets)  # one may have appeared meanwhile
        for draft, target in zip(drafts, targets, strict=True):
            _close_on_windows(draft)
            Path(draft.name).replace(target.resolve())


def write_text(path: Path, form: Form, text: str) -> None:
    with replacing({path: form}) as (draft,):
        draft.write_text(text, encoding="utf-8")


def remove(path: Path, form: Form) -> None:
    """Anything else of that name stays."""
    if form.fits(path):
        path.unlink()


def require_ours(targets: Mapping[Path, Form]) -> None:
    for path, form in targets.items():
        if path.exists() and not (form.fits(path) or (path.is_file() and not path.stat().st_size)):
            raise OverwriteError(f"{path}: this is not {form.noun} that anom wrote, so it will not be replaced")
        if path.exists() and not os.access(path, os.W_OK):
            raise OverwriteError(f"{path}: it is read-only, so it will not be replaced")


def _open_drafts(targets: Mapping[Path, Form], stack: ExitStack) -> list[IO[bytes]]:
    require_ours(targets)
    return [stack.enter_context(_draft(target)) for target in targets]


@contextmanager
def _draft(target: Path) -> Iterator[IO[bytes]]:
    """An empty file beside the target, or beside what it links to, with its owner and permissions."""
    with ExitStack() as stack:
        with _naming(target):
            real = target.resolve()
            real.parent.mkdir(parents=True, exist_ok=True)
            _sweep(real.parent)
            while True:
                path = real.with_name(f".draft-{secrets.token_hex(6)}{real.suffix}")
                stack.callback(path.unlink, missing_ok=True)
                file = stack.enter_context(path.open("xb"))
                with suppress(OSError):  # a file system without locks, on which nothing is swept
                    _lock(file, wait=True)
                if path.exists():  # else another process swept it before it was locked
                    break
            if real.exists():
                shutil.copymode(real, path)
                with suppress(PermissionError, AttributeError):  # only root gives files away, and not on Windows
                    os.chown(path, real.stat().st_uid, real.stat().st_gid)
        yield file


def _sweep(folder: Path) -> None:
    """Remove the drafts of processes that were killed. Those of the living are locked."""
    for path in folder.glob(".draft-*"):
        if _DRAFT.fullmatch(path.name):
            with suppress(OSError), path.open("r+b") as file:
                _lock(file, wait=False)
                _close_on_windows(file)
                path.unlink()


def _close_on_windows(file: IO[bytes]) -> None:
    """Windows moves and deletes no file that is open, which there takes the place of a lock."""
    if sys.platform == "win32":
        file.close()


def _lock(file: IO[bytes], wait: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    """Users know the target, and not its draft."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(target)) from None
