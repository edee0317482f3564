"""Choosing the capture to read for each URL, with `revisit` records traced to their originals."""

from collections.abc import Iterable
from dataclasses import replace

from sitevec.crawler.download.archives.captures import Capture, Holder
from sitevec.features.base.urls import url_key


def latest_captures(captures: Iterable[Capture]) -> dict[int, Capture]:
    """By URL key, in the files' order. A `REVISIT` among them has no original in the source."""
    latest: dict[int, Capture] = {}
    originals: dict[int, Capture] = {}
    files: dict[tuple[str, str], int] = {}
    revisits = []

    def offer(capture: Capture) -> None:
        key = url_key(capture.url)
        if key not in latest or capture.saved_at >= latest[key].saved_at:
            latest[key] = capture

    for capture in captures:
        files.setdefault((capture.path, capture.member), len(files))
        if capture.holder in (Holder.REVISIT, Holder.OTHER_REVISIT):
            revisits.append(capture)
        else:
            originals.update(dict.fromkeys(capture.names, capture))
            offer(capture)
    # Oldest first, since one may refer to another.
    for revisit in sorted(revisits, key=lambda each: each.saved_at):
        known = (originals[name] for name in revisit.refers_to if name in originals)
        if original := next(known, None):
            originals.update(dict.fromkeys(revisit.names, original))
            offer(replace(original, url=revisit.url, saved_at=revisit.saved_at))
        elif revisit.holder is Holder.REVISIT:
            latest.setdefault(url_key(revisit.url), revisit)
    order = sorted(
        latest, key=lambda k: (files[latest[k].path, latest[k].member], latest[k].offset)
    )
    return {key: latest[key] for key in order}
