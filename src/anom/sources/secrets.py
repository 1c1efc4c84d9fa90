"""Keeping passwords out of everything that is shown or saved."""

import os
import re
from urllib.parse import quote

from anom.errors import InputError

HIDDEN = "***"

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+:"
_URL = re.compile(f"{_SCHEME}//")
# A path keeps only one of the two slashes, and a password may hold spaces.
_ADDRESS_IN_TEXT = re.compile(rf"({_SCHEME}//?)((?:.*@)?\S+?)(?=:?\s|$)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{(\w+)\}")

_HOST = r"(?:\[[^]/?#@]*\]|[^:/?#@]*)(?::(?:\d*|\$\{\w+\}|port))?"  # "port" as in a message's example
_NUMERIC_HOST = r"(?:\d+(?:\.\d+){3}|\[[0-9A-Fa-f:]+\]|localhost)(?::\d+)?"
# What can be neither a user's name nor a piece of a password.
_SURE_HOST = re.compile(rf"(?:[^/?#]*@)?({_NUMERIC_HOST})(?=[/?#])|([\w-]+(?:\.[\w-]+)+)(?=[/?#])")
# Where a secret may begin after the host: the query, any value, the word for one, or a long token.
_SECRET = (
    r"\?|=|(?i:(?<![a-z])(?:pass(?:word|wd)?|pwd|token|secret|key|auth)[/:])"
    r"|(?<=/)(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{16,}(?![^/?#])"
)
_OPEN_SECRET = re.compile(rf"(?:^|@){_HOST}(?=[/?#]).*(?:{_SECRET})|^{_HOST}#", re.DOTALL)


def is_url(source: object) -> bool:
    return isinstance(source, str) and _URL.match(source) is not None


def redacted(source: str) -> str:
    """A URL without its user, password or query. Other names are returned as they are."""
    if not is_url(source):
        return source
    scheme, _, address = source.partition("://")
    return f"{scheme}://{public_part(address)}"


def redacted_text(text: str) -> str:
    """A message, with every address in it redacted."""
    return _ADDRESS_IN_TEXT.sub(lambda match: match[1] + public_part(match[2]), text)


def public_part(address: str) -> str:
    """What is no secret however `address`, a URL without its scheme, is read.

    People leave @, /, ? and # unescaped in passwords, so a URL parser would show pieces of them.
    """
    if sure := _SURE_HOST.match(address):
        return (sure[1] or sure[2]) + _public_path(address[sure.end() :])
    login, _, rest = address.rpartition("@")
    host = re.match(rf"{_HOST}(?=[/?#]|\Z)", rest)
    if host is None or _OPEN_SECRET.search(login):  # the last @ may lie inside a secret, and not end the login
        return HIDDEN
    return host[0] + _public_path(rest[host.end() :])


def _public_path(path: str) -> str:
    """Nothing tells where a secret ends, so all that follows its start is hidden."""
    secret = re.search(f"{_SECRET}|#|@", path)
    if secret is None:
        return path
    if secret[0] == "@" or (":" in path[: secret.start()] and "@" in path):  # another address, with its login
        return f"/{HIDDEN}"
    if secret[0] in "?#":
        return path[: secret.end()] + HIDDEN
    return path[: path.rfind("/", 0, secret.start()) + 1] + HIDDEN


def expanded(url: str) -> str:
    """`url` with each ${NAME} taken from the environment, escaped."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InputError(f"the environment variable {match[1]} is not set")
        return quote(os.environ[match[1]], safe="")

    return _VARIABLE.sub(value, url)
