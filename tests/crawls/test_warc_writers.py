"""A WARC file stays sound when its writers are stopped or killed."""

import fcntl
import gzip
import resource
import signal
import subprocess
import sys

import psutil
import pytest

from sitevec.crawler.download.archives.captures import Holder
from sitevec.crawler.download.archives.warc import scan
from sitevec.crawler.download.archives.writer import Appender, cut_torn_end

from support.cli import crawl_words, wait_until
from support.server import tree
from support.warc import SITE, response


def mended(path, data):
    path.write_bytes(data)
    with path.open("a+b") as file:
        cut_torn_end(file)
    return path.read_bytes()


def test_a_held_lock_stops_no_crawl_and_a_torn_end_is_mended(serve, sitevec):
    site, file = serve(tree(4)), sitevec.folder / "a.warc.gz"
    file.write_bytes(gzip.compress(response("a", "A")))
    with file.open("rb") as stopped_worker:
        fcntl.flock(stopped_worker, fcntl.LOCK_EX)
        assert "keeps" in sitevec.crawl(site.url(), warc=file.name).stderr
    with file.open("ab") as killed_worker:
        killed_worker.write(gzip.compress(response("b", "B"))[:-30])
    sitevec.crawl(site.url(), warc=file.name)
    assert [each.holder for each in scan(file)] == [Holder.WARC] * 9
    assert gzip.decompress(file.read_bytes())
    assert not list(sitevec.folder.glob(".*"))


def test_the_next_writer_finishes_the_record_of_a_killed_one(tmp_path):
    def die_past_100_bytes():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    file = tmp_path / "a.warc"
    file.write_bytes(b"a" * 60)
    program = (
        "import pathlib, signal, sys; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "from sitevec.crawler.download.archives.writer import Appender\n"
        "Appender(pathlib.Path(sys.argv[1]), b'').add(b'b' * 60)"
    )
    command = [sys.executable, "-B", "-c", program, file]
    killed = subprocess.run(command, preexec_fn=die_past_100_bytes, check=False)
    assert (killed.returncode, file.stat().st_size) == (-signal.SIGXFSZ, 100)
    Appender(file, b"").add(b"c")
    assert file.read_bytes() == b"a" * 60 + b"b" * 60 + b"c"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_only_a_torn_last_record_is_cut_off(tmp_path, pack):
    file, whole = tmp_path / "a.warc", pack(response("a", "A"))
    for size in range(len(whole)):
        assert mended(file, whole + whole[:size]) == whole, size
        assert mended(file, whole[:size]) == b"", size
    for kept in (
        whole * 2,
        whole + whole[:50] + whole,
        whole + b"my notes",
        pack(b"my notes")[:-1],
        whole + pack(response("b", response("c", "a page that quotes a record").decode())),
        gzip.compress(response("a", "A") * 3)[:-9],
    ):
        assert mended(file, kept) == kept


def test_the_others_go_on_when_a_worker_stops_halfway_through_a_record(serve, sitevec):
    site, file = serve(tree(20)), sitevec.folder / "a.warc.gz"
    (sitevec.folder / "stopping.py").write_text(STOPS_ONCE)
    settings = {"EXTENSIONS": {"stopping.Extension": 0}, "SITEVEC_LEASE_SECONDS": 3}
    crawl = sitevec.start_crawl(site.url(), warc=file.name, workers=2, settings=settings)
    wait_until(lambda: sitevec.page_count() == 20)
    sitevec.finish(crawl)
    assert not psutil.pid_exists(int((sitevec.folder / "stopped").read_text()))
    assert sorted({each.url for each in scan(file)}) == sitevec.urls()
    assert gzip.decompress(file.read_bytes())


STOPS_ONCE = """
import os, pathlib, signal
from sitevec.crawler.download.archives import writer

append = writer._append

def append_half_and_stop(file, data, undo_to):
    if undo_to > 2000 and not os.path.exists("stopped"):
        pathlib.Path("stopped").write_text(str(os.getpid()))
        append(file, data[: len(data) // 2], undo_to)
        os.kill(os.getpid(), signal.SIGSTOP)
    append(file, data, undo_to)

class Extension:
    def __init__(self):
        writer._append = append_half_and_stop
"""


def test_a_full_disk_leaves_a_sound_file_and_a_run_that_resumes(serve, sitevec):
    def limit_file_sizes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 3000, size + 3000))

    site, file = serve(tree(6)), sitevec.folder / "a.warc"
    size = file.write_bytes(response("old", "a" * 5_000_000))
    words = crawl_words(site.url(), warc=file.name)
    assert (
        "cannot write to a.warc"
        in sitevec.run(*words, status=1, preexec_fn=limit_file_sizes).stderr
    )
    assert {each.holder for each in scan(file)} == {Holder.WARC}
    sitevec.run(*words)
    assert sitevec.query("SELECT id, pages FROM runs") == [(1, 6)]
    assert {each.url for each in scan(file)} == {f"{SITE}old", *sitevec.urls()}
