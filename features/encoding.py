"""Bytes to text."""


def decode(body: bytes, content_type: str = "") -> str:
    return body.decode("utf-8-sig", errors="replace")


def is_html(head: bytes, content_type: str) -> bool:
    return "html" in content_type.lower() or b"<html" in head.lower()
