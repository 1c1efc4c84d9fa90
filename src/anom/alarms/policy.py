"""What the user wants to hear of."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from anom.errors import InputError

Kinds = str | Iterable[str]


@dataclass(frozen=True)
class Policy:
    threshold: float
    ignored: frozenset[str] = frozenset()  # kinds of event


def kinds_named(names: Kinds, known: Collection[str]) -> frozenset[str]:
    """One name or several, which may also be separated by commas, or spelt as the report shows them."""
    listed = ",".join(map(str, [names] if isinstance(names, str) else names)).split(",")
    kinds = frozenset("_".join(name.lower().replace("-", " ").split()) for name in listed) - {""}
    if unknown := kinds - set(known):
        raise InputError(f"there is no kind of event {min(unknown)!r} to ignore; there are {', '.join(sorted(known))}")
    return kinds
