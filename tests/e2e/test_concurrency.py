"""Under promotions and writes, each reply is that of the version and revision that it names."""

import numpy as np
import pytest

from support import oracle
from support.background import repeating
from support.client import Api, eventually
from support.data import cone

ROWS, DIMENSION = 200, 16


@pytest.mark.parametrize("shards", [1, 3])
def test_every_reply_matches_the_version_it_names(start_server, rng, shards, record_property):
    start, queries = cone(rng, ROWS, DIMENSION), cone(rng, 3, DIMENSION)
    collection = Api(start_server("--shards", shards, "--threads", 4)).load(start)
    transforms = {
        1: oracle.unit,
        int(collection.fit("abtt:k=3")): oracle.fit(start, "abtt", k=3),
        int(collection.fit("zca:shrinkage=0,floor=0")): oracle.fit(start, "zca"),
    }
    # Each maps a revision to the state from then on.
    contents, live, replies = {0: start}, {0: 1}, []

    def write(_):
        vectors = contents[max(contents)].copy()
        rows = rng.choice(ROWS, 10, replace=False)
        vectors[rows] = cone(rng, 10, DIMENSION)
        contents[collection.upsert(vectors[rows], rows).revision] = vectors

    def promote(turn):
        reply = collection.Promote(version=str(3 - turn % 3))
        live[reply.revision] = reply.move.version

    def search(_):
        replies.append(collection.search(queries))

    with repeating(write, promote, search, search):
        eventually(lambda: min(len(contents), len(live), len(replies) / 3) > 150)

    def at(revision, history):
        return history[max(start for start in history if start <= revision)]

    record_property("replies", len(replies))
    assert {reply.version for reply in replies} == set(transforms)
    for reply in replies:
        assert reply.version == at(reply.revision, live)
        transform = transforms[reply.version]
        records = transform(at(reply.revision, contents))
        pairs = oracle.pair_cosines(records)
        for result, cosines in zip(reply.results, transform(queries) @ records.T, strict=True):
            oracle.assert_top_hits(result, cosines)
            oracle.assert_baseline(result.baseline, pairs)


def test_writers_share_a_collection_without_losing_records(api):
    collection = api.create(4)
    acknowledged = {}

    def writer(name):
        def write(turn):
            id_ = f"{name}-{turn}"
            acknowledged[id_] = collection.upsert(np.ones((1, 4)) + turn, [id_]).revision

        return write

    with repeating(*map(writer, "abcd")):
        eventually(lambda: len(acknowledged) > 200)
    assert set(collection.stored()) == set(acknowledged)


def test_a_scroll_never_sees_half_of_a_replace(api):
    docs = api.create(2)

    def replace(turn):
        records = [{"id": f"{turn}-{i}", "vector": [1, i], "payload": '{"a":1}'} for i in range(10)]
        docs.Replace(filter={"json": '{"a":1}'}, records=records)

    replace(-1)
    with repeating(replace):
        assert {len(docs.Scroll().records) for _ in range(500)} == {10}
