"""Hits, their scores, their order and the thresholds on them."""

import numpy as np
import pytest

from support import oracle
from support.client import fails, ids_of, scored_hits
from support.data import cone
from support.oracle import near, unit

VECTORS, QUERIES = np.split(cone(np.random.default_rng(2), 520, 24), [500])
TRANSFORM = oracle.fit(VECTORS, "abtt", k=2)
COSINES = TRANSFORM(QUERIES) @ TRANSFORM(VECTORS).T
PAIRS = oracle.pair_cosines(TRANSFORM(VECTORS))
Z = (COSINES - PAIRS.mean()) / PAIRS.std()


@pytest.fixture(scope="module")
def collection(api):
    collection = api.load(VECTORS)
    collection.Promote(version=collection.fit("abtt:k=2"))
    return collection


@pytest.mark.parametrize("k", [None, 1, 37, 500, 16384])
def test_hits_are_the_best_k(collection, k):
    for result, cosines in zip(collection.search(QUERIES, k=k).results, COSINES, strict=True):
        oracle.assert_top_hits(result, cosines, k or 10)


def test_a_hit_has_its_cosine_raw_cosine_and_z(collection):
    hits = collection.search_one(QUERIES[0]).hits
    rows = [int(hit.id) for hit in hits]
    assert [hit.cosine for hit in hits] == near(COSINES[0, rows])
    assert [hit.raw_cosine for hit in hits] == near(unit(VECTORS[rows]) @ unit(QUERIES[0]))
    assert [hit.z for hit in hits] == near(Z[0, rows], 1e-4)


@pytest.mark.parametrize(("asked", "named"), [("", 2), ("live", 2), ("2", 2), ("1", 1)])
def test_a_reply_names_its_version(collection, asked, named):
    reply = collection.search(QUERIES[:1], version=asked)
    transform = {1: unit, 2: TRANSFORM}[named]
    assert reply.version == named
    oracle.assert_top_hits(reply.results[0], transform(VECTORS) @ transform(QUERIES[0]))


def test_a_search_by_id_leaves_that_record_out(collection):
    others = [row for row in range(len(VECTORS)) if row != 7]
    cosines = TRANSFORM(VECTORS[others]) @ TRANSFORM(VECTORS[7])
    oracle.assert_top_hits(collection.search_one("7"), cosines, ids=others)


def test_a_search_by_an_unknown_id_is_not_found(collection):
    with fails("NOT_FOUND", "nobody"):
        collection.search(["7", "nobody"])


def test_an_answer_does_not_depend_on_its_batch(collection):
    queries = [*QUERIES, "3", "4"]
    alone = [scored_hits(collection.search([query]))[0] for query in queries]
    assert scored_hits(collection.search(queries)) == alone


def test_the_length_of_a_query_does_not_matter(collection):
    oracle.assert_top_hits(collection.search_one(QUERIES[0] * 1000), COSINES[0])


@pytest.mark.parametrize(
    ("min_z", "min_cosine"), [(2.5, None), (None, 0.5), (2.5, 0.1), (0, 0.5), (-1, None)]
)
def test_a_hit_must_pass_every_threshold(collection, min_z, min_cosine):
    reply = collection.search(QUERIES, k=500, min_z=min_z, min_cosine=min_cosine)
    passes = ((-np.inf if min_z is None else min_z) <= Z) & ((min_cosine or -1) <= COSINES)
    assert 0 < passes.mean() < 1
    for result, passing in zip(reply.results, passes, strict=True):
        assert sorted(map(int, ids_of(result))) == np.flatnonzero(passing).tolist()


def test_a_z_above_that_of_an_identical_vector_is_out_of_reach(collection):
    max_z = (1 - PAIRS.mean()) / PAIRS.std()
    below, above = (collection.search_one(VECTORS[0], min_z=max_z + by) for by in (-0.01, 0.01))
    assert below.baseline.max_z == near(max_z, 1e-4)
    assert (ids_of(below), below.out_of_reach) == (["0"], False)
    assert (ids_of(above), above.out_of_reach) == ([], True)


@pytest.mark.parametrize("kind", ["exact", "scan"])
def test_ties_break_in_byte_order_of_id(api, rng, kind):
    collection = api.load(VECTORS)
    twins = [f"twin-{number}" for number in rng.permutation(70)]
    for batch in np.array_split(twins, 5):
        collection.upsert([QUERIES[0]] * len(batch), batch)
    version = collection.fit("zca", index={"kind": kind})
    assert ids_of(collection.search_one(QUERIES[0], version=version)) == sorted(twins)[:10]


@pytest.mark.parametrize("with_payload", [False, True])
@pytest.mark.parametrize("with_text", [False, True])
def test_text_and_payload_come_only_when_asked(api, with_text, with_payload):
    collection = api.create(2)
    collection.Upsert(records=[{"id": "a", "vector": [1, 0], "text": "cat", "payload": '{"n":1}'}])
    (hit,) = collection.search_one([1, 1], with_text=with_text, with_payload=with_payload).hits
    assert hit.text == ("cat" if with_text else "")
    assert hit.payload == ('{"n":1}' if with_payload else "")
