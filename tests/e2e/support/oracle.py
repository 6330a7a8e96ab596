"""The right answers, by brute force in float64. Shares nothing with the server."""

import numpy as np
import pytest

# The server keeps vectors and matrices in float32.
TOLERANCE = 2e-5


def near(expected, tolerance=TOLERANCE):
    return pytest.approx(expected, abs=tolerance)


def unit(vectors):
    vectors = np.asarray(vectors, np.float64)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def fit(rows, family, *, k=0, dims=None, power=1, shrinkage=0, ridge=0, floor=0, normalize=True):
    """The function that takes vectors to unit vectors under this transform of `rows`."""
    if family == "raw":
        return unit
    prepare = unit if normalize else lambda vectors: np.asarray(vectors, np.float64)
    rows = prepare(rows)
    mean, covariance = rows.mean(axis=0), np.cov(rows.T)
    variances, axes = np.linalg.eigh(covariance)
    variances, axes = variances[::-1], axes[:, ::-1]
    average = variances.mean()
    variances = (1 - shrinkage) * variances + shrinkage * average + ridge
    variances = np.maximum(variances, floor * average)
    match family:
        case "center":
            matrix = np.eye(len(mean))
        case "standardize":
            matrix = np.diag(np.diag(covariance) ** -0.5)
        case "abtt":
            matrix = np.eye(len(mean)) - axes[:, :k] @ axes[:, :k].T
        case "zca":
            matrix = axes * variances ** (-power / 2) @ axes.T
        case "pca":
            matrix = (axes * variances ** (-power / 2)).T[:dims]
    return lambda vectors: unit((prepare(vectors) - mean) @ matrix.T)


def pair_cosines(unit_vectors):
    """The cosine of every pair of distinct rows."""
    return (unit_vectors @ unit_vectors.T)[np.triu_indices(len(unit_vectors), 1)]


def assert_baseline(baseline, cosines):
    assert baseline.pairs == cosines.size
    assert (baseline.mean, baseline.stddev) == near((cosines.mean(), cosines.std()))


def assert_top_hits(result, cosines, k=10, ids=None):
    """The hits are the best `k` of `cosines`, in any order that rounding could explain."""
    cosine_of = dict(zip(map(str, ids or range(len(cosines))), cosines, strict=True))
    found = [hit.cosine for hit in result.hits]
    assert len({hit.id for hit in result.hits}) == len(found)
    assert found == sorted(found, reverse=True)
    assert found == near(np.sort(cosines)[::-1][:k].tolist())
    assert found == near([cosine_of[hit.id] for hit in result.hits])


def recall(reply, cosines, k=10):
    """The share of each query's true top `k` that the reply holds. Ids are column numbers."""
    best = np.argsort(-cosines, axis=1)[:, :k]
    found = [[int(hit.id) for hit in result.hits] for result in reply.results]
    return np.mean([np.isin(row, hits).mean() for row, hits in zip(best, found, strict=True)])
