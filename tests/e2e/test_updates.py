"""Replacing by filter, changing payloads, choosing fields, and aliases."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support import oracle
from support.client import Api, Collection, as_records, fails, ids_of
from support.data import ROWS_PER_TOPIC, cone, synthetic
from support.payloads import as_filter, described, load, where


def test_no_search_sees_half_of_a_replace(api, rng):
    collection = load(api, cone(rng, 20, 4), [{"doc": "other"}] * 20)

    def cut(edition):
        size = 3 + edition % 5
        ids = [f"faq-{edition % 2}-{i}" for i in range(size)]
        records = described(cone(rng, size, 4), [{"doc": "faq", "size": size}] * size, ids=ids)
        return collection.Replace(filter=where(doc="faq"), records=records)

    cut(0)
    with ThreadPoolExecutor(1) as writer:
        replies = [writer.submit(cut, edition) for edition in range(1, 60)]
        while not replies[-1].done():
            hits = collection.search_one(
                [1, 1, 1, 1], filter=where(doc="faq"), k=99, with_payload=True
            ).hits
            assert {json.loads(hit.payload)["size"] for hit in hits} == {len(hits)}
    assert (replies[0].result().deleted, replies[0].result().inserted) == (3, 4)
    assert collection.Count(filter=where(doc="other")).count == 20


def test_a_slip_changes_nothing(api, rng):
    collection = load(api, cone(rng, 3, 4), [{"doc": "a"}] * 3)
    before = collection.stored()
    forms = [{}, {"$and": [{}]}, {"$or": [{}, {"a": 1}]}, {"a": {"$nin": []}}]
    for empty in [{}, *map(as_filter, forms)]:
        for method in [collection.Delete, collection.Replace, collection.UpdatePayload]:
            with fails("INVALID_ARGUMENT", "condition"):
                method(filter=empty)
    with fails("INVALID_ARGUMENT", "match"):
        collection.Replace(
            filter=where(doc="a"), records=described(cone(rng, 1, 4), [{"doc": "b"}])
        )
    with fails("INVALID_ARGUMENT", "dimension"):
        collection.Replace(
            filter=where(doc="a"), records=described(cone(rng, 1, 5), [{"doc": "a"}])
        )
    with fails("NOT_FOUND", "9"):
        collection.UpdatePayload(ids=["0", "9"], payload='{"a": 1}')
    with fails("INVALID_ARGUMENT", "object"):
        collection.UpdatePayload(ids=["0"], payload="[1]")
    assert collection.Delete(ids=["0"], filter=where(doc="b")).deleted == 0
    assert collection.stored() == before


@pytest.mark.parametrize(
    ("old", "patch", "new"),
    [
        ({"a": 1, "big": 2**64 - 1}, {"b": [1]}, {"a": 1, "big": 2**64 - 1, "b": [1]}),
        ({"a": {"b": 1, "c": 2}}, {"a": {"b": None, "d": {"e": None}}}, {"a": {"c": 2, "d": {}}}),
        ({"a": [1], "n": None}, {"a": {"b": 0.1}}, {"a": {"b": 0.1}, "n": None}),
        ({'q"\n': 1, "a": 1}, {"a": None}, {'q"\n': 1}),
    ],
)
def test_payloads_merge_as_in_rfc_7396(api, old, patch, new):
    collection = load(api, [[1, 2]], [old], ["text"])
    assert collection.UpdatePayload(ids=["0"], payload=json.dumps(patch)).updated == 1
    assert collection.UpdatePayload(ids=["0"], payload=json.dumps(patch)).unchanged == 1
    record = collection.stored()["0"]
    assert (json.loads(record.payload), record.text, record.vector) == (new, "text", [1, 2])


def test_an_update_by_filter_is_seen_by_the_next_filter(api, rng):
    collection = load(api, cone(rng, 10, 4), [{"n": i} for i in range(10)])
    assert (
        collection.UpdatePayload(
            filter=where(n={"$lt": 4}), payload='{"old": true}', overwrite=True
        ).updated
        == 4
    )
    assert sorted(
        ids_of(collection.search_one([1, 1, 1, 1], filter=where(old=True, n=None)))
    ) == list("0123")


def test_only_the_chosen_fields_come_back(api):
    collection = load(api, [[1, 2]], [{"a": {"b": 2**63, "c": 2}, "d.e": 3, "f": 4}], ["text"])
    fields = ["a.b", "d.e", "missing", "f.g"]
    (hit,) = collection.search_one([1, 2], payload_fields=fields, with_vector=True).hits
    (record,) = collection.Get(ids=["0"], payload_fields=fields, without_text=True).records
    assert json.loads(hit.payload) == json.loads(record.payload) == {"a": {"b": 2**63}, "d.e": 3}
    assert (hit.vector, record.text) == ([1, 2], "")
    assert collection.Scroll(without_payload=True).records[0].payload == ""


def test_an_alias_moves_rolls_back_and_survives_a_crash(start_server, rng):
    server = start_server()
    api = Api(server)
    first, second, third = (api.load(cone(rng, size, 4)) for size in (1, 2, 3))
    docs = Collection(api, "docs")
    api.SetAlias(alias="docs", collection=first.name)
    for _ in range(5):
        seen = docs.upsert(cone(rng, 1, 4)).revision
    api.SetAlias(alias="docs", collection=second.name, reason="new encoder")
    assert docs.Count(min_revision=seen).count == 2
    api.SetAlias(alias="docs", collection=third.name)
    api.SetAlias(alias="docs.old", collection=third.name)
    with fails("INVALID_ARGUMENT", "alias"):
        api.SetAlias(alias="docs.old", collection="docs")
    server.kill()
    server.start()
    api.connect()
    assert [api.RollbackAlias(alias="docs").alias.collection for _ in range(2)] == [
        second.name,
        first.name,
    ]
    with fails("FAILED_PRECONDITION", "undo"):
        api.RollbackAlias(alias="docs")
    moves = api.ListAliases().aliases[0].moves
    assert [(move.rollback, move.reason) for move in moves[1:4]] == [
        (False, "new encoder"),
        (False, ""),
        (True, ""),
    ]

    for name in ["docs", first.name]:
        with fails("FAILED_PRECONDITION", "alias"):
            api.DropCollection(collection=name)
    with fails("ALREADY_EXISTS", "alias"):
        api.CreateCollection(collection="docs", dimension=2)
    with fails("ALREADY_EXISTS", "collection"):
        api.SetAlias(alias=second.name, collection=first.name)
    with fails("NOT_FOUND", "nowhere"):
        api.SetAlias(alias="docs", collection="nowhere")
    api.DeleteAlias(alias="docs")
    first.DropCollection()
    server.kill()
    server.start()
    api.connect()
    assert [(alias.name, alias.collection) for alias in api.ListAliases().aliases] == [
        ("docs.old", third.name)
    ]


def report_of(collection, **options):
    job = collection.Evaluate(**options).job
    collection.version_made_by(job)
    return collection.GetReport(job=job.id).report


def test_two_collections_are_compared_query_by_query(api):
    rows = synthetic("signal_on_top")[:1000]
    payloads = [{"topic": i // ROWS_PER_TOPIC} for i in range(1000)]
    collections, alone = [], []
    for vectors, asked in [(rows, range(0, 1000, 5)), (rows[:, :6], range(995, 495, -5))]:
        collections.append(load(api, vectors, payloads))
        queries = as_records(vectors[asked] + 0.1, asked)
        for query in queries:
            query.payload = json.dumps(payloads[int(query.id)])
        collections[-1].PutEvaluationSet(
            name="set", labels={"queries": queries, "label_field": "topic"}
        )
        per_query = report_of(collections[-1], with_queries=True).variants[0].per_query
        alone.append(
            np.mean([query.figures.ndcg for query in per_query if int(query.query) >= 500])
        )

    report = report_of(
        collections[0], variants=[{"version": "1"}, {"collection": collections[1].name}]
    )
    assert (report.queries, report.variants[1].collection) == (100, collections[1].name)
    assert [variant.figures.ndcg for variant in report.variants] == oracle.near(alone, 1e-9)
    assert report.variants[1].differences[0].mean == oracle.near(alone[1] - alone[0], 1e-9)
    assert 0 < report.variants[1].overlap < 1
