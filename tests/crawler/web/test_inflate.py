import gzip
import random
import zlib

import brotli
import pytest

from sitevec.crawler.web.errors import FetchError
from sitevec.crawler.web.inflate import inflate
from sitevec.features.store.compression import zstd

TEXT = random.Random(0).randbytes(300).hex().encode()
PACKERS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstd.compress),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
]


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
def test_whole_cut_and_oversized_bodies(coding, pack):
    packed = pack(TEXT)
    assert inflate(packed, coding, len(TEXT)) == TEXT
    for length in range(1, len(packed)):
        with pytest.raises(FetchError):
            inflate(packed[:length], coding, 10**6)
    assert 10**5 < len(inflate(pack(bytes(10**7)), coding, 10**5)) < 3 * 10**5


def test_what_servers_get_wrong():
    assert inflate(b"<html>", "gzip", 99) == inflate(b"<html>", "utf-8", 99) == b"<html>"
    assert inflate(gzip.compress(b"a") + gzip.compress(b"b") + b"\n", "gzip", 99) == b"ab"
