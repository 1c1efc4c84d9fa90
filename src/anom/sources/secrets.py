"""Keeping passwords out of everything that is shown or saved."""

import os
import re
from urllib.parse import quote

from anom.errors import InputError

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_IN_PATH = re.compile(r"(?i)((?:password|passwd|pwd|pass|token|secret|key|auth)=)[^&/;]*")


def is_url(source: object) -> bool:
    return isinstance(source, str) and _URL.match(source) is not None


def redacted(source: str) -> str:
    """A URL without its user, password or query values. Other names are returned as they are."""
    if not is_url(source):
        return source
    scheme, rest = source.split("://", 1)
    # Cut at the last @, not as a URL parser would: people leave /, ? and # unescaped in passwords.
    path, mark, query = rest.rpartition("@")[2].partition("?")
    query = re.sub(r"=[^&]*", "=***", query) if "=" in query else "***" * bool(query)
    return f"{scheme}://" + _SECRET_IN_PATH.sub(r"\1***", path) + mark + query


def expanded(url: str) -> str:
    """`url` with each ${NAME} taken from the environment, escaped."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InputError(f"the environment variable {match[1]} is not set")
        return quote(os.environ[match[1]], safe="")

    return _VARIABLE.sub(value, url)
