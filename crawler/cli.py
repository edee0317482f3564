"""The `sitevec` script: Scrapy's command line with our settings, from any folder."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "sitevec.settings")
    # A user's own groups and pipelines are found in the working folder, but shadow nothing.
    sys.path.append(str(Path.cwd()))
    try:
        from scrapy.cmdline import execute

        execute()
    except KeyboardInterrupt:
        sys.exit(130)
