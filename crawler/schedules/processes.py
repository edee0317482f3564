"""Running sitevec's commands for the service, in processes that do not outlive it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import NamedTemporaryFile

from sitevec.crawler.output.result import RESULT_FILE, read_result
from sitevec.crawler.output.terminal import say
from sitevec.crawler.run.workers import start_process

_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S*(?=@)")


def run_command(words: list[str], folder: str, store: str) -> tuple[int, str]:
    """Run sitevec, passing its log on. Returns its status, and its summary or error."""
    with NamedTemporaryFile("r") as result:
        env = {"SITEVEC_STORE": store, RESULT_FILE: result.name}
        try:
            process = start_process(words, env, cwd=folder, stderr=PIPE, errors="replace")
        except OSError as error:
            return 1, f"cannot start in {folder}: {error.strerror}"
        # A supervised crawl notices by itself that the service is gone.
        with (
            process,
            ending_with_service(None if "--supervised" in words else process.pid, "TERM"),
        ):
            try:
                for line in process.stderr or ():
                    say(f"  {_without_passwords(line.rstrip())}")
                process.wait()
            except KeyboardInterrupt:
                process.terminate()
                with suppress(TimeoutExpired):
                    process.communicate(timeout=20)
                raise
        line = read_result(result).get("line", f"ended with status {process.returncode}")
        return process.returncode, _without_passwords(line)


def _without_passwords(text: str) -> str:
    """Scrapy logs the whole URL of an output."""
    return _PASSWORD.sub(r"\1***", text)


@contextmanager
def ending_with_service(group: int | None, signal_name: str) -> Iterator[None]:
    """Signal a process group if the service is killed, or it could overtake the next service's."""
    if group is None:
        yield
        return
    # Nothing is written to the pipe, so `read` returns only when this process is gone.
    script = f"read _; kill -s {signal_name} -- -{group}"
    with Popen(script, shell=True, stdin=PIPE, stderr=DEVNULL, start_new_session=True) as watcher:
        try:
            yield
        finally:
            watcher.kill()
