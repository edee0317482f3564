"""The share of their visible words that hand-written pages keep. They have next to no template.

python -m benchmarks.noise.kept FOLDER...
"""

import argparse
from pathlib import Path
from statistics import fmean

from sitevec.features import extract


def kept_share(html: bytes) -> float:
    kept, visible = (extract(html, "https://example.org/", by).text for by in ("model", "off"))
    return len(kept.split()) / len(visible.split()) if visible else 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    for folder in parser.parse_args().folders:
        shares = [kept_share(path.read_bytes()) for path in folder.rglob("*.html")]
        print(
            f"{folder.name}: {fmean(shares):.3f} on {len(shares)} pages, at least {min(shares):.3f}"
        )


if __name__ == "__main__":
    main()
