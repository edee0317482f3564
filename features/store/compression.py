"""Zstandard, which the standard library has from Python 3.14."""

import sys

from sitevec.features.base.errors import StoreError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["compress", "compress_against", "decompress", "zstd"]

# Level 1 takes half the time of the default, for a twentieth more space.
_compressor = zstd.ZstdCompressor(level=1)
_SMALLEST_DICTIONARY, _SMALLEST_WINDOW = 8, 2**10  # that Zstandard takes, in bytes


def compress(data: bytes) -> bytes:
    return _compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def compress_against(data: bytes, base: bytes) -> bytes:
    """What `data` shares with `base` takes next to no room. `decompress` needs the same base."""
    options: dict[int, int] = {
        zstd.CompressionParameter.window_log: (len(base + data) + _SMALLEST_WINDOW).bit_length(),
        zstd.CompressionParameter.enable_long_distance_matching: True,
    }
    return zstd.compress(data, options=options, zstd_dict=_dictionary(base))


def decompress(data: bytes, base: bytes | None = None) -> bytes:
    try:
        return zstd.decompress(data, None if base is None else _dictionary(base))
    except (zstd.ZstdError, TypeError):
        raise StoreError("the store is damaged: a page cannot be read; restore a backup") from None


def _dictionary(base: bytes) -> tuple[zstd.ZstdDict, int]:
    return zstd.ZstdDict(base.ljust(_SMALLEST_DICTIONARY), is_raw=True).as_prefix
