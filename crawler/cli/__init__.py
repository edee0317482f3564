"""The `sitevec` script: Scrapy's command line with our settings, from any folder."""

import gc
import os
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules

_COMMANDS = "sitevec.crawler.commands"


def main() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "sitevec.settings")
    # Idle OpenBLAS threads sleep after 2**20 cycles. By default each spins for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Imports and pages make many objects and few cycles, so the collector can run seldom. It must
    # still reach the old generations, since a closed connection is a cycle that has lived long.
    gc.set_threshold(50_000, 1, 1)
    # A user's own groups and pipelines are found in the working folder, but shadow nothing.
    sys.path.append(str(Path.cwd()))
    try:
        match sys.argv[1:]:
            case [] | ["-h" | "--help" | "help"]:
                _print_help()
            case ["--version"]:
                print(f"sitevec {version('sitevec')}")
            case [name, *_]:
                _execute(name)
    except KeyboardInterrupt:
        sys.exit(130)


def _commands(package: str) -> list[str]:
    return [module.name for module in iter_modules(import_module(package).__path__)]


def _print_help() -> None:
    print("usage: sitevec COMMAND [options]\n")
    for name in _commands(_COMMANDS):
        command = import_module(f"{_COMMANDS}.{name}").Command()
        print(f"  {name:<12}{command.short_desc()}")
    print("\nEach has --help. Scrapy's own commands, such as shell and fetch, work too.")


def _execute(name: str) -> None:
    gc.disable()  # Imports leave next to no garbage, and what they make lives to the end.
    if name in ("crawl", "work"):
        # Importing each of these searches all loaded modules, once for each import under way.
        for module in ("tls", "contextfactory"):
            import_module(f"scrapy.core.downloader.{module}")

    from scrapy.cmdline import execute
    from scrapy.utils.project import get_project_settings

    from sitevec.crawler.cli.command import fail
    from sitevec.crawler.config.arguments import suggestion

    ours = _commands(_COMMANDS)
    if not name.startswith("-") and name not in ours + _commands("scrapy.commands"):
        fail(f"unknown command {name!r}{suggestion(name, ours)}", 2)
    gc.freeze()
    gc.enable()
    settings = get_project_settings()
    if name in ours and settings["COMMANDS_MODULE"] == _COMMANDS:
        # Scrapy would import every command to run this one.
        settings.set("COMMANDS_MODULE", f"{_COMMANDS}.{name}", "project")
        execute(settings=settings)
    else:
        execute()
