"""Whether a WARC record's bytes match its digests."""

import hashlib
from base64 import b32encode, b64encode, urlsafe_b64encode
from typing import IO, Any


def has_digest(payload: IO[bytes], head: bytes, stated: str) -> bool:
    """Whether `head` and the rest of `payload` match. The standard leaves the encoding open."""
    algorithm, _, value = stated.rstrip("=").partition(":")
    try:
        hasher = hashlib.new(algorithm, head)
    except ValueError:
        return False
    while chunk := payload.read(2**16):
        hasher.update(chunk)
    forms = (
        encode(hasher.digest()).decode() for encode in (b32encode, b64encode, urlsafe_b64encode)
    )
    return value.lower() in (hasher.hexdigest(), *(form.rstrip("=").lower() for form in forms))


def verdict(record: Any, matches_unchunked: bool) -> bool | None:
    """Of a record that is read to its end. None if it has no digest that can be checked.

    Writers disagree on what a payload is, so the digest of the whole block decides if there is one.
    """
    problems = " ".join(record.digest_checker.problems)
    if record.rec_headers.get_header("WARC-Block-Digest") and "name in block" not in problems:
        return None if record.rec_type == "revisit" else "block digest failed" not in problems
    if "payload digest failed" in problems:
        return matches_unchunked
    return record.digest_checker.passed or None
