"""Which pages `max_pages_per_seed` would fetch, given a real page's menus and footer.

python -m benchmarks.profile DATA [--pages 8] [--show N]

The first page of each host stands for its home page. `profile_labels.jsonl` is model-labelled, from
the texts of the links alone, on hosts that the rules were not written on: those with an odd hash.
`--show` prints the choices on N of the other hosts.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks.changes.pages import load
from benchmarks.noise.datasets import snippets
from sitevec.crawler.web.profile import anchors_of, best, prospects
from sitevec.features.base.urls import absolute, fingerprint, host_of, url_key
from sitevec.features.page.document import Page

LABELS = Path(__file__).with_name("profile_labels.jsonl")


def host(url: str) -> str:
    return host_of(url).removeprefix("www.")


def choices(page: Page, count: int) -> tuple[list[str], list[str]]:
    """The paths that a profile takes, and those that the order of the links would."""
    anchors = anchors_of(page)
    own = {url_key(url): url for url in anchors if host(url) == host(page.url) and url != page.url}
    paths = {url: url.split("/", 3)[3] for url in own.values()}
    found = prospects(paths, anchors, page.url.split("/", 3)[3])
    urls = list(found)
    chosen = [urls[place] for place in best([(each, 0) for each in found.values()], (), count)]
    first = [path for path in paths.values() if path][:count]
    return [f"/{paths[url]}" for url in chosen], [f"/{path}" for path in first]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", type=int, default=8, help="for each site, with its home page")
    parser.add_argument("--show", type=int, default=0)
    options = parser.parse_args()
    samples = {}
    for sample in (*load(options.data), *snippets(options.data)):
        if url := absolute(sample.url):
            samples.setdefault(host(url), sample)
    if options.show:
        for name in sorted(samples, key=lambda name: (fingerprint(name) % 2, fingerprint(name)))[
            : options.show
        ]:
            print(name, *choices(samples[name].page(), options.pages - 1)[0])
        return
    counts: Counter[tuple[str, str]] = Counter()
    for label in map(json.loads, LABELS.read_text().splitlines()):
        page = samples[label["host"]].page()
        profile, first = choices(page, options.pages - 1)
        language = page.language if page.language in ("en", "de") else "other languages"
        either = label["about"] + label["imprint"]
        for group, wanted in (("all", either), (language, either), ("About alone", label["about"])):
            counts[group, "sites"] += bool(wanted)
            counts[group, "profile"] += bool(set(wanted) & set(profile))
            counts[group, "first"] += bool(set(wanted) & set(first))
    for group in dict.fromkeys(group for group, _ in counts):
        sites, profile, first = (counts[group, key] for key in ("sites", "profile", "first"))
        print(
            f"{group}: {profile} of {sites} ({profile / sites:.0%}); by the links' order, {first}"
        )


if __name__ == "__main__":
    main()
