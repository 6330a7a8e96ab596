"""The scan and FAISS indexes against exact search, on real embeddings."""

import itertools

import numpy as np
import pytest

from support import oracle
from support.client import Api, as_records, eventually, fails, ids_of, scored_hits
from support.data import cone, wordnet
from support.oracle import near, unit
from support.programs import Server

VECTORS, QUERIES = wordnet(np.random.default_rng(3), unseen=500)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Embedded also with --on-cluster, whose shards would each have too few rows for a scan."""
    server = Server(tmp_path_factory.mktemp("data"))
    yield Api(server)
    assert server.stop() == 0


@pytest.fixture(scope="module")
def collection(api):
    return api.load(VECTORS)


def cosines_under(collection, version):
    return (
        collection.apply(QUERIES, version=version, as_queries=True)
        @ np.vstack(
            [collection.apply(part, version=version) for part in np.array_split(VECTORS, 3)]
        ).T
    )


def overlap_with_exact(collection, queries, **options):
    found, truth = (collection.search(queries, exact=e, **options) for e in (False, True))
    pairs = zip(found.results, truth.results, strict=True)
    return np.mean([len(set(ids_of(a)) & set(ids_of(b))) for a, b in pairs]) / 10


def assert_scores_are_exact(reply, cosines):
    for result, row in zip(reply.results, cosines, strict=True):
        assert len(result.hits) == 10
        assert [hit.cosine for hit in result.hits] == near([row[int(i)] for i in ids_of(result)])


@pytest.mark.parametrize("spec", ["raw", "abtt", "zca"])
def test_the_default_search_is_a_scan_that_meets_its_target(collection, spec, record_property):
    version = "1" if spec == "raw" else collection.fit(spec)
    eventually(lambda: collection.version(version).plan.method == "scan")
    plan = collection.version(version).plan
    cosines = cosines_under(collection, version)
    reply = collection.search(QUERIES, version=version)
    recall = oracle.recall(reply, cosines)
    record_property("recall", recall)
    record_property("rescored", plan.rescored)
    assert min(recall, plan.measured_recall) >= 0.98
    assert plan.rescored < len(VECTORS) / 4
    assert_scores_are_exact(reply, cosines)


def test_the_server_samples_its_own_recall_on_real_queries(collection):
    version = collection.fit("center", index={"kind": "scan", "recall_target": 0.5})
    cosines = cosines_under(collection, version)
    recalls = [
        oracle.recall(collection.search([query], version=version), row[None])
        for query, row in zip(QUERIES[:50], cosines, strict=False)
    ]
    worst = int(np.argmin(recalls))
    assert recalls[worst] < 1

    again = collection.fit("center", index={"kind": "scan", "recall_target": 0.5})
    assert not collection.version(again).plan.HasField("sampled_recall")

    def sampled_twice():
        collection.search([QUERIES[worst]], version=again)
        return collection.version(again).plan.sampled_queries >= 2

    eventually(sampled_twice)
    assert collection.version(again).plan.sampled_recall == pytest.approx(recalls[worst], abs=0.05)


def test_a_lower_target_rescores_less_and_exact_ignores_it(collection):
    low, high = (
        collection.fit("center", index={"kind": "scan", "recall_target": target})
        for target in (0.6, 0.99)
    )
    assert collection.version(low).plan.rescored < collection.version(high).plan.rescored
    cosines = cosines_under(collection, low)
    assert 0.6 <= oracle.recall(collection.search(QUERIES, version=low), cosines) < 0.99
    exact = collection.search(QUERIES, version=low, exact=True)
    for result, row in zip(exact.results, cosines, strict=True):
        oracle.assert_top_hits(result, row)


def test_a_collection_moves_to_the_scan_as_it_grows(api):
    collection = api.load(VECTORS[:2000])
    assert collection.version().plan.method == "exact"
    collection.upsert(VECTORS)
    eventually(lambda: collection.version().plan.method == "scan")
    assert oracle.recall(collection.search(QUERIES), unit(QUERIES) @ unit(VECTORS).T) >= 0.98


def test_recall_holds_while_a_collection_grows_a_hundredfold(api, rng):
    vectors = cone(rng, 80_200, 48)
    queries, records = vectors[:200], vectors[200:]
    collection = api.load(records[:800])
    version = collection.fit("zca")
    for start, end in itertools.pairwise([800, 3000, 9000, 27_000, 80_000]):
        collection.upsert(records[start:end], range(start, end))
        assert overlap_with_exact(collection, queries, version=version) >= 0.97
    eventually(lambda: collection.version(version).plan.count > 40_000)
    assert collection.version(version).plan.method == "scan"
    assert overlap_with_exact(collection, queries, version=version) >= 0.98


def test_recall_holds_where_most_records_are_copies_of_a_few(api):
    collection = api.load(np.vstack([VECTORS[:3000], np.repeat(VECTORS[:20], 300, axis=0)]))
    version = collection.fit("zca", index={"kind": "scan"})
    assert overlap_with_exact(collection, QUERIES, version=version) >= 0.98


def test_a_version_that_takes_traffic_gets_a_graph_and_keeps_it_through_a_restart(
    start_server, rng
):
    server = start_server()
    api = Api(server)
    topics = rng.normal(size=(2000, 64))
    vectors = topics[rng.integers(2000, size=100_200)] + 0.7 * rng.normal(size=(100_200, 64))
    queries, collection = vectors[:200], api.create(64)
    records = as_records(vectors[200:])
    for row, record in enumerate(records):
        record.payload = f'{{"slot": {row % 100}}}'
    collection.Upsert(records=records)
    eventually(lambda: collection.version().plan.count > 66_000)
    assert collection.version().plan.method == "scan"
    revision = collection.Search(queries=[{"id": str(row)} for row in range(10_000)]).revision
    eventually(lambda: collection.Count().revision > revision)
    assert collection.version().plan.method == "graph"

    for kept in [100, 50, 20, 1]:
        options = {"filter": {"json": f'{{"slot": {{"$lt": {kept}}}}}'}}
        assert overlap_with_exact(collection, queries, **options) >= 0.97

    before = collection.search(queries)
    assert server.stop() == 0
    server.start()
    api.connect()
    assert collection.version().plan.method == "graph"
    assert scored_hits(collection.search(queries)) == scored_hits(before)

    collection.upsert(vectors[:20_000], range(200_000, 220_000))
    eventually(lambda: collection.version().plan.count > 112_000)
    assert collection.version().plan.method == "graph", "it is still busy"


@pytest.mark.parametrize("kind", ["scan", "graph", "Flat", "HNSW32", "IVF16,Flat", "IVF16,SQ8"])
def test_an_index_follows_deletes_and_upserts(api, rng, kind):
    vectors, queries, newcomers = np.split(cone(rng, 5300, 32), [5000, 5200])
    collection = api.load(vectors)
    collection.Promote(version=collection.fit("abtt:k=1", index={"kind": kind}))
    assert collection.version().plan.method == kind
    transform = oracle.fit(vectors, "abtt", k=1)

    def check(deleted):
        cosines = transform(queries) @ transform(vectors).T
        cosines[:, deleted] = -np.inf
        reply = collection.search(queries)
        assert_scores_are_exact(reply, cosines)
        assert oracle.recall(reply, cosines) >= 0.96  # The target, less the error of 200 queries.

    check(deleted=[])
    deleted = rng.permutation(5000)
    for count in (500, 4980):
        collection.Delete(ids=map(str, deleted[:count]))
        check(deleted[:count])
    vectors[deleted[:100]] = newcomers
    collection.upsert(newcomers, deleted[:100])
    check(deleted[100:4980])


def test_a_faiss_index_needs_enough_records_to_train(api, rng):
    with fails("FAILED_PRECONDITION", 256, 20):
        api.load(cone(rng, 20, 8)).fit("center", index={"kind": "IVF256,Flat"})
