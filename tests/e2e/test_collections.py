"""Creating, listing, describing and dropping collections."""

import pytest

from support.client import Collection, fails
from support.data import cone


def test_a_new_collection_is_empty_and_serves_raw(api, name):
    created = api.CreateCollection(collection=name, dimension=5, encoder="e5").collection
    assert (created.name, created.dimension, created.encoder, created.count) == (name, 5, "e5", 0)
    assert (created.live_version, created.live_spec) == (1, "raw")
    assert created.HasField("create_time")
    assert api.DescribeCollection(collection=name).collection == created


def test_the_description_follows_writes_and_promotions(api, rng):
    collection = api.load(cone(rng, 30, 4))
    promotion = collection.Promote(version=collection.fit("center"))
    described = collection.DescribeCollection().collection
    assert (described.count, described.live_version) == (30, 2)
    assert described.live_spec.startswith("center")
    assert described.revision >= promotion.revision


def test_collections_are_listed_by_name(api, name):
    for suffix in "bca":
        api.CreateCollection(collection=name + suffix, dimension=2)
    names = [collection.name for collection in api.ListCollections().collections]
    assert names == sorted(names)
    assert {name + suffix for suffix in "abc"} <= set(names)


def test_a_name_is_taken_once(api):
    collection = api.create(3)
    with fails("ALREADY_EXISTS", collection.name):
        collection.CreateCollection(dimension=3)


def test_a_dropped_collection_leaves_nothing_to_its_successor(api, rng):
    collection = api.load(cone(rng, 30, 4))
    collection.Promote(version=collection.fit("center"))
    collection.PutReferenceSet(name="queries", vectors=[{"values": [1, 2, 3, 4]}])
    collection.DropCollection()
    assert collection.name not in [listed.name for listed in api.ListCollections().collections]
    with fails("NOT_FOUND", collection.name):
        collection.Count()

    collection.CreateCollection(dimension=2)
    assert collection.stored() == {}
    assert [version.spec for version in collection.ListVersions().versions] == ["raw"]
    assert not collection.ListJobs().jobs
    assert not collection.ListReferenceSets().reference_sets


@pytest.mark.parametrize("bad", ["", "-a", ".hidden", "a/b", "a b", "é", "a" * 129])
def test_a_bad_name_is_refused(api, bad):
    with fails("INVALID_ARGUMENT", "name"):
        api.CreateCollection(collection=bad, dimension=2)


@pytest.mark.parametrize("dimension", [0, 8193])
def test_a_bad_dimension_is_refused(api, dimension):
    with fails("INVALID_ARGUMENT", "dimension", dimension):
        api.create(dimension)


QUERY = {"vector": {"values": [1]}}
CALLS = {
    "DescribeCollection": {},
    "DropCollection": {},
    "Upsert": {"records": [{"id": "a", "vector": [1]}]},
    "Get": {"ids": ["a"]},
    "Delete": {"ids": ["a"]},
    "Count": {},
    "Scroll": {},
    "Search": {"queries": [QUERY]},
    "Diagnose": {},
    "GetStatistics": {},
    "ConvertThreshold": {"z": 1},
    "RecommendThreshold": {"real_queries": [QUERY], "off_topic_queries": [QUERY]},
    "PutReferenceSet": {"name": "a", "vectors": [{"values": [1]}]},
    "ListReferenceSets": {},
    "DeleteReferenceSet": {"name": "a"},
    "Fit": {"spec": "zca"},
    "ListVersions": {},
    "DescribeVersion": {},
    "Promote": {"version": "1"},
    "Rollback": {},
    "SetLabel": {"label": "a", "version": "1"},
    "DeleteLabel": {"label": "a"},
    "DeleteVersion": {"version": "2"},
    "UnloadVersion": {"version": "2"},
    "LoadVersion": {"version": "2"},
    "Apply": {"vectors": [{"values": [1]}]},
    "ExportVersion": {},
    "ImportVersion": {},
    "GetJob": {"id": 1},
    "ListJobs": {},
    "CancelJob": {"id": 1},
}


@pytest.mark.parametrize("rpc", CALLS)
def test_an_unknown_collection_is_not_found(api, rpc):
    with fails("NOT_FOUND", "nowhere"):
        getattr(Collection(api, "nowhere"), rpc)(**CALLS[rpc])
