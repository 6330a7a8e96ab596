"""Writing and reading records."""

import numpy as np
import pytest

from support.client import as_records, fails, ids_of
from support.data import cone
from support.stubs import pb


def counts(reply):
    return reply.inserted, reply.replaced, reply.unchanged


def stream(collection, *batches):
    requests = (
        pb.StreamUpsertRequest(batch={"collection": collection.name, "records": batch})
        for batch in batches
    )
    return collection.api.StreamUpsert(requests)


def test_a_record_comes_back_exactly_as_written(api):
    payload = '{"odd": 9007199254740993,  "max":18446744073709551615, "min": -9223372036854775808}'
    record = pb.Record(id="naïve\0/ id", vector=[0.1, -3e12, 1e-30], text="猫\n\0", payload=payload)
    collection = api.create(3)
    collection.Upsert(records=[record])
    assert collection.Get(ids=[record.id], with_vector=True).records == [record]
    assert collection.stored() == {record.id: record}


def test_get_keeps_the_order_asked_and_lists_missing_ids(api, rng):
    reply = api.load(cone(rng, 5, 3)).Get(ids=["4", "x", "0", "y"])
    assert reply.records == [pb.Record(id="4"), pb.Record(id="0")]
    assert reply.missing_ids == ["x", "y"]


def test_an_upsert_counts_what_it_did(api):
    collection = api.load([[1, 0], [0, 1]])
    reply = collection.upsert([[1, 0], [0, 2], [1, 1], [2, 1]])
    assert counts(reply) == (2, 1, 1)
    assert collection.Count().count == 4


def test_a_change_of_text_alone_replaces_the_record(api):
    collection = api.load([[1, 0]])
    reply = collection.Upsert(records=[{"id": "0", "vector": [1, 0], "text": "new"}])
    assert counts(reply) == (0, 1, 0)
    assert collection.stored()["0"].text == "new"


def test_the_later_of_two_records_with_one_id_wins(api):
    collection = api.create(2)
    assert counts(collection.upsert([[1, 0], [0, 1]], ids="aa")) == (1, 1, 0)
    assert collection.stored()["a"].vector == [0, 1]
    assert [hit.cosine for hit in collection.search_one([0, 1]).hits] == [1]


def test_a_dry_run_counts_and_writes_nothing(api):
    collection = api.load([[1, 0]])
    before = collection.stored(), collection.Count()
    assert counts(collection.upsert([[2, 1], [0, 1]], dry_run=True)) == (1, 1, 0)
    assert (collection.stored(), collection.Count()) == before


def test_keep_vectors_refuses_to_overwrite_a_different_vector(api):
    collection = api.create(2)
    collection.upsert([[1, 0]], ids=["kept"])
    assert counts(collection.upsert([[1, 0]], ids=["kept"], keep_vectors=True)) == (0, 0, 1)
    with fails("ALREADY_EXISTS", "kept"):
        collection.upsert([[1, 1], [0, 1]], ids=["new", "kept"], keep_vectors=True)
    assert list(collection.stored()) == ["kept"]


def test_delete_counts_only_records_that_existed(api):
    collection = api.load(np.eye(3))
    assert collection.Delete(ids=["1", "1", "unknown"]).deleted == 1
    assert collection.Get(ids=["1"]).missing_ids == ["1"]
    assert ids_of(collection.search_one([1, 1, 1])) == ["0", "2"]


def test_a_read_can_demand_the_revision_of_a_write(api):
    collection = api.create(2)
    written = collection.upsert([[1, 0]]).revision
    deleted = collection.Delete(ids=["0"]).revision
    assert deleted > written
    assert collection.Count(min_revision=deleted).revision == deleted
    with fails("UNAVAILABLE", "revision"):
        collection.Count(min_revision=deleted + 1000)


def test_scroll_pages_in_byte_order(api, rng):
    ids = [*map(str, range(250)), "Z", "a", "é", "猫"]
    collection = api.create(2)
    collection.upsert(cone(rng, len(ids), 2), ids)
    pages = [collection.Scroll()]
    while pages[-1].next_after_id:
        pages.append(collection.Scroll(after_id=pages[-1].next_after_id))
    assert [len(page.records) for page in pages] == [100, 100, 54]
    assert [record.id for page in pages for record in page.records] == sorted(ids, key=str.encode)


def test_a_page_fits_a_default_grpc_client(api, rng):
    collection = api.load(cone(rng, 1200, 1024))
    page = collection.Scroll(limit=1200, with_vector=True)
    assert page.ByteSize() < 4 << 20
    assert len(collection.stored()) == 1200


def test_a_stream_acknowledges_each_batch(api, rng):
    collection = api.create(4)
    records = as_records(cone(rng, 60, 4))
    results = [reply.result for reply in stream(collection, records[:10], records[5:], records)]
    assert [counts(result) for result in results] == [(10, 0, 0), (50, 0, 5), (0, 0, 60)]
    assert results[0].revision < results[1].revision
    assert collection.stored() == {record.id: record for record in records}


def test_a_bad_batch_ends_the_stream(api):
    collection = api.create(2)
    bad = as_records([[1, 1], [0, 0]], ["beside", "culprit"])
    replies = stream(collection, as_records([[1, 0]], ["before"]), bad, as_records([[0, 1]]))
    assert next(replies).result.inserted == 1
    with fails("INVALID_ARGUMENT", "culprit"):
        next(replies)
    assert list(collection.stored()) == ["before"]


@pytest.mark.parametrize("scale", [1e-14, 1e14])
def test_extreme_lengths_do_not_change_a_cosine(api, scale):
    collection = api.load(np.array([[3, 4]]) * scale)
    assert collection.search_one([scale, 0]).hits[0].cosine == pytest.approx(0.6)
