"""A tree of dataclasses, arrays and plain values as a zip of a JSON header and .npy files. No pickle."""

import io
import json
import math
import types
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from anom.common import forms, guard
from anom.errors import InputError

MAX_BYTES = 1 << 30  # unpacked
HEADER = "header.json"
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    ArithmeticError,
    RuntimeError,
    AttributeError,
    SyntaxError,
)


def write(path: Path, content: dict[str, Any]) -> None:
    """Save `content`, whose values are dataclasses, tuples, dicts, arrays and plain values."""
    arrays: dict[str, np.ndarray] = {}
    header = _flatten(content, "", arrays)
    with (
        guard.replacing({path: forms.MODEL}) as (draft,),
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(HEADER, json.dumps(header, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), allow_pickle=False)


def _flatten(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[f"{name[1:]}.npy"] = value
        return f"{name[1:]}.npy"
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _flatten(item, f"{name}/{key}", arrays) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_flatten(item, f"{name}/{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def schema_of(kind: Any) -> Any:
    """The names and types of all that `Reader.build` would need for `kind`."""
    if is_dataclass(kind):
        return {name: schema_of(hint) for name, hint in _field_types(kind).items()}
    if arguments := get_args(kind):
        return [schema_of(argument) for argument in arguments]
    return "..." if kind is ... else kind.__name__


def _field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


class Reader:
    """An open archive. Within `with`, any sign of damage becomes an InputError that names the file."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> "Reader":
        try:
            self._archive = zipfile.ZipFile(self._path)
        except (OSError, *DAMAGE) as error:
            cause = error.strerror if isinstance(error, OSError) else "not an anom model, or cut short"
            raise InputError(f"{self._path}: {cause}") from None
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        self._archive.close()
        if isinstance(error, (OSError, *DAMAGE)) and not isinstance(error, InputError):
            raise InputError(f"{self._path}: the model is damaged ({' '.join(str(error).split())[:200]})") from None

    def header(self) -> dict[str, Any]:
        if sum(member.file_size for member in self._archive.infolist()) > MAX_BYTES:
            raise InputError(f"{self._path}: the model unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        if HEADER not in self._archive.namelist():
            raise InputError(f"{self._path}: not an anom model")
        return json.loads(self._archive.read(HEADER))

    def build(self, kind: Any, value: Any, subclasses: Mapping[str, type] | None = None) -> Any:
        """A header value as the type `kind`. Dataclasses check their own shapes as they are made.

        A dict of some base class holds, under each key, the one of `subclasses` with that name.
        """
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is types.UnionType:
            return None if value is None else self.build(arguments[0], value)
        if origin is tuple:
            kinds = [arguments[0]] * len(value) if arguments[-1] is ... else arguments
            return tuple(self.build(item_kind, item) for item_kind, item in zip(kinds, value, strict=True))
        if origin is dict:
            if subclasses and all(issubclass(subclass, arguments[1]) for subclass in subclasses.values()):
                return {key: self.build(subclass, value[key]) for key, subclass in subclasses.items()}
            return {key: self.build(arguments[1], item) for key, item in value.items()}
        if kind is np.ndarray:
            return value if isinstance(value, np.ndarray) else self._array(value)
        if isinstance(kind, type) and is_dataclass(kind):
            return kind(**{key: self.build(hint, value[key], subclasses) for key, hint in _field_types(kind).items()})
        fits = isinstance(value, int | float) and math.isfinite(value) if kind is float else isinstance(value, kind)
        if not fits:
            raise TypeError(f"{value!r} is not a {kind.__name__}")
        return value

    def _array(self, name: str) -> np.ndarray:
        # Not numpy.load, which would allocate whatever size a damaged header claims.
        content = self._archive.read(name)
        stream = io.BytesIO(content)
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        array = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()
        if not all(np.isfinite(column).all() for column in ([array[n] for n in dtype.names or ()] or [array])):
            raise ValueError(f"{name} holds a value that is not finite")
        return array
