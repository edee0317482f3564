"""Why a download gave no reply, in words that can be counted and that hold no secret."""

import errno
import socket
import ssl

import aiohttp


class FetchError(Exception):
    """`transient` if trying again may help."""

    def __init__(self, cause: str, *, transient: bool = False) -> None:
        super().__init__(cause)
        self.cause = cause
        self.transient = transient


class Refused(FetchError):
    """The address guard said no, and nothing was sent."""


class Aborted(FetchError):
    """The crawl is stopping."""


def too_large(limit: int) -> FetchError:
    size = f"{limit // 2**20} MiB" if limit % 2**20 == 0 else f"{limit:,} bytes"
    return FetchError(f"larger than the limit of {size}")


def explain(error: Exception) -> FetchError:
    match error:
        case TimeoutError():
            cause = "timed out"
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "").partition(",")[0]
            return FetchError(f"TLS certificate not trusted ({reason})")
        case aiohttp.ClientSSLError() | ssl.SSLError():
            cause = "TLS handshake failed"
        case aiohttp.ClientProxyConnectionError():
            cause = "cannot connect to the proxy"
        case aiohttp.ClientHttpProxyError():
            cause = f"the proxy answered HTTP {error.status}"
        case aiohttp.ClientConnectorDNSError() | socket.gaierror():
            cause = "host name not found"
        case aiohttp.ClientPayloadError():
            cause = "truncated reply"
        case aiohttp.ClientResponseError():
            cause = "malformed HTTP reply"
        case OSError(errno=errno.ECONNREFUSED):
            cause = "connection refused"
        case aiohttp.ClientConnectorError():
            cause = "cannot connect"
        case ValueError():
            return FetchError("URL cannot be requested")
        case _:
            cause = "connection lost"
    return FetchError(cause, transient=True)
