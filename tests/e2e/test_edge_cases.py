"""Tiny, repetitive and oddly shaped collections."""

import numpy as np
import pytest
import safetensors.numpy

from support import oracle
from support.client import fails, ids_of
from support.data import cone
from support.oracle import near, unit

VECTORS = [[3, 4], [1, 0]]


def holding(api, count):
    collection = api.load(VECTORS)
    collection.Delete(ids=["0", "1"][count:] or ["unknown"])
    return collection


def test_a_collection_that_was_never_written_has_no_hits(api):
    assert ids_of(api.create(2).search_one([1, 0])) == []


@pytest.mark.parametrize("count", [0, 1, 2])
def test_fewer_than_three_records_give_hits_but_no_z(api, count):
    collection = holding(api, count)
    result = collection.search_one([0, 1])
    assert ids_of(result) == ["0", "1"][:count]
    assert not result.baseline.HasField("max_z")
    assert not any(hit.HasField("z") for hit in result.hits)
    with fails("FAILED_PRECONDITION"):
        collection.search_one([0, 1], min_z=1)
    with fails("FAILED_PRECONDITION"):
        collection.ConvertThreshold(z=1)


@pytest.mark.parametrize("count", [0, 1])
def test_fewer_than_two_records_cannot_be_measured_or_fitted(api, count):
    collection = holding(api, count)
    for call in (collection.GetStatistics, collection.Diagnose, lambda: collection.fit("zca")):
        with fails("FAILED_PRECONDITION"):
            call()


def test_two_records_make_one_pair(api):
    collection = api.load(VECTORS)
    oracle.assert_baseline(collection.GetStatistics().baseline, np.array([0.6]))
    assert collection.Diagnose().rank == 1
    assert collection.search_one("0", version=collection.fit("center")).hits[0].cosine == near(-1)


@pytest.mark.parametrize("spec", ["center", "standardize", "abtt", "zca", "pca:dims=2"])
def test_copies_of_one_vector_are_too_few_to_fit(api, spec):
    collection = api.load([[0.1, 0.2, 0.7]] * 50)
    with fails("FAILED_PRECONDITION", "distinct"):
        collection.fit(spec)
    assert len(collection.ListVersions().versions) == 1


def test_copies_of_one_vector_have_no_z(api):
    collection = api.load([[0.1, 0.2, 0.7]] * 50)
    assert collection.GetStatistics().baseline.mean == near(1)
    with fails("FAILED_PRECONDITION"):
        collection.search_one([1, 2, 3], min_z=0)


def test_duplicates_count_as_pairs(api, rng):
    vectors = np.repeat(cone(rng, 20, 6), 3, axis=0)
    baseline = api.load(vectors).GetStatistics().baseline
    oracle.assert_baseline(baseline, oracle.pair_cosines(unit(vectors)))


def test_a_singular_covariance_needs_shrinkage_or_a_floor(api, rng):
    collection = api.load(cone(rng, 10, 32))
    with fails("FAILED_PRECONDITION", "shrinkage"):
        collection.fit("zca:shrinkage=0,floor=0")
    for spec in ("zca", "zca:shrinkage=0", "zca:floor=0"):
        version = collection.fit(spec)
        assert collection.version(version).report.rank == 9
        transformed = collection.apply(cone(rng, 5, 32), version=version)
        assert np.linalg.norm(transformed, axis=1) == near(1)


def test_a_vector_sent_to_zero_matches_nothing_and_cannot_ask(api):
    collection = api.load([[1, 0, 0], [1, 1, 0], [0, 0, 5], [0, 1, 1]])
    drop_last_axis = {"mean": np.zeros(3), "matrix": np.eye(3)[:2]}
    file = safetensors.numpy.save(drop_last_axis, {"normalize": "true"})
    collection.Promote(version=collection.import_version(file))
    transformed = np.array([[1, 0], unit([1, 1]), [0, 0], [0, 1]])

    assert collection.apply([[0, 0, 5]]).tolist() == [[0, 0]]
    oracle.assert_top_hits(collection.search_one([-3, 4, 1]), transformed @ [-0.6, 0.8])
    oracle.assert_baseline(collection.GetStatistics().baseline, oracle.pair_cosines(transformed))
    for query in ([0, 0, 1], "2"):
        with fails("INVALID_ARGUMENT", "zero"):
            collection.search_one(query)


def test_a_record_at_the_mean_is_sent_to_zero(api):
    collection = api.load([[2, 2], [1, 2], [3, 2], [2, 1], [2, 3]])
    result = collection.search_one([3, 3], version=collection.fit("center:normalize=false"))
    assert {hit.id: hit.cosine for hit in result.hits}["0"] == 0


def test_in_one_dimension_only_the_sign_matters(api):
    collection = api.load([[2], [-1], [0.5], [7]])
    for version in ("1", collection.fit("zca", index={"kind": "scan"})):
        result = collection.search_one([3], version=version)
        assert ids_of(result) == ["0", "2", "3", "1"]
        assert [hit.cosine for hit in result.hits] == near([1, 1, 1, -1])


@pytest.mark.parametrize("kind", ["exact", "scan"])
@pytest.mark.parametrize("dimension", [7, 100])
def test_dimensions_that_fill_no_register(api, rng, dimension, kind):
    vectors, query = cone(rng, 301, dimension), cone(rng, 1, dimension)
    collection = api.load(vectors)
    version = collection.fit("zca:shrinkage=0,floor=0", index={"kind": kind})
    transform = oracle.fit(vectors, "zca")
    cosines = transform(vectors) @ transform(query[0])
    oracle.assert_top_hits(collection.search_one(query[0], version=version, k=301), cosines, 301)
    assert ids_of(collection.search_one(vectors[300], version=version))[0] == "300"


def test_4096_dimensions(api, rng):
    vectors = cone(rng, 60, 4096)
    collection = api.load(vectors)
    oracle.assert_top_hits(collection.search_one(vectors[0]), unit(vectors) @ unit(vectors[0]))

    collection.Promote(version=collection.fit("abtt:k=2"))
    centred = unit(vectors) - unit(vectors).mean(axis=0)
    top = np.linalg.svd(centred, full_matrices=False).Vh[:2]  # Far quicker than a 4,096² eigh.
    transformed = unit(centred - centred @ top.T @ top)
    oracle.assert_top_hits(collection.search_one(vectors[0]), transformed @ transformed[0])
    oracle.assert_baseline(collection.GetStatistics().baseline, oracle.pair_cosines(transformed))
    collection.DropCollection()
