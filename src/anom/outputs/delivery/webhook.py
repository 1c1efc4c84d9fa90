"""Messages as JSON POSTs."""

import base64
import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, unquote_to_bytes
from urllib.request import getproxies, proxy_bypass

import urllib3

from anom.errors import InputError
from anom.outputs.delivery.network import split_address, tls_context, why_unreached
from anom.outputs.delivery.receiver import Message, NotNowError, RefusedError

CONNECT_TIMEOUT_S = 10.0
ANSWER_TIMEOUT_S = 60.0  # long, since a request that is given up may still be acted on, and then arrives twice
RETRIES_A_TURN = 2  # then the message makes way for others
BACKOFF_S = 0.25
PASSING_STATUSES = frozenset({408, 429, *range(500, 600)})


class _Retry(urllib3.Retry):
    """Leaves Retry-After to the outbox, which holds back the other messages too."""

    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        return not has_retry_after and super().is_retry(method, status_code)


class Webhook:
    """Only the host is ever shown, since a webhook's path is often its secret."""

    n_at_once = 8

    def __init__(self, url: str, certificate: Path | None = None) -> None:
        parts = split_address(url, "https", "http")
        self.name = f"webhook {parts.hostname}"
        self._address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        if not self._address.isascii() or re.search(r"\s", self._address):
            raise InputError("the webhook's address must have its spaces and accents escaped")
        self._headers = {
            "Content-Type": "application/json",
            "User-Agent": f"anom/{version('anomcore')}",
            "Connection": "close",  # a server that serves one connection at a time would wait on an idle one
        }
        if parts.username is not None:
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        self._retry = _Retry(
            RETRIES_A_TURN,
            read=0,  # one long wait for an answer is a whole turn
            allowed_methods=None,
            status_forcelist=PASSING_STATUSES,
            backoff_factor=BACKOFF_S,
            raise_on_status=False,
        )
        self._pool = _pool_for(
            parts,
            maxsize=self.n_at_once,
            timeout=urllib3.Timeout(connect=CONNECT_TIMEOUT_S, read=ANSWER_TIMEOUT_S),
            ssl_context=tls_context(certificate) if parts.scheme == "https" else None,
        )

    def send(self, message: Message) -> None:
        try:
            response = self._pool.request(
                "POST",
                self._address,
                body=json.dumps(message).encode(),
                headers=self._headers,
                retries=self._retry,
                redirect=False,  # it could turn the POST into a GET, and take the message to another host
                preload_content=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise NotNowError(why_unreached(error)) from None
        response.close()
        if response.status in PASSING_STATUSES:
            raise NotNowError(f"HTTP {response.status}", self._pause_s(response))
        if response.status >= 300:
            raise RefusedError(f"refused with HTTP {response.status}")

    def close(self) -> None:
        self._pool.clear()

    def _pause_s(self, response: urllib3.BaseHTTPResponse) -> float:
        try:
            return self._retry.get_retry_after(response) or 0.0
        except urllib3.exceptions.InvalidHeader:
            return 0.0


def _pool_for(parts: SplitResult, **settings: Any) -> urllib3.PoolManager:
    """urllib3 does not itself read https_proxy and no_proxy."""
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return urllib3.PoolManager(**settings)
    via = split_address(proxy if "://" in proxy else f"http://{proxy}", "http", "https")
    login = None if via.username is None else unquote(f"{via.username}:{via.password or ''}")
    return urllib3.ProxyManager(via.geturl(), proxy_headers=urllib3.make_headers(proxy_basic_auth=login), **settings)
