"""How many real pages are taken for stand-ins on their own, and how many are suspected.

python -m benchmarks.stand_ins FOLDER...

A suspected page is stored once its host's other answers have cleared it.
"""

import argparse
from pathlib import Path

from benchmarks.saved import saved_pages
from sitevec.crawler.web.stand_ins.signs import read_signs
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        pages = proven = suspected = 0
        for path, body in saved_pages(folder):
            page = parse_page(body, f"https://saved.invalid/{path.name}")
            features = Extraction(page, Recipe()).run()
            signs = read_signs(page, features, is_shell=False)
            pages += 1
            if signs and signs.hint:
                proven, suspected = proven + signs.is_proven, suspected + (not signs.is_proven)
                verdict = "taken for" if signs.is_proven else "suspected of being"
                print(f"{path}, {verdict} a {signs.hint}: {page.title!r} {features.text[:150]!r}")
        print(f"{folder}: of {pages:,} pages, {proven} taken for stand-ins, {suspected} suspected")


if __name__ == "__main__":
    main()
