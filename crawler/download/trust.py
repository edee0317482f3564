"""The system's root certificates. pyOpenSSL brings an OpenSSL that may not know their place."""

import os
import re
import ssl
from pathlib import Path

_USUAL_FOLDER = "/etc/ssl/certs"  # A Python from conda or uv may not look there.
_PEM_BODY = re.compile(rb"-----BEGIN[A-Z0-9]+-----([^-]+)")


def use_system_roots() -> None:
    """Point every OpenSSL in this process to them, unless the user has named others."""
    paths = ssl.get_default_verify_paths()
    # A file is parsed whole for each connection, and of a folder only the root that is needed.
    if folder := next(filter(_holds_roots, filter(None, (paths.capath, _USUAL_FOLDER))), None):
        folder = os.environ.setdefault("SSL_CERT_DIR", folder)
        # Many machines name their bundle too, which costs each open connection a megabyte.
        if paths.cafile and _roots_in(Path(paths.cafile)) <= _roots_in(
            *Path(folder).glob("*.[0-9]")
        ):
            os.environ.pop("SSL_CERT_FILE", None)
    elif paths.cafile:
        os.environ.setdefault("SSL_CERT_FILE", paths.cafile)


def _roots_in(*files: Path) -> set[bytes]:
    texts = (b"".join(file.read_bytes().split()) for file in files if os.access(file, os.R_OK))
    return {root for text in texts for root in _PEM_BODY.findall(text)}


def has_roots() -> bool:
    paths = ssl.get_default_verify_paths()
    in_file = paths.cafile is not None and Path(paths.cafile).stat().st_size > 0
    return in_file or (paths.capath is not None and _holds_roots(paths.capath))


def _holds_roots(folder: str) -> bool:
    """OpenSSL finds a certificate in a folder by a name such as 5ad8a5d6.0."""
    return any(Path(folder).glob("*.0"))
