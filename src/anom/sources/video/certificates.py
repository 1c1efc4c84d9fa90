"""Which servers are trusted. FFmpeg 8 checks none unless told, and seeks authorities in one fixed place."""

import os
import re
import socket
import ssl
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from anom.errors import InputError, describe

TLS_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}
WRONG_NAME_CODES = 62, 64  # OpenSSL's, for a host name and for an IP address
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


class Trust(NamedTuple):
    ca_file: str
    pinned_name: str | None = None  # in a camera's own certificate, which seldom names the camera's address

    def ffmpeg_options(self) -> dict[str, str]:
        name = {"verifyhost": self.pinned_name} if self.pinned_name else {}
        return {"tls_verify": "1", "ca_file": self.ca_file, **name}

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.check_hostname = self.pinned_name is None
        context.load_verify_locations(self.ca_file)
        return context


def trust_for(url: str, trusted_file: str | os.PathLike[str] | None, timeout_s: float) -> Trust:
    """The system's authorities, or else only those in `trusted_file`."""
    if trusted_file is None:
        import certifi

        return Trust(ssl.get_default_verify_paths().cafile or certifi.where())
    trust = Trust(os.fspath(trusted_file))
    try:
        context = trust.context()
    except OSError:
        raise InputError("the file given to --source-certificate cannot be read as PEM certificates") from None
    context.check_hostname = False
    listed = set(map(ssl.PEM_cert_to_DER_cert, _PEM.findall(Path(trusted_file).read_text("latin-1"))))
    try:
        shown, fields = _handshake(url, context, timeout_s)
    except (OSError, ValueError):
        return trust  # opening it will say why
    return trust._replace(pinned_name=_name_in(fields)) if shown in listed else trust


def objection_to(url: str, trust: Trust, timeout_s: float) -> str | None:
    """Why no secure connection can be made, which FFmpeg reports only as an error of input or output."""
    try:
        _handshake(url, trust.context(), timeout_s)
    except (OSError, ValueError) as error:
        return cause_of(error)
    return None


def cause_of(error: OSError | ValueError) -> str:
    """Without the host's name, which may be a piece of a password that was not escaped."""
    if isinstance(error, ssl.SSLCertVerificationError):
        why = "it is made out to another name" if error.verify_code in WRONG_NAME_CODES else error.verify_message
        return f"its certificate is not trusted ({why}): if it is the camera's own, give it with --source-certificate"
    if isinstance(error, ssl.SSLError):
        return f"no secure connection could be made ({error.reason})"
    return describe(error) if isinstance(error, OSError) else "the address is not valid"


def _handshake(url: str, context: ssl.SSLContext, timeout_s: float) -> tuple[bytes | None, Any]:
    """The server's certificate, as bytes and as fields. Nothing else is sent."""
    parts = urlsplit(url)
    if parts.scheme not in TLS_PORTS:
        return None, {}
    with (
        socket.create_connection((parts.hostname, parts.port or TLS_PORTS[parts.scheme]), timeout_s) as plain,
        context.wrap_socket(plain, server_hostname=parts.hostname) as secure,
    ):
        return secure.getpeercert(binary_form=True), secure.getpeercert()


def _name_in(fields: Any) -> str | None:
    names = [name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    names += [name for entry in fields["subject"] for kind, name in entry if kind == "commonName"]
    return names[0].strip() if names else None
