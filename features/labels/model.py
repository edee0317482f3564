"""The model behind `classify`: ridge regression on terms and topics, with calibrated outputs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import log_softmax, softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from sitevec.features.matrix.assembly import Assembly
from sitevec.features.matrix.weighting import Weighting, weigh

Array = NDArray[Any]

# The default groups, and how much each counts when rows are compared. Any other counts 1.
GROUP_WEIGHTS = {"title": 1, "body": 4, "boilerplate": 2, "url": 2, "link_word": 2}
FOLDS = 5
_TOPICS, _TOPIC_ROWS = 100, 5000
_FEW_LABELS = 30
_RIDGE_PENALTY, _CALIBRATION_PENALTY = 0.4, 0.2


class Fit(NamedTuple):
    probabilities: Array  # a row for each row, a column for each class
    coefficients: Array  # a row for each class, a column for each feature
    folds: int


def features_of(assembly: Assembly, weighting: Weighting, labelled: int) -> csr_array:
    """The weighted columns of a matrix of counts, and then the topics of each row's `body`."""
    columns, names = assembly.columns, assembly.counts.groups
    groups, df = assembly.counts.term_groups[columns.terms], columns.df[columns.terms]
    scale = np.sqrt([GROUP_WEIGHTS.get(name, 1) for name in names])[groups]
    pieces = list(assembly.pieces())
    topics = _topics(pieces, groups == names.index("body"))
    for piece in pieces:
        weights = weigh(piece, weighting, df, columns.documents, groups).data
        piece.data[:] = weights * scale[piece.indices]
    # Like its topics, a typical row's terms get unit length, so that one penalty suits any options.
    length = np.sqrt(sum(piece.data @ piece.data for piece in pieces) / columns.documents)
    # Topics help a few labels along, but blur what many labels can tell apart.
    topic_weight = min(_FEW_LABELS / labelled, 1) ** 0.5
    for place, (piece, of_piece) in enumerate(zip(pieces, topics, strict=True)):
        piece.data /= length
        pieces[place] = hstack([piece, csr_array(of_piece * topic_weight)], format="csr")
    return vstack(pieces, format="csr")


def _topics(pieces: list[csr_array], is_word: Array) -> list[Array]:
    """Latent semantic analysis. Unlabelled rows show which words go together, so that a few
    labels also reach rows that say the same in other words.
    """
    step = -(-sum(piece.shape[0] for piece in pieces) // _TOPIC_ROWS)
    sample = vstack([piece[::step] for piece in pieces], format="csr")
    words = np.flatnonzero(is_word & (np.bincount(sample.indices, minlength=len(is_word)) > 1))
    if not len(words):
        return [np.zeros((piece.shape[0], 0), np.float32) for piece in pieces]
    tfidf = TfidfTransformer(sublinear_tf=True)
    weights = tfidf.fit_transform(sample[:, words])
    *_, axes = randomized_svd(weights, _TOPICS, n_iter=2, random_state=0)
    return [normalize(tfidf.transform(piece[:, words]) @ axes.T) for piece in pieces]


def cross_fit(X: csr_array, y: Array, sites: Iterable[str]) -> Fit:
    """`y` numbers the classes, and is -1 without a label. `sites` has one for each labelled row.

    A labelled row is predicted by a model that saw no label of its site, and any other row by
    the mean of all the folds' models.
    """
    known, unknown = np.flatnonzero(y >= 0), np.flatnonzero(y < 0)
    groups = np.unique(list(sites), return_inverse=True)[1]
    count = min(FOLDS, groups.max() + 1, np.bincount(y[known]).max())
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=0)
    splits = splitter.split(known, y[known], groups)
    folds = [(known[train], known[test]) for train, test in splits if len(train) and len(test)]
    truth = np.eye(y.max() + 1, dtype=np.float32)[y]
    scores, coefficients = np.zeros(truth.shape), np.zeros((truth.shape[1], X.shape[1]), np.float32)
    for train, test in folds:
        model = Ridge(alpha=_RIDGE_PENALTY, tol=1e-3).fit(X[train], truth[train])
        # Without the shares of the classes, which differ from fold to fold.
        found = model.predict(X) - truth[train].mean(axis=0)
        scores[test] = found[test]
        scores[unknown] += found[unknown] / len(folds)
        coefficients += model.coef_
    scores /= np.maximum(scores[known].std(axis=0), 0.01)
    probabilities = np.zeros(truth.shape)
    for train, test in [*folds, (known, unknown)]:
        slope, biases = _calibration(scores[train], truth[train])
        probabilities[test] = softmax(slope * scores[test] + biases, axis=1)
    # People label more of a rare class than its share. Correct for that, by one step of the
    # method of Saerens and others (2002): further steps overshoot when labels are few.
    labelled = truth[known].sum(axis=0)
    shifted = probabilities[unknown] * (probabilities[unknown].sum(axis=0) + labelled) / labelled
    probabilities[unknown] = shifted / shifted.sum(axis=1, keepdims=True)
    return Fit(probabilities, coefficients, len(folds))


def _calibration(scores: Array, truth: Array) -> tuple[float, Array]:
    """Temperature scaling with a bias for each class.

    The slope cannot be negative, or a model that is wrong by chance would be turned into one that
    seems right. The penalty keeps a few labels from giving certainty.
    """

    def loss(parameters: Array) -> tuple[float, Array]:
        slope, biases = parameters[0], parameters[1:]
        logs = log_softmax(slope * scores + biases, axis=1)
        errors = np.exp(logs) - truth
        gradient = np.append((errors * scores).sum(), errors.sum(axis=0))
        pull = _CALIBRATION_PENALTY * parameters
        return pull @ parameters - (logs * truth).sum(), gradient + 2 * pull

    bounds = [(0, None)] + [(None, None)] * truth.shape[1]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return best[0], best[1:]
