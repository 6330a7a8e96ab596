import asyncio

import numpy as np
import pytest

import isotrope
from support import TOPICS, embed, unit, watch


@pytest.fixture
def rows(docs, rng):
    rows = rng.normal(size=(200, 16))
    docs.upsert(range(200), rows, payloads=[{"group": row % 5} for row in range(200)])
    return rows


def test_hits_agree_with_numpy(docs, rows, rng):
    query = rng.normal(size=16)
    cosines = unit(rows) @ unit(query)
    best = np.argsort(-cosines)[:7]
    pairs = (unit(rows) @ unit(rows).T)[np.triu_indices(200, 1)]
    hits = docs.search(query, k=7, with_vector=True)
    assert hits.ids == [hit.id for hit in hits] == list(map(str, best))
    np.testing.assert_allclose(hits.cosine, cosines[best], atol=1e-6)
    np.testing.assert_allclose(hits.z, (cosines[best] - pairs.mean()) / pairs.std(), atol=1e-4)
    np.testing.assert_array_equal(hits.vectors, np.float32(rows[best]))
    assert (hits[0].z, hits[0].payload, hits[0].bm25) == (hits.z[0], {"group": best[0] % 5}, None)
    assert list(hits.to_frame()["payload.group"]) == list(best % 5)


def test_a_large_batch_is_split_under_one_version(server, client, docs, name, rows, rng):
    queries = rng.normal(size=(1000, 16))
    cosines = unit(queries) @ unit(rows).T
    other = server.collection(name)
    centred = other.fit("center")

    def promote_midway(method):
        if called.count("Search") == 2:
            other.promote(centred)

    called = watch(client, promote_midway)
    results = docs.search_batch(queries, min_cosine=0.6)
    assert (called.count("Search"), results.version, other.version().number) == (3, 1, 2)

    best = np.argsort(-cosines)[:, :10]
    expected = np.take_along_axis(cosines, best, axis=1)
    kept = expected >= 0.6
    assert 0 in results.counts
    np.testing.assert_array_equal(results.ids, np.where(kept, best.astype(str), ""))
    np.testing.assert_allclose(results.cosine, np.where(kept, expected, np.nan), atol=1e-6)
    assert results[-1].ids == list(results.ids[-1][kept[-1]])
    frame = results.to_frame()
    assert list(frame["id"]) == list(results.ids[frame["query"], frame["rank"] - 1])


def test_scores_that_the_wire_leaves_out_keep_their_places(docs):
    docs.upsert("a", [1, 0])
    assert docs.search([1, 0])[0].z is None
    docs.upsert(["b", "c"], [[0, 1], [-1, 0]], [None, "text"])
    results = docs.search_batch([[1, 0], [0, 1]], k=3)
    np.testing.assert_array_equal(results.cosine, [[1, 0, -1], [1, 0, 0]])
    assert results[0].texts == ["", "", "text"]
    assert docs.search_batch([]).ids.shape == (0, 10)


def test_errors_name_the_callers_query(docs, rows):
    queries = np.ones((1000, 16))
    queries[900] = 0
    with pytest.raises(isotrope.InvalidArgumentError, match=r"^query 900"):
        docs.search_batch(queries)
    with pytest.raises(isotrope.InvalidArgumentError, match="one query, got 2"):
        docs.search(queries[:2])
    with pytest.raises(isotrope.InvalidArgumentError, match="embed it"):
        docs.search("a question")
    with pytest.raises(TypeError, match="min_sigma"):
        docs.search(queries[0], min_sigma=4)


def test_filters_groups_and_pages(docs, rows):
    order = np.argsort(-(unit(rows) @ unit(rows[0])))[1:]
    assert docs.search(id=0, filter={"group": 3}).ids == [str(n) for n in order if n % 5 == 3][:10]
    grouped = docs.search(id=0, k=5, group_by="group", hits_per_group=2)
    assert sorted(hit.group for hit in grouped) == list("0011223344")
    pages = list(docs.search_above(id=0, min_cosine=-1, page_size=80))
    assert [id for page in pages for id in page.ids] == list(map(str, order))


def test_query_text_is_only_text(docs):
    docs.upsert(TOPICS, [embed(text) for text in TOPICS.values()], TOPICS.values())
    assert docs.search(text='"XJ900" NOT (zzz* OR ^qqq:\' NEAR/2 {').ids == ["code"]
    hybrid = docs.search(embed("rocket"), k=2, text="XJ900", text_weight=0.9)
    assert hybrid.ids == ["code", "rocket"]


async def test_many_searches_share_an_event_loop(collection, rng):
    rows, docs = rng.normal(size=(100, 16)), collection.aio
    await docs.upsert(range(100), rows)
    cancelled = asyncio.create_task(docs.search_batch(rows))
    await asyncio.sleep(0)
    cancelled.cancel()
    answers = await asyncio.gather(*(docs.search(row, k=1) for row in rows))
    assert [hits.ids[0] for hits in answers] == list(map(str, range(100)))
    assert cancelled.cancelled()
