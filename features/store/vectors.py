"""A sparse vector as one blob: a byte that gives the counts' width, the rising ids, the counts."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sitevec.features.base.errors import StoreError

_ID = np.dtype("<u4")
_COUNT = {width: np.dtype(f"<u{width}") for width in (1, 2, 4)}


def pack(ids: ArrayLike, counts: Iterable[int]) -> bytes:
    term_ids = np.asarray(ids, _ID)
    term_counts = np.minimum(np.fromiter(counts, np.int64), 2**32 - 1)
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


def counts_of(blobs: Sequence[bytes], terms: Sequence[int]) -> NDArray[np.int64]:
    """A row for each vector and a column for each term, by one binary search in all at once."""
    data = b"".join([*blobs, bytes(2 * _ID.itemsize)])
    number_at = np.ndarray(len(data) - _ID.itemsize, _ID, data, strides=(1,))  # at every byte
    lengths = np.array([len(blob) for blob in blobs], np.int64)[:, None]
    starts = lengths.cumsum()[:, None] - lengths + 1
    widths = np.frombuffer(data, np.uint8)[starts - 1].astype(np.int64)
    sizes = (lengths - 1) // (_ID.itemsize + widths)
    wanted, low, high = np.array(terms, np.int64), np.zeros((len(blobs), len(terms)), int), sizes
    for _ in range(int(sizes.max(initial=0)).bit_length()):
        middle = (low + high) // 2
        is_before = (middle < high) & (number_at[starts + _ID.itemsize * middle] < wanted)
        low, high = np.where(is_before, middle + 1, low), np.where(is_before, high, middle)
    is_found = (low < sizes) & (number_at[starts + _ID.itemsize * low] == wanted)
    counts = number_at[starts + _ID.itemsize * sizes + widths * low] & (256**widths - 1)
    return np.where(is_found, counts, 0)
