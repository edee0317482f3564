"""A cache of the codes of words that looks up a whole page at once, with no string for a word."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

CODE_BITS = 18
_KEPT_BYTES = 16  # A longer chunk is not cached.
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it loses nothing, and mixes the high bits.

# Tables that turn into spaces what parts chunks. Any byte outside ASCII stays in its chunk.
BY_SPACES = bytes(32 if b <= 32 else b for b in range(256))
BY_LETTERS = bytes(b if b > 127 or chr(b).isalpha() else 32 for b in range(256)).lower()


class ChunkCache:
    """Cuts text into chunks by the table `cut`, and asks `encode` for the codes of unknown ones.

    A code is above 0 and has `CODE_BITS` bits. A chunk's fingerprint has 64: the high ones choose
    its slot, which holds the others and its code, or 0 if it has none.
    """

    def __init__(self, cut: bytes, encode: Callable[[str], Sequence[int]]) -> None:
        self._cut = cut
        self._encode = encode
        self._slots = np.zeros(2**CODE_BITS, np.uint64)

    def encode(self, texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The codes of all texts, and bounds: text `n` has those from bound `n` to `n + 1`."""
        parts = [text.encode("utf-8", "replace") for text in texts]
        data = b" ".join([b"", *parts, b" " * _KEPT_BYTES]).translate(self._cut)
        is_space = np.frombuffer(data, np.uint8) == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        codes, sizes = self._look_up(data, edges[::2], edges[1::2])
        offsets = np.array([0, *(len(part) + 1 for part in parts)]).cumsum()
        before = np.concatenate([[0], sizes.cumsum()])
        return codes, before[edges.searchsorted(offsets, "right") // 2]

    def _look_up(
        self, data: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]
    ) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The codes of the chunks, and how many each has."""
        lengths = ends - starts
        prints = _fingerprints(data, starts, lengths)
        slots, checks = (prints >> (64 - CODE_BITS)).view(np.int64), prints << CODE_BITS
        cached = self._slots.take(slots) ^ checks
        is_long = lengths > _KEPT_BYTES
        missed = np.flatnonzero((cached >= 2**CODE_BITS) | is_long)
        sizes = (cached > 0).astype(np.intp)
        if not len(missed):
            return cached.astype(np.uint32).repeat(sizes), sizes

        # A new chunk is encoded once, however often it occurs. A long one counts as new each time.
        names = np.where(is_long[missed], missed.view(np.uint64), prints[missed])
        _, firsts, which = np.unique(names, return_index=True, return_inverse=True)
        new = missed[firsts]
        spans = zip(starts[new].tolist(), ends[new].tolist(), strict=True)
        found = [self._encode(data[start:end].decode()) for start, end in spans]
        sizes[missed] = np.array([len(each) for each in found])[which]
        cached[missed] = np.array([each[0] if each else 0 for each in found], np.uint64)[which]
        kept = new[(sizes[new] <= 1) & ~is_long[new]]
        self._slots[slots[kept]] = checks[kept] | cached[kept]
        # So far, each chunk stands for as many copies of its first code as it has codes.
        codes, is_several = cached.astype(np.uint32).repeat(sizes), sizes > 1
        several = [code for place in which[is_several[missed]].tolist() for code in found[place]]
        codes[is_several.repeat(sizes)] = several
        return codes, sizes


def _fingerprints(
    data: bytes, starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> NDArray[np.uint64]:
    """A hash of each chunk's first 16 bytes, which are read as two numbers."""
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    head = eights[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    tail = (eights[starts + 8] & _FIRST_BYTES.take(lengths - 8, mode="clip")) * _ODD
    prints: NDArray[np.uint64] = (head ^ tail ^ (tail >> 32)) * _ODD
    return prints
