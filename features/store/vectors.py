"""A sparse vector as one blob: a byte that gives the counts' width, the rising ids, the counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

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


def unpack(blob: bytes) -> tuple[NDArray[np.uint32], NDArray[np.unsignedinteger]]:
    """The term ids and their counts, as read-only views of the blob."""
    width = blob[0]
    size = (len(blob) - 1) // (_ID.itemsize + width)
    ids = np.frombuffer(blob, _ID, size, 1)
    return ids, np.frombuffer(blob, _COUNT[width], size, 1 + ids.nbytes)
