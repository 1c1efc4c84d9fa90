"""Fetching the parts of an HLS playlist, since FFmpeg does not pass its TLS settings on to them."""

import base64
import io
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

import av

from anom.sources.video.certificates import Trust, cause_of

MOST_BYTES = 1 << 28  # in one part
ENCRYPTED = "crypto+"


class Fetcher:
    """`open` serves as PyAV's `io_open`. It keeps its `failure`, since PyAV would print an exception with the URL."""

    def __init__(self, trust: Trust, timeout_s: float) -> None:
        self.failure: str | None = None
        self._timeout_s, self._logins = timeout_s, request.HTTPPasswordMgrWithDefaultRealm()
        self._opener = request.build_opener(
            request.HTTPSHandler(context=trust.context()),
            request.HTTPDigestAuthHandler(self._logins),
            request.HTTPBasicAuthHandler(self._logins),
        )

    def home_of(self, url: str) -> str:
        """Where a playlist is after redirects, since its parts are named from there."""
        return self._fetch(url, {})[0]

    def open(self, url: str, flags: int, options: dict[str, str]) -> io.BytesIO:
        stretch = f"bytes={options.get('offset', 0)}-{int(options.get('end_offset', 0)) - 1}"
        content = self._fetch(url.removeprefix(ENCRYPTED), {"Range": stretch} if "end_offset" in options else {})[1]
        return io.BytesIO(self._decrypted(content, options) if content and url.startswith(ENCRYPTED) else content)

    def _fetch(self, url: str, headers: dict[str, str]) -> tuple[str, bytes]:
        try:
            asked = request.Request(self._without_login(url), headers=headers)
            with self._opener.open(asked, timeout=self._timeout_s) as response:
                content = response.read(MOST_BYTES)
            if len(content) < MOST_BYTES:
                return response.url, content
            cause = "it is too long"
        except HTTPError as error:
            with error:
                cause = f"the server answered {error.code}"
        except URLError as error:
            cause = cause_of(error.reason if isinstance(error.reason, OSError) else ValueError())
        except (OSError, ValueError) as error:
            cause = cause_of(error)
        except HTTPException:
            cause = "the exchange broke off"
        self.failure = f"a part of the playlist could not be fetched: {cause}"
        return url, b""

    def _without_login(self, url: str) -> str:
        """The login is kept, for that server alone."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise ValueError("a playlist on the web may name nothing else")
        host = parts.netloc.rpartition("@")[2]
        if parts.username is not None:
            login = unquote(parts.username), unquote(parts.password or "")
            self._logins.add_password(None, f"{parts.scheme}://{host}/", *login)
        return parts._replace(netloc=host).geturl()

    def _decrypted(self, content: bytes, options: dict[str, str]) -> bytes:
        inline = f"{ENCRYPTED}data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
        try:
            with av.open(inline, format="data", options={name: options[name] for name in ("key", "iv")}) as plain:
                return b"".join(map(bytes, plain.demux()))
        except av.FFmpegError:
            self.failure = "a part of the playlist could not be decrypted"
            return b""
