"""What the report can colour and filter by: the values of labels, and the colours themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from sitevec.features.report.script_data import clip

MAX_VALUES = 1000
"""A heading with more, such as a column of names, can be searched but not chosen from."""

_FIRST_COLOURS = "4470ee f08c2b 17a98b e24d7b 9463e0 3fb8e6 d9b91c 79b839 a2674a e58fd8"
# From linear sRGB to cone responses, and from their cube roots to Oklab.
_TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
_TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


def palette(count: int) -> list[str]:
    """After the first ten, each colour is the one that looks least like any before it."""
    first = np.array([list(bytes.fromhex(each)) for each in _FIRST_COLOURS.split()])
    rgb = np.vstack([first, 15 * np.indices((18, 18, 18)).reshape(3, -1).T])
    lab = np.cbrt((rgb / 255) ** 2.2 @ np.transpose(_TO_CONES)) @ np.transpose(_TO_OKLAB)
    lightness, chroma = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2])
    # Not grey, and visible on both a light and a dark page.
    is_usable = (lightness > 0.45) & (lightness < 0.84) & (chroma > 0.06) & (chroma < 0.22)
    distance, colours = np.where(is_usable, np.inf, 0), []
    for number in range(count):
        chosen = number if number < len(first) else int(distance.argmax())
        distance = np.minimum(distance, np.linalg.norm(lab - lab[chosen], axis=1))
        colours.append(f"#{bytes(rgb[chosen].tolist()).hex()}")
    return colours


class LabelIndex:
    """Numbers the values under each heading, the commonest first."""

    def __init__(self, rows: Iterable[Mapping[str, str]]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for labels in rows:
            for heading, value in labels.items():
                if value and len(counts[heading]) <= MAX_VALUES:
                    counts[heading][value] += 1
        self.choices = {
            heading: {value: number for number, (value, _) in enumerate(values.most_common())}
            for heading, values in counts.items()
            if len(values) <= MAX_VALUES
        }
        self._free = [heading for heading in counts if heading not in self.choices]

    def numbers(self, labels: Mapping[str, str]) -> list[int | None]:
        """One for each heading that can be chosen from."""
        return [values.get(labels.get(name, "")) for name, values in self.choices.items()]

    def texts(self, labels: Mapping[str, str]) -> list[str]:
        """One for each of the other headings."""
        return [clip(labels.get(name) or "") for name in self._free]

    def for_script(self) -> dict[str, object]:
        choices = [(clip(name), list(map(clip, values))) for name, values in self.choices.items()]
        return {"choices": choices, "free": list(map(clip, self._free))}
