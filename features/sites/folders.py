"""The URL tree as evidence: which folders are one site, and which hold the sites of many owners."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from sitevec.features.base.urls import canonical, fingerprint
from sitevec.features.sites.traits import FRONT_PAGE, Indices, Traits, domain_key

_HOST = 1  # a host's depth in the tree, below its domain
_MAX_DEPTH = 12
_LEVELS = np.arange(_MAX_DEPTH + 1)
_SHARED_POINTS = 16  # what its sub-folders must score for a folder with no owner to be shared
_SIGNS_IN_SITE = 5  # for a folder inside a site, such as that of a course's lectures
_KEPT_SHARE = 0.25  # of the links between URLs with a parameter, if it is to name a site
_PARAMETERS_TRIED = 8
_FOLDER = re.compile(f"/{FRONT_PAGE.pattern}$", re.IGNORECASE)
_PARAMETER = re.compile(r"[?&]([^&=]+)=")


class FolderTree:
    """The folders of some pages: a domain, its hosts, their paths, and then each query parameter.

    The folders of `seeds` are known to begin a site, and those with a key in `shared` to be shared.
    """

    def __init__(
        self, traits: Traits, seeds: Sequence[int] = (), shared: Collection[int] = ()
    ) -> None:
        urls = traits.urls
        source, target = traits.links[:, : len(urls)].tocoo().coords
        leading = _leading_parameters(urls, source, target)
        places: dict[tuple[int, str], int] = {}
        # A row lists a page's folders from the top down, and is filled up with -1.
        self._paths = np.full((len(urls), _MAX_DEPTH + 1), -1, np.int32)
        self.is_entry = np.zeros(len(urls), bool)  # of the page's own folder
        for page, url in enumerate(urls):
            steps, is_entry = _steps(url, leading)
            folder = -1
            for depth, step in enumerate(steps[: _MAX_DEPTH if traits.has_paths else 1]):
                folder = self._paths[page, depth] = places.setdefault((folder, step), len(places))
            self.is_entry[page] = is_entry and depth == len(steps) - 1
        self._keys: list[int] = []
        for parent, step in places:
            self._keys.append(fingerprint(f"{self._keys[parent] if parent >= 0 else ''} {step}"))
        self.depths = (self._paths >= 0).sum(axis=1) - 1
        self.folder_of = self._at(self.depths)
        # /a/b and /a/b?c are the entry pages of their own folders, but also files in /a/.
        self._is_file = self.is_entry & [not _FOLDER.search(url) for url in urls]
        self.shared: set[int] = set()
        # For each page, the depth of the folder that is its whole site, or 0; and the depth of the
        # folder that a link alone cannot lead its site out of.
        self.root_depths, self._limits = np.zeros((2, len(urls)), np.intp)
        self._find_roots(self._crossings(source, target, _styles(traits)), seeds, shared)

        # These have a row for each page and a column for each folder.
        depths, top = self.depths, np.maximum(self._limits, self.root_depths)
        self.domains, self.hosts = self._between(0, 0), self._between(_HOST, depths.clip(max=_HOST))
        self.own = self._between(np.maximum(top, depths - self._is_file), depths)
        self.entries = self._between(depths + ~self.is_entry, depths)
        self.around = self._between(top, depths)  # its own, and those above it within its site
        self.above = self._between(self._limits, depths - 1)  # whose site it may be a part of

    def labels(self) -> Indices:
        """A label for each page, equal within a folder that is one site."""
        own_labels = -1 - np.arange(len(self.depths))
        roots = np.where(self.root_depths > 0, self._at(self.root_depths), own_labels)
        return np.unique(roots, return_inverse=True)[1]

    def _at(self, depths: Indices) -> Indices:
        return self._paths[np.arange(len(depths)), depths].astype(np.intp)

    def _between(self, top: Indices | int, bottom: Indices | int) -> csr_array:
        wanted = (np.c_[top] <= _LEVELS) & (np.c_[bottom] >= _LEVELS) & (self._paths >= 0)
        pages, depths = np.nonzero(wanted)
        entries = np.ones(len(pages), np.float32), (pages, self._paths[pages, depths])
        return csr_array(entries, shape=(len(self._paths), len(self._keys)))

    def _crossings(self, source: Indices, target: Indices, styles: Indices) -> list[Indices]:
        """Four counts of the pages in or below each folder.

        They are: all of them, those that link out to a page in their own style, those linked from
        a folder that is not above it, and those linked from outside by a page in another style.
        """
        fork = np.zeros(len(source), np.int8)  # the depth at which the ends of a link part
        for folders in self._paths.T[: self.depths.max() + 1]:
            fork += (folders[source] == folders[target]) & (folders[source] >= 0)
        alike, sideways = styles[source] == styles[target], self.depths[source] >= fork
        # Plain pages have no style in common, so between them only a link upwards counts.
        ties = alike & ((styles[source] > 0) | (self.depths[target] < fork))
        counts = [self._between(0, self.depths).sum(axis=0)]
        for ends, links in ((source, ties), (target, sideways), (target, ~alike)):
            highest = np.full(len(styles), _MAX_DEPTH, np.int8)
            np.minimum.at(highest, ends[links], fork[links])
            counts.append(self._between(highest.astype(np.intp), self.depths).sum(axis=0))
        return counts

    def _find_roots(
        self, crossings: list[Indices], seeds: Sequence[int], shared: Collection[int]
    ) -> None:
        """Walk down the tree, and find the first folder above each page that is one site."""
        sizes, leaving, cited, unlike = crossings
        closed = leaving < sizes / 2  # most of its pages keep their links within it
        points = closed * (1 + (cited > 0) + (unlike > 0))
        own, known = self.folder_of, np.isin(self._keys, list(shared))
        has_pages, has_entry, has_seed = np.zeros((3, len(sizes)), bool)
        has_pages[own] = has_entry[own[self.is_entry]] = has_seed[own[list(seeds)]] = True
        # A seed's folder is a site even if the few pages that are known so far all link out.
        is_whole = has_entry & (has_seed | closed) & (sizes > 1)
        is_front = self.is_entry & ~self._is_file
        is_whole[[own[seed] for seed in seeds if is_front[seed]]] = True
        in_shared = np.zeros(len(own), bool)  # for each page, whether the folder above is shared
        for depth, (folders, below) in enumerate(pairwise(self._paths.T[: self.depths.max() + 2])):
            here, in_host = folders >= 0, depth > _HOST
            children, first = np.unique(below, return_index=True)
            children, first = children[children >= 0], first[children >= 0]
            scores = np.bincount(folders[first], points[children], len(sizes))[folders]
            # One owner has sub-folders too, so each sign of an owner raises the score needed.
            signs = has_pages[folders] * (1 * in_shared + in_host * (1 + has_seed[folders]))
            signs[(self.root_depths > 0) & has_pages[self._at(self.root_depths)]] = _SIGNS_IN_SITE
            is_shared = here & (known[folders] | (scores >= _SHARED_POINTS * (1 + signs)))
            self.shared.update(self._keys[folder] for folder in np.unique(folders[is_shared]))

            is_site = here & ~is_shared & (in_shared | (in_host & is_whole[folders]))
            self.root_depths[is_site & (self.root_depths == 0)] = depth
            self.root_depths[is_shared & (below >= 0)] = 0
            self._limits[here & (in_shared | (in_host & has_seed[folders]))] = depth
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
