"""WARC records, spelled out."""

import hashlib
from base64 import b32encode

from .server import page

SITE = "https://a.example/"
HTML = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def sha1(data):
    return "sha1:" + b32encode(hashlib.sha1(data).digest()).decode()


def record(path, block, kind="response", day=1, **fields):
    fields = {"Type": kind, "Target_URI": SITE + path, "Date": f"2024-01-0{day}T00:00:00Z"} | fields
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.1\r\n{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(path, title, **fields):
    body = page(title).encode()
    return record(path, HTML + b"\r\n" + body, Payload_Digest=sha1(body), **fields)
