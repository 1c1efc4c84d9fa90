"""What webhooks and brokers share: their addresses, TLS, and words for why they were not reached."""

import ssl
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from anom.errors import InputError, describe
from anom.sources.secrets import expanded


def split_address(url: str, *schemes: str) -> SplitResult:
    """The error does not repeat the address, in which a misplaced password could not be told from the rest."""
    address = expanded(url)
    try:
        parts = urlsplit(address)
        has_host = (parts.hostname or "").encode("idna") and parts.port != 0
        if parts.scheme in schemes and has_host and "@" not in parts.path + parts.fragment + _bare_query(parts):
            return parts
    except ValueError:
        pass
    raise InputError(f"the address must look like {schemes[0]}://host:port/path with any / ? # in its password escaped")


def _bare_query(parts: SplitResult) -> str:
    """In user:12?34@host, the user would be taken for the host."""
    return "" if parts.path else parts.query.partition("=")[0]


def tls_context(certificate: Path | None) -> ssl.SSLContext:
    """Trusts the system's authorities, and `certificate`: a receiver's own, or its authority's."""
    context = ssl.create_default_context()
    if certificate:
        try:
            context.load_verify_locations(certificate)
        except OSError as error:
            cause = "not a certificate in PEM form" if isinstance(error, ssl.SSLError) else describe(error)
            raise InputError(f"{certificate}: {cause}") from None
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def why_unreached(error: BaseException | None) -> str:
    """From the system's error beneath a library's, whose own text may hold the address."""
    while error is not None and not isinstance(error, OSError):
        wrapped = (argument for argument in error.args if isinstance(argument, BaseException))
        error = next(wrapped, error.__cause__ or error.__context__)
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')}): see --receiver-certificate"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason or type(error).__name__})"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return f"not reached ({describe(error)})" if error else "its answer was not understood"
