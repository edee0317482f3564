"""A scikit-learn transformer from pages to the columns of an earlier matrix."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix

from sitevec.features.base.errors import InputError, import_extra
from sitevec.features.extraction import Extraction, parse_page
from sitevec.features.extraction.recipe import EXTRACTOR_VERSION
from sitevec.features.groups.custom import CustomGroup
from sitevec.features.matrix.assembly import Matrix
from sitevec.features.matrix.derived import derived_among, derived_terms
from sitevec.features.matrix.manifest import HeldScheme, Scheme
from sitevec.features.matrix.options import scheme_of
from sitevec.features.matrix.weighting import weigh

import_extra("sklearn", "sklearn", "PageVectorizer")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402

Pair = tuple[bytes | str, str]
Source = str | os.PathLike[str] | Matrix


@dataclass(frozen=True)
class _Export:
    scheme: HeldScheme
    columns: dict[tuple[str, str], int]
    df: NDArray[np.int32]
    groups: NDArray[np.int16]

    @classmethod
    def of(cls, source: Scheme, custom_groups: Mapping[str, Any] | None) -> Self:
        scheme = HeldScheme.of(_with_users_code(source, custom_groups or {}))
        name, columns = source.name, list(scheme.columns())
        if scheme.recipe.version != EXTRACTOR_VERSION:
            message = f"{name} was extracted by another release of sitevec: some terms may differ"
            warnings.warn(message, stacklevel=3)
        if scheme.strip_templates:
            message = f"{name} has site templates stripped, which a single page does not show"
            warnings.warn(message, stacklevel=3)
        scheme.recipe.check()
        return cls(
            scheme,
            {(column.group, column.term): place for place, column in enumerate(columns)},
            np.array([column.df for column in columns], np.int32),
            np.array([scheme.groups.index(column.group) for column in columns], np.int16),
        )

    def counts(self, pair: Pair) -> list[tuple[int, int]]:
        """The page's columns, rising, with their counts. Terms without a column are dropped."""
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise InputError("PageVectorizer takes a sequence of (html, url) pairs")
        page, recipe = parse_page(*pair), self.scheme.recipe
        groups = Extraction(page, recipe).run().groups
        found = Counter({(g, term): n for g, terms in groups.items() for term, n in terms.items()})
        if derived := derived_among(self.scheme.groups, recipe.group_names):
            for name, count in derived_terms(page.url, groups):
                if name[0] in derived:
                    found[name] += count
        return sorted((self.columns[name], n) for name, n in found.items() if name in self.columns)


def _with_users_code(scheme: Scheme, given: Mapping[str, Any]) -> Scheme:
    """An export may come from anyone, so a function that it names is never imported."""
    custom = []
    for group in scheme.recipe.custom:
        if group.name not in scheme.groups:
            continue
        if group.name in given:
            custom.append(CustomGroup.parse(group.name, given[group.name]))
        elif group.kind != "function":
            custom.append(group)
        else:
            raise InputError(
                f"{scheme.name} has a group that is made by code: if you trust that code, "
                f"give PageVectorizer custom_groups={ {group.name: group.source}!r}"
            )
    return replace(scheme, recipe=replace(scheme.recipe, custom=tuple(custom)))


class PageVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns (html, url) pairs into rows with the columns and weights of an earlier matrix.

    `export_dir` is an export's folder, or the result of `store.matrix()`. It learns nothing from
    the pages. `fit`, or else the first use, reads the export; from then on the transformer and its
    pickle no longer depend on the folder. `custom_groups` gives the function of each group that is
    made by one, as for `extract()`.
    """

    def __init__(self, export_dir: Source, custom_groups: Mapping[str, Any] | None = None) -> None:
        self.export_dir = export_dir
        self.custom_groups = custom_groups

    def fit(self, X: object = None, y: object = None) -> Self:
        self._export = _Export.of(scheme_of(self.export_dir), self.custom_groups)
        return self

    def transform(self, X: Iterable[Pair]) -> csr_matrix:
        export = self._fitted()
        # A DataFrame would give its column names.
        pairs = X.itertuples(index=False) if hasattr(X, "itertuples") else X
        rows = [np.array(export.counts(pair), np.int32).reshape(-1, 2) for pair in pairs]
        columns, counts = np.concatenate([np.empty((0, 2), np.int32), *rows]).T.copy()
        ends = np.cumsum([0, *map(len, rows)])
        raw = csr_array((counts, columns, ends), shape=(len(rows), len(export.df)))
        scheme = export.scheme
        weighted = weigh(raw, scheme.weighting, export.df, scheme.documents, export.groups)
        return csr_matrix((weighted.data, columns, ends), shape=raw.shape)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Each column as `group:term`."""
        return np.array([f"{group}:{term}" for group, term in self._fitted().columns], object)

    def _fitted(self) -> _Export:
        return self._export if hasattr(self, "_export") else self.fit()._export

    def __getstate__(self) -> dict[str, Any]:
        """Plain data, so that a later release can load it. A matrix's rows are left out."""
        state = dict(super().__getstate__())
        if isinstance(matrix := self.export_dir, Matrix):
            state["export_dir"] = HeldScheme.of(scheme_of(matrix)).to_dict()
        if export := state.get("_export"):
            state["_export"] = export.scheme.to_dict()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(state["export_dir"], dict):
            self.export_dir = Matrix.without_rows(HeldScheme.from_dict(state["export_dir"]))
        if "_export" in state:
            self._export = _Export.of(HeldScheme.from_dict(state["_export"]), self.custom_groups)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        return tags
