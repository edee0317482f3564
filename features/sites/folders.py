"""The URL tree as evidence: which folders are one site, and which hold the sites of many owners."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sitevec.features.base.urls import canonical, fingerprint
from sitevec.features.sites.traits import FRONT_PAGE, Indices, Mask, Traits, domain_key

_HOST = 1  # a host's depth in the tree, below its domain
_MAX_DEPTH = 10
_SHARED_POINTS = 16  # what the sub-folders of a host must score for it to count as shared
_KEPT_SHARE = 0.25
_PARAMETERS_TRIED = 8
_PARAMETER = re.compile(r"[?&]([^&=]+)=")


class FolderTree:
    """The folders of some pages: a domain, its hosts, their paths, and then each query parameter.

    The folders of `seeds` are known to begin a site, and those with a key in `shared` to be shared.
    """

    def __init__(
        self, traits: Traits, seeds: Sequence[int] = (), shared: Collection[int] = ()
    ) -> None:
        self._links = traits.links[:, : len(traits.urls)].tocoo().coords
        leading = _leading_parameters(traits.urls, *self._links)
        places: dict[tuple[int, str], int] = {}
        # A row lists a page's folders from the top down, and ends in -1s.
        self._paths = np.full((len(traits.urls), _MAX_DEPTH + 1), -1, np.int32)
        self.is_entry = np.zeros(len(traits.urls), bool)  # of the page's own folder
        for page, url in enumerate(traits.urls):
            steps, is_entry = _steps(url, leading) if traits.has_paths else ([domain_key(url)], False)
            folder = -1
            for depth, step in enumerate(steps[:_MAX_DEPTH]):
                folder = self._paths[page, depth] = places.setdefault((folder, step), len(places))
            self.is_entry[page] = is_entry and len(steps) <= _MAX_DEPTH
        self._keys: list[int] = []
        for parent, step in places:
            self._keys.append(fingerprint(f"{self._keys[parent] if parent >= 0 else ''} {step}"))
        self.depths = (self._paths >= 0).sum(axis=1) - 1
        self.folder_of = self._paths[np.arange(len(self.depths)), self.depths]
        self.shared: set[int] = set()
        # For each page: the depth that only a common design leads above, and that of its site's
        # folder, or 0 if the tree does not tell.
        self._limits, self.root_depths = np.zeros((2, len(self.depths)), np.intp)
        self._find_roots(_styles(traits), seeds, np.isin(self._keys, list(shared)))

    def labels(self) -> Indices:
        """A label for each page, equal within a folder that is one site."""
        pages = np.arange(len(self.depths))
        roots = np.where(self.root_depths > 0, self._paths[pages, self.root_depths], -1 - pages)
        return np.unique(roots, return_inverse=True)[1]

    @cached_property
    def own(self) -> csr_array:
        """The folder that each page is in."""
        return self._between(self.depths, self.depths)

    @cached_property
    def around(self) -> csr_array:
        """Each page's folder, and those above it as far as its site's."""
        return self._between(np.maximum(self._limits, self.root_depths), self.depths)

    @cached_property
    def above(self) -> csr_array:
        """The folders above each page's own whose site it may be a part of."""
        return self._between(self._limits, self.depths - 1)

    def _between(self, top: Indices, bottom: Indices) -> csr_array:
        levels = np.arange(_MAX_DEPTH + 1)
        pages, depths = np.nonzero((levels >= top[:, None]) & (levels <= bottom[:, None]))
        entries = np.ones(len(pages), np.float32), (pages, self._paths[pages, depths])
        return csr_array(entries, shape=(len(top), len(self._keys)))

    def _count(self, pages: Mask) -> Indices:
        """How many of these pages each folder has, in it or below it."""
        folders = self._paths[pages]
        return np.bincount(folders[folders >= 0], minlength=len(self._keys))

    def _crossings(self, styles: Indices) -> tuple[Indices, Indices, Indices]:
        """For each folder, how many of its pages link out to a page in the same style, are linked
        from a folder beside it, and are linked from outside by a page in another style."""
        source, target = self._links
        fork = np.zeros(len(source), np.int8)  # the depth at which a link's ends part
        for folders in self._paths.T[: self.depths.max() + 1]:
            fork += (folders[source] == folders[target]) & (folders[source] >= 0)
        same_style = styles[source] == styles[target]

        def count(ends: NDArray[np.int32], links: Mask) -> Indices:
            highest = np.full(len(styles), _MAX_DEPTH, np.int8)
            np.minimum.at(highest, ends[links], fork[links])
            crossed = self._paths[np.arange(_MAX_DEPTH + 1) >= highest[:, None]]
            return np.bincount(crossed[crossed >= 0], minlength=len(self._keys))

        sideways = self.depths[source] >= fork
        return count(source, same_style), count(target, sideways), count(target, ~same_style)

    def _find_roots(self, styles: Indices, seeds: Sequence[int], shared: Mask) -> None:
        """Walk down the tree, and find the first folder above each page that is one site."""
        sizes = self._count(self.depths >= 0)
        leaving, cited, unlike = self._crossings(styles)
        closed = leaving < sizes / 2
        points = closed * (1 + (cited > 0) + (unlike > 0))
        has_entry, has_pages, is_seeded = np.zeros((3, len(sizes)), bool)
        has_entry[self.folder_of[self.is_entry]] = has_pages[self.folder_of] = True
        is_seeded[self.folder_of[list(seeds)]] = True
        in_shared = np.zeros(len(self.depths), bool)  # the folder above is shared
        for depth in range(self.depths.max() + 1):
            folders, below = self._paths[:, depth], self._paths[:, depth + 1]
            here = folders >= 0
            children, first = np.unique(below, return_index=True)
            children, first = children[children >= 0], first[children >= 0]
            scores = np.bincount(folders[first], points[children], len(sizes))[folders]
            # One owner has sub-folders too, so each sign of an owner raises the score needed.
            owned = has_pages[folders] * (1 * in_shared + (depth > _HOST) * (1 + is_seeded[folders]))
            needed = _SHARED_POINTS * np.where(self.root_depths > 0, 6, 1 + owned)
            is_shared = here & (shared[folders] | (scores >= needed))
            self.shared.update(self._keys[folder] for folder in np.unique(folders[is_shared]))

            # A seed's folder is a site even if its few pages so far all link out.
            by_links = is_seeded[folders] | (closed[folders] & (sizes[folders] > 1))
            is_site = here & (in_shared | (has_entry[folders] & by_links & (depth > _HOST)))
            self._limits[here & (in_shared | (is_seeded[folders] & (depth > _HOST)))] = depth
            self.root_depths[is_site & ~is_shared & (self.root_depths == 0)] = depth
            self.root_depths[is_shared & (below >= 0)] = 0
            in_shared = is_shared


def _styles(traits: Traits) -> Indices:
    """For each page, the one of its style sheets that most pages have; 0 if it has none."""
    columns = np.flatnonzero(traits.term_groups == traits.groups.index("resource"))
    sheets = traits.terms[:, columns]
    ranks = 1 + np.argsort(np.argsort(sheets.sum(axis=0), kind="stable"))
    styles = np.zeros(len(traits.urls), np.intp)
    pages, used = sheets.tocoo().coords
    np.maximum.at(styles, pages, ranks[used])
    return styles


def _steps(url: str, leading: Sequence[str]) -> tuple[list[str], bool]:
    """The folders that lead to a URL, and whether it is the entry page of the last."""
    address, _, query = canonical(url).partition("?")
    host, *path, name = address.split("/")[2:]
    pairs = query.split("&") if query else []
    first = [pair for each in leading for pair in pairs if pair.startswith(f"{each}=")]
    steps = [domain_key(url), host.removeprefix("www."), *first, *path]
    name = "" if FRONT_PAGE.fullmatch(name) else name
    if first or not (name or pairs):
        return steps, True
    if pairs:
        return [*steps, *(f"{name}?{pair}" for pair in pairs)], True
    return (steps, False) if "." in name else ([*steps, name], True)


def is_beside(url: str, seed: str) -> bool:
    """Whether a URL is on a seed's domain, but not in or below its folder."""
    kept = [name for name in _PARAMETER.findall(seed) if name in _PARAMETER.findall(url)][:1]
    steps, root = _steps(url, kept)[0], _steps(seed, kept)[0]
    return steps[0] == root[0] and steps[: len(root)] != root


def _leading_parameters(urls: Sequence[str], source: Indices, target: Indices) -> list[str]:
    """The parameters that links tend to keep, as in `?site=ann`. They come before the path."""
    names = Counter(name for url in urls for name in _PARAMETER.findall(url))
    leading = []
    for name, _ in names.most_common(_PARAMETERS_TRIED):
        pattern = re.compile(f"[?&]{re.escape(name)}=[^&]*")
        found = map(pattern.search, urls)
        values = np.array([fingerprint(each[0][1:]) if each else 0 for each in found])
        both = (values != 0)[source] & (values != 0)[target]
        if (values[source[both]] == values[target[both]]).sum() > _KEPT_SHARE * both.sum():
            leading.append(name)
    return leading
