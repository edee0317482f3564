"""What an error during a download means for its lease, in words that hold no secret."""

import logging
import socket
import ssl
from collections.abc import Iterator

from OpenSSL import SSL
from scrapy import exceptions
from service_identity import VerificationError
from twisted.internet.error import ConnectError

from sitevec.crawler.download.trust import has_roots
from sitevec.crawler.frontier.leases import Failed, Lease, Outcome, Returned, Skipped
from sitevec.crawler.web.errors import FetchError
from sitevec.features.store import causes
from sitevec.features.store.causes import Cause

logger = logging.getLogger(__name__)

# The first entry that fits an error, or one that led to it, names the cause.
_TRANSIENT: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    (exceptions.DownloadTimeoutError, TimeoutError): "timed out",
    (SSL.Error, ssl.SSLError): "TLS handshake failed",
    (exceptions.CannotResolveHostError, socket.gaierror): "host name not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    ConnectError: "cannot connect",
    ValueError: "malformed HTTP reply",
    (exceptions.DownloadFailedError, OSError): "connection lost",
}
_UNCHECKED = "or add -s DOWNLOAD_VERIFY_CERTIFICATES=False"


class Refused(exceptions.IgnoreRequest):
    """One of the crawl's rules forbids the request, and nothing was sent."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause.text)
        self.cause = cause


class Aborted(exceptions.IgnoreRequest):
    """The crawl is stopping, or this worker has lost its leases."""


class Postponed(exceptions.IgnoreRequest):
    """The request's turn is too far off to wait for it, and nothing was sent."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class LeaseEnded(exceptions.IgnoreRequest):
    """A middleware has ended the request's lease with an outcome of its own."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def outcome_of_error(lease: Lease, error: BaseException) -> Outcome:
    match error:
        case LeaseEnded():
            return error.outcome
        case Aborted():
            return Returned(lease)
        case Postponed():
            return Returned(lease, error.seconds, contacted=False)
        case Refused():
            return Skipped(lease, error.cause, contacted=False)
        case exceptions.IgnoreRequest():
            return Skipped(lease, causes.DROPPED.about("middleware"))
    logger.debug("Download of %s failed: %r", lease.url, error)
    explained = explain(error)
    return Failed(lease, explained.cause, explained.transient)


def explain(error: BaseException) -> FetchError:
    if isinstance(error, FetchError):
        return error
    if isinstance(error, exceptions.ResponseDataLossError):
        return FetchError(causes.TRUNCATED, transient=True)
    chain = list(_chain(error))
    if advice := next(filter(None, map(_certificate_advice, chain)), None):
        return FetchError(causes.NETWORK.about(f"TLS certificate not trusted: {advice}"))
    # Scrapy does not document this class, and its module is slow to import.
    if any(type(each).__name__ == "TunnelError" for each in chain):
        return FetchError(causes.NETWORK.about("the proxy refused the connection"), transient=True)
    # A ValueError that a handler did not wrap comes from a user's middleware, or from the URL.
    for kinds, text in _TRANSIENT.items() if not isinstance(error, ValueError) else ():
        if any(isinstance(each, kinds) for each in chain):
            return FetchError(causes.NETWORK.about(text), transient=True)
    return FetchError(causes.NETWORK.about(f"download error ({type(error).__name__})"))


def _chain(error: BaseException) -> Iterator[BaseException]:
    """An error, and those that led to it. Twisted keeps them in `reasons`."""
    yield error
    reasons = [failure.value for failure in getattr(error, "reasons", ())]
    for earlier in filter(None, (error.__cause__, *reasons)):
        yield from _chain(earlier)


def _certificate_advice(error: BaseException) -> str | None:
    if isinstance(error, VerificationError):
        return f"it is for another host; check the URL, {_UNCHECKED}"
    # pyOpenSSL has one class for all errors, and does not say why it rejected a certificate.
    rejected = isinstance(error, SSL.Error) and "certificate verify failed" in str(error)
    if not rejected and not isinstance(error, ssl.SSLCertVerificationError):
        return None
    if not has_roots():
        return "this system has no root certificates; install ca-certificates, or set SSL_CERT_FILE"
    return f"put a missing intermediate or root certificate in SSL_CERT_FILE, {_UNCHECKED}"
