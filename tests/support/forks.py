"""Running the command line in a forked process that has its imports done, to save a second each."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "scrapy.cmdline",
        "scrapy.commands.shell",
        "scrapy.core.downloader.handlers.http11",
        "scrapy.extensions.remote_control",
        "sitevec.crawler.components.scheduler",
        "sitevec.crawler.cli.launch",
        "sitevec.crawler.spiders.site",
        "sitevec.features.matrix.export",
    ]
)


def run_forked(words, folder, environment, seconds):
    """Returns the exit status, stdout and stderr."""
    with tempfile.TemporaryDirectory() as outputs:
        out, err = Path(outputs, "out"), Path(outputs, "err")
        process = _CONTEXT.Process(target=_command, args=(words, folder, environment, out, err))
        process.start()
        process.join(seconds)
        if process.is_alive():
            process.kill()
            process.join()
            raise TimeoutError(err.read_text())
        return process.exitcode, out.read_text(), err.read_text()


def _command(words, folder, environment, out, err):
    from sitevec.crawler.cli import main

    for descriptor, path in ((1, out), (2, err)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["sitevec", *words]
    main()
