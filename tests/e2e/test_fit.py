"""Each transform and option against its formula, and what a fit reports."""

import numpy as np
import pytest

from support import oracle
from support.client import fails
from support.data import cone
from support.oracle import near, unit

VECTORS, QUERIES = np.split(cone(np.random.default_rng(4), 420, 12), [400])


@pytest.fixture(scope="module")
def collection(api):
    return api.load(VECTORS)


def assert_same_geometry(collection, version, transform):
    """Compares cosines, since the sign of an eigenvector is arbitrary."""
    applied = collection.apply(QUERIES, version=version)
    assert applied @ applied.T == near(transform(QUERIES) @ transform(QUERIES).T)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("center", {}),
        ("standardize", {"shrinkage": 0}),
        ("abtt", {"k": 3}),
        ("zca", {"shrinkage": 0}),
        ("zca", {"shrinkage": 0, "power": 0.5}),
        ("zca", {"shrinkage": 0, "power": 0}),
        ("zca", {"shrinkage": 0.3}),
        ("zca", {"shrinkage": 0, "floor": 0.7}),
        ("zca", {"shrinkage": 0, "ridge": 0.05}),
        ("pca", {"shrinkage": 0, "dims": 5}),
        ("pca", {"shrinkage": 0, "dims": 5, "power": 0}),
    ],
    ids=str,
)
def test_a_spec_follows_its_formula(collection, family, options, normalize):
    options = {**options, "normalize": normalize}
    spec = f"{family}:" + ",".join(f"{key}={value}".lower() for key, value in options.items())
    version = collection.fit(spec)
    assert collection.version(version).output_dimension == options.get("dims", 12)
    assert_same_geometry(collection, version, oracle.fit(VECTORS, family, **options))


@pytest.mark.parametrize(("dimension", "k"), [(12, 1), (100, 1), (260, 3)])
def test_plain_abtt_removes_an_axis_for_each_hundred(api, rng, dimension, k):
    collection = api.load(cone(rng, 50, dimension))
    assert f"k={k}" in collection.version(collection.fit("abtt")).spec


def test_the_resolved_spec_fits_the_same_transform(collection):
    first = collection.version(collection.fit("zca"))
    for option in ("power", "shrinkage", "floor", "normalize"):
        assert f"{option}=" in first.spec
    again = collection.apply(QUERIES, version=collection.fit(first.spec))
    assert again == near(collection.apply(QUERIES, version=str(first.number)))


def test_the_report_describes_the_fit(collection):
    report = collection.version(collection.fit("zca:shrinkage=0.25")).report
    variances = np.linalg.eigvalsh(np.cov(unit(VECTORS).T))
    shrunk = 0.75 * variances + 0.25 * variances.mean()
    assert (report.rows, report.rank, report.shrinkage) == (400, 12, 0.25)
    assert report.source_collection == collection.name
    assert report.condition_number == pytest.approx(shrunk.max() / shrunk.min(), rel=1e-4)
    whitened = oracle.fit(VECTORS, "zca", shrinkage=0.25)(VECTORS)
    oracle.assert_baseline(report.before, oracle.pair_cosines(unit(VECTORS)))
    oracle.assert_baseline(report.after, oracle.pair_cosines(whitened))


def test_fewer_rows_get_more_shrinkage(collection):
    many, few = (collection.version(collection.fit("zca", sample=n)).report for n in (0, 10))
    assert 0 < many.shrinkage < few.shrinkage <= 1


def test_the_seed_chooses_the_sample(collection):
    versions = [collection.fit("center", sample=50, seed=seed) for seed in (7, 7, 8)]
    first, same, other = (collection.apply(QUERIES, version=version) for version in versions)
    assert np.array_equal(first, same)
    assert not np.allclose(first, other)
    report = collection.version(versions[0]).report
    assert (report.rows, report.seed) == (50, 7)


def test_a_sample_is_not_the_first_rows(api, rng):
    vectors = np.repeat([[1, 0], [0, 1]], 500, axis=0) + rng.normal(0, 0.01, (1000, 2))
    collection = api.load(vectors)
    halves = collection.apply([[1, 0], [0, 1]], version=collection.fit("center", sample=100))
    assert halves == near(unit([[1, -1], [-1, 1]]), 0.05)


def test_a_sample_larger_than_the_collection_is_all_of_it(collection):
    assert collection.version(collection.fit("center", sample=10_000)).report.rows == 400


def test_a_fit_can_borrow_another_collection(api, collection):
    small = api.load(QUERIES[:3])
    version = small.fit("abtt:k=2", source_collection=collection.name)
    report = small.version(version).report
    assert (report.rows, report.source_collection) == (400, collection.name)
    assert_same_geometry(small, version, oracle.fit(VECTORS, "abtt", k=2))


def test_the_borrowed_collection_must_exist_and_match(api, collection):
    with fails("NOT_FOUND", "nowhere"):
        collection.fit("zca", source_collection="nowhere")
    with fails("INVALID_ARGUMENT", "12", "11"):
        collection.fit("zca", source_collection=api.load(VECTORS[:, :11]).name)
    ours, theirs = (api.load(VECTORS, encoder=encoder) for encoder in ("e5-small", "minilm"))
    with fails("INVALID_ARGUMENT", "e5-small", "minilm"):
        ours.fit("zca", source_collection=theirs.name)


def test_a_textbook_version_refuses_lengths_far_from_those_fitted(collection):
    version = collection.fit("center:normalize=false")
    with fails("INVALID_ARGUMENT", "length"):
        collection.search_one(QUERIES[0] * 1000, version=version)


def test_one_rogue_dimension_does_not_flatten_the_others(api, rng):
    vectors = cone(rng, 2000, 32)
    vectors[:, 0] *= 1000
    collection = api.load(vectors)
    whitened = collection.apply(vectors, version=collection.fit("zca:normalize=false"))
    variances = whitened[:, 1:].var(axis=0)  # They start 16 times apart.
    assert variances.max() / variances.min() < 2
