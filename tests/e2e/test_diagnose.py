"""The diagnosis measures the vectors and names the cause that was planted in them."""

import numpy as np
import pytest

from support import oracle
from support.data import cone
from support.oracle import near
from support.stubs import pb


def assert_describes(diagnosis, vectors):
    vectors = vectors.astype(np.float64)
    variances = np.linalg.eigvalsh(np.cov(vectors.T))[::-1]
    assert (diagnosis.count, diagnosis.dimension) == vectors.shape
    assert diagnosis.mean_vector_norm == near(np.linalg.norm(vectors.mean(axis=0)))
    assert diagnosis.average_norm == near(np.linalg.norm(vectors, axis=1).mean())
    assert list(diagnosis.eigenvalues) == near(variances)
    explained = variances.cumsum() / variances.sum()
    assert list(diagnosis.cumulative_explained_variance) == near(explained)
    assert diagnosis.participation_ratio == near(variances.sum() ** 2 / (variances**2).sum())


def test_the_stored_vectors_are_diagnosed_unless_a_version_is_named(api, rng):
    vectors = cone(rng, 300, 16)
    collection = api.load(vectors)
    collection.Promote(version=collection.fit("abtt:k=3"))
    stored, live = collection.Diagnose(), collection.Diagnose(version="live")
    assert_describes(stored, vectors)
    assert_describes(live, oracle.fit(vectors, "abtt", k=3)(vectors))
    assert (stored.rank, live.rank) == (16, 13)


def test_the_diagnosis_follows_deletes(api, rng):
    vectors = cone(rng, 100, 16)
    collection = api.load(vectors)
    collection.Diagnose()
    collection.Delete(ids=map(str, range(10, 100)))
    assert_describes(collection.Diagnose(), vectors[:10])
    assert collection.Diagnose().rank == 9


@pytest.mark.parametrize(
    ("offset", "stretch", "cause", "advice"),
    [
        (0, 1, pb.CAUSE_NEITHER, "little to repair"),
        (2, 1, pb.CAUSE_MEAN, "center"),
        (0, 10, pb.CAUSE_DOMINANT_AXES, "abtt"),
        (5, 10, pb.CAUSE_BOTH, "abtt"),
    ],
)
def test_the_planted_cause_is_found(api, rng, offset, stretch, cause, advice):
    vectors = rng.standard_normal((2000, 64))
    vectors[:, :3] *= stretch
    diagnosis = api.load(vectors + offset).Diagnose()
    assert diagnosis.cause == cause
    assert advice in diagnosis.reading


def test_few_rows_are_not_mistaken_for_dominant_axes(api, rng):
    assert api.load(rng.standard_normal((30, 256))).Diagnose().cause == pb.CAUSE_NEITHER


def test_one_very_long_vector_is_not_mistaken_for_a_dominant_axis(api, rng):
    vectors = rng.standard_normal((2000, 32)) + 2
    vectors[0] *= 1000
    diagnosis = api.load(vectors).Diagnose()
    assert diagnosis.cause == pb.CAUSE_MEAN
    assert "unit length" in diagnosis.reading
    assert diagnosis.average_norm == pytest.approx(np.linalg.norm(vectors, axis=1).mean())
