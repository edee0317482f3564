"""Groups that are made at export from stored URLs, of parts that different sites can share."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array, hstack

from sitevec.features.base.batches import batched
from sitevec.features.base.urls import domain_of, host_of
from sitevec.features.groups import Terms
from sitevec.features.matrix.counts import Counts
from sitevec.features.text.tokens import words

Name = tuple[str, str]  # a group and a term

DERIVED_GROUPS = ("link_domain", "link_word", "asset_domain", "asset_word")
DOMAIN_GROUPS = ("link_domain", "asset_domain")
# For each stored group of URLs, the groups that get their domains and the words of their paths.
_TARGETS = {
    "hyperlink": ("link_domain", "link_word"),
    **dict.fromkeys(("image", "resource", "script"), ("asset_domain", "asset_word")),
}
# An id is this, plus 2**16 times the id of the first URL with the term, plus its place in the URL.
_FIRST_ID = 2**48


def derived_among(groups: Iterable[str], stored: Collection[str]) -> list[str]:
    """A store's own group of the same name comes first."""
    return [group for group in groups if group in DERIVED_GROUPS and group not in stored]


def _parts(source: str, url: str) -> list[Name]:
    if "://" not in url:  # `remove` has erased it
        return []
    domains, path_words = _TARGETS[source]
    path = unquote(url.partition("?")[0].split("/", 3)[3])
    return [(domains, domain_of(host_of(url))), *((path_words, word) for word in words(path))]


def _own_domain(url: str) -> list[Name]:
    return [(group, domain_of(host_of(url))) for group in DOMAIN_GROUPS]


def derived_terms(url: str, groups: Mapping[str, Terms]) -> Iterator[tuple[Name, int]]:
    """The terms of one page. A term comes once for each URL that has it."""
    own = _own_domain(url)
    for source in _TARGETS:
        for target, count in groups.get(source, {}).items():
            yield from ((name, count) for name in _parts(source, target) if name not in own)


class DerivedCounts(Counts):
    """The counts of pages, and after their terms those of the derived `groups`."""

    def __init__(self, pages: Counts, groups: Collection[str]) -> None:
        super().__init__(pages.snapshot)
        self._pages, self._start = pages, len(pages.term_groups)
        self.groups = (*pages.groups, *groups)
        self._places: dict[Name, int] = {}
        self._ids, urls, places = array("q"), array("i"), array("i")
        for term, source, url in _urls(pages, groups):
            for position, name in enumerate(_parts(source, url)):
                if name[0] in groups:
                    urls.append(term)
                    places.append(self._places.setdefault(name, len(self._places)))
                    if len(self._ids) < len(self._places):
                        self._ids.append(_FIRST_ID + (term << 16) + position)
        self._names = list(self._places)
        # It has a row for each stored term, and a column for each derived one.
        shape = self._start, len(self._names)
        self._parts = csr_array((np.ones(len(urls), np.float32), (urls, places)), shape)
        numbers = np.array([self.groups.index(group) for group, _ in self._names], np.int16)
        self.term_groups = np.concatenate([pages.term_groups, numbers])

    def batches(self) -> Iterator[csr_array]:
        pages = iter(self.snapshot.pages)
        for batch in self._pages.batches():
            derived = batch @ self._parts
            for row, page in enumerate(islice(pages, batch.shape[0])):
                cells = slice(*derived.indptr[row : row + 2])
                for name in self._places.keys() & _own_domain(page.url):
                    derived.data[cells][derived.indices[cells] == self._places[name]] = 0
            derived.eliminate_zeros()
            yield hstack([batch, derived.sorted_indices()], format="csr")

    def ids(self, terms: list[int]) -> list[int]:
        stored, derived = self._split(terms)
        return self._pages.ids(stored) + [self._ids[place] for place in derived]

    def texts(self, terms: list[int]) -> list[str]:
        stored, derived = self._split(terms)
        return self._pages.texts(stored) + [self._names[place][1] for place in derived]

    def find(self, names: Sequence[Name]) -> list[int]:
        found = zip(self._pages.find(names), map(self._places.get, names), strict=True)
        return [term if place is None else self._start + place for term, place in found]

    def _split(self, terms: list[int]) -> tuple[list[int], list[int]]:
        derived = [term - self._start for term in terms if term >= self._start]
        return terms[: len(terms) - len(derived)], derived


def _urls(pages: Counts, groups: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """The number, group and text of each stored term that the `groups` are made from."""
    sources = [source for source, targets in _TARGETS.items() if set(targets) & set(groups)]
    terms = np.flatnonzero(np.isin(pages.term_groups, pages.snapshot.places(sources)))
    for batch in map(list, batched(map(int, terms), 10_000)):
        names = (pages.groups[place] for place in pages.term_groups[batch])
        yield from zip(batch, names, pages.texts(batch), strict=True)
