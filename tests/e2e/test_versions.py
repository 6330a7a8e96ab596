"""Labels, promotion, rollback, and the life of a version."""

import numpy as np
import pytest

from support import oracle
from support.client import fails
from support.data import cone

VECTORS = cone(np.random.default_rng(5), 150, 8)


@pytest.fixture
def collection(api):
    """Has versions 1 to 3, and serves 1."""
    collection = api.load(VECTORS[:100])
    collection.fit("center")
    collection.fit("abtt:k=2")
    return collection


def labels(collection):
    return {version.number: version.labels for version in collection.ListVersions().versions}


def moved(reply):
    return reply.move.label, reply.move.previous_version, reply.move.version


def serving(collection, **options):
    return collection.search(["0"], **options).version


def test_versions_are_listed_as_they_are_described(collection):
    versions = collection.ListVersions().versions
    assert [version.spec.split(":")[0] for version in versions] == ["raw", "center", "abtt"]
    assert [version.HasField("report") for version in versions] == [False, True, True]
    assert versions == [collection.version(number) for number in "123"]


def test_rollback_retraces_promotions(collection):
    assert moved(collection.Promote(version="3")) == ("live", 1, 3)
    assert moved(collection.SetLabel(label="live", version="2")) == ("live", 3, 2)
    assert serving(collection) == 2
    assert moved(collection.Rollback()) == ("live", 2, 3)
    assert serving(collection) == 3
    assert moved(collection.Rollback()) == ("live", 3, 1)
    with fails("FAILED_PRECONDITION"):
        collection.Rollback()
    assert serving(collection) == 1


def test_promoting_twice_needs_one_rollback(collection):
    collection.Promote(version="2")
    collection.Promote(version="2")
    assert moved(collection.Rollback()) == ("live", 2, 1)


def test_rollback_passes_over_a_deleted_version(collection):
    collection.Promote(version="2")
    collection.Promote(version="3")
    collection.DeleteVersion(version="2")
    assert moved(collection.Rollback()) == ("live", 3, 1)


def test_a_label_names_a_version_until_it_is_deleted(collection):
    assert moved(collection.SetLabel(label="canary", version="2")) == ("canary", 0, 2)
    assert moved(collection.SetLabel(label="canary", version="3")) == ("canary", 2, 3)
    assert (serving(collection), serving(collection, version="canary")) == (1, 3)
    collection.Promote(version="canary")
    assert labels(collection) == {1: [], 2: [], 3: ["canary", "live"]}
    collection.DeleteLabel(label="canary")
    assert labels(collection) == {1: [], 2: [], 3: ["live"]}
    with fails("NOT_FOUND", "canary"):
        collection.DeleteLabel(label="canary")


def test_live_and_version_1_cannot_be_deleted(collection):
    collection.Promote(version="2")
    with fails("INVALID_ARGUMENT", "live"):
        collection.DeleteLabel(label="live")
    with fails("FAILED_PRECONDITION", "1"):
        collection.DeleteVersion(version="1")


@pytest.mark.parametrize("label", ["live", "canary"])
@pytest.mark.parametrize("rpc", ["DeleteVersion", "UnloadVersion"])
def test_a_label_protects_its_version(collection, rpc, label):
    collection.SetLabel(label=label, version="2")
    with fails("FAILED_PRECONDITION", label):
        getattr(collection, rpc)(version="2")
    assert serving(collection, version="2") == 2


def test_a_deleted_number_is_never_used_again(collection):
    collection.DeleteVersion(version="3")
    with fails("NOT_FOUND", "3"):
        serving(collection, version="3")
    assert collection.fit("zca") == "4"


def test_an_unloaded_version_keeps_its_matrix_but_cannot_search(collection):
    before = collection.apply(VECTORS, version="3"), collection.ExportVersion(version="3")
    assert not collection.UnloadVersion(version="3").version.loaded
    with fails("FAILED_PRECONDITION", "load"):
        serving(collection, version="3")
    assert np.array_equal(collection.apply(VECTORS, version="3"), before[0])
    assert collection.ExportVersion(version="3") == before[1]


@pytest.mark.parametrize(
    ("rpc", "options"),
    [
        ("LoadVersion", {"version": "3"}),
        ("Promote", {"version": "3"}),
        ("SetLabel", {"label": "canary", "version": "3"}),
        ("Rollback", {}),
    ],
)
def test_a_version_catches_up_when_it_is_loaded_again(collection, rpc, options):
    collection.Promote(version="3")
    collection.Promote(version="1")
    collection.UnloadVersion(version="3")
    collection.upsert(VECTORS)
    collection.Delete(ids=["149"])
    getattr(collection, rpc)(**options)

    assert collection.version("3").loaded
    transformed = oracle.fit(VECTORS[:100], "abtt", k=2)(VECTORS[:149])
    result = collection.search_one(VECTORS[120], version="3")
    oracle.assert_top_hits(result, transformed @ transformed[120])
    oracle.assert_baseline(result.baseline, oracle.pair_cosines(transformed))
