"""Running the real commands on the example web, showing each as a user would type it."""

import os
import shlex
import subprocess
from pathlib import Path

from sitevec.crawler.cli.demo.web import build_web, edit_web, serving
from sitevec.crawler.output.terminal import program
from sitevec.crawler.run.workers import SITEVEC
from sitevec.features.base.errors import InputError, SitevecError

_MARKER = ".sitevec-demo"


def give_tour(folder: Path) -> None:
    _prepare(folder)
    web = build_web()
    with serving(web) as origin:
        print(f"Serving an example web at {origin}, and working in {folder}/", flush=True)
        crawl = ("crawl", "site", "-a", f"seeds={origin}/birds/")
        _run(folder, *crawl)
        edit_web(web)
        print("\nNow one page is edited, and another is taken down.", flush=True)
        _run(folder, *crawl)
    _run(folder, "changes")
    _run(folder, "export", "out")
    _run(folder, "report", "report.html")
    print(f"\nThe feature matrix is in {folder}/out. Open {folder}/report.html in a browser.")


def _prepare(folder: Path) -> None:
    """Each tour starts from an empty store, but only an earlier tour's store is ever deleted."""
    store = folder / "sitevec.db"
    if store.exists() and not (folder / _MARKER).exists():
        raise InputError(f"{folder} holds a store that is not the demo's: name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    for file in folder.glob("sitevec.db*"):
        file.unlink()


def _run(folder: Path, *words: str) -> None:
    print(f"\n$ {program()} {shlex.join(words)}", flush=True)
    own = {"SITEVEC_STORE": "sitevec.db", "SCRAPY_SETTINGS_MODULE": "sitevec.settings"}
    if subprocess.run([*SITEVEC, *words], cwd=folder, env=os.environ | own, check=False).returncode:
        raise SitevecError(f"the demo stopped, because `{words[0]}` failed")
