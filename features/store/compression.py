"""Zstandard, which the standard library has from Python 3.14."""

import sys

from sitevec.features.base.errors import StoreError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["compress", "decompress", "zstd"]

# Level 1 takes half the time of the default, for a twentieth more space.
_compressor = zstd.ZstdCompressor(level=1)


def compress(data: bytes) -> bytes:
    return _compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes) -> bytes:
    try:
        return zstd.decompress(data)
    except (zstd.ZstdError, TypeError):
        raise StoreError("the store is damaged: a page cannot be read; restore a backup") from None
