"""A sparse vector as one blob: a byte that gives the counts' width, the rising ids, the counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sitevec.features.base.errors import StoreError

_ID = np.dtype("<u4")
_COUNT = {width: np.dtype(f"<u{width}") for width in (1, 2, 4)}


def pack(ids: Sequence[int], counts: Sequence[int]) -> bytes:
    term_ids = np.array(ids, _ID)
    term_counts = np.array(counts, np.int64).clip(max=2**32 - 1)
    order = term_ids.argsort()
    largest = term_counts.max(initial=0)
    width = 1 if largest < 2**8 else 2 if largest < 2**16 else 4
    narrow = term_counts[order].astype(_COUNT[width])
    return bytes([width]) + term_ids[order].tobytes() + narrow.tobytes()


def unpack(
    blob: bytes, terms: int = 2**32
) -> tuple[NDArray[np.uint32], NDArray[np.unsignedinteger]]:
    """The term ids and their counts, as read-only views of the blob. Ids are under `terms`."""
    width = blob[0] if blob and isinstance(blob, bytes) else 0
    if width in _COUNT and not (len(blob) - 1) % (_ID.itemsize + width):
        size = (len(blob) - 1) // (_ID.itemsize + width)
        ids = np.frombuffer(blob, _ID, size, 1)
        # SciPy does not check its indices, and would crash on one that is too high.
        if not size or ids.max() < terms:
            return ids, np.frombuffer(blob, _COUNT[width], size, 1 + ids.nbytes)
    raise StoreError("the store is damaged: a page's vector cannot be read; restore a backup")


def counts_of(blobs: Sequence[bytes], terms: Sequence[int]) -> NDArray[np.float32]:
    """A row for each vector and a column for each term."""
    table = np.zeros((len(blobs), len(terms)), np.float32)
    for column, term in enumerate(terms):
        # Searching the bytes is several times faster than unpacking them.
        needle = term.to_bytes(_ID.itemsize, "little")
        for row, blob in enumerate(blobs):
            if (at := blob.find(needle, 1)) > 0:
                width = blob[0]
                end = 1 + (len(blob) - 1) // (_ID.itemsize + width) * _ID.itemsize
                while at > 0 and (at - 1) % _ID.itemsize:
                    at = blob.find(needle, at + 1)
                if 0 < at < end:
                    start = end + (at - 1) // _ID.itemsize * width
                    table[row, column] = int.from_bytes(blob[start : start + width], "little")
    return table
