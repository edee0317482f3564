"""The `sitevec` script: Scrapy's command line with our settings, from any folder."""

import os
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules


def main() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "sitevec.settings")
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
    for name in _commands("sitevec.crawler.commands"):
        command = import_module(f"sitevec.crawler.commands.{name}").Command()
        print(f"  {name:<12}{command.short_desc()}")
    print("\nEach has --help. Scrapy's own commands, such as shell and fetch, work too.")


def _execute(name: str) -> None:
    from scrapy.cmdline import execute

    from sitevec.crawler.cli.command import fail
    from sitevec.crawler.config.arguments import suggestion

    ours = _commands("sitevec.crawler.commands")
    if not name.startswith("-") and name not in ours + _commands("scrapy.commands"):
        fail(f"unknown command {name!r}{suggestion(name, ours)}", 2)
    execute()
