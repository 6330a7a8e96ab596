"""Three shards answer as one does: in one process, and as a cluster with two replicas of each."""

import json

import pytest

from support.client import Api, as_query, as_records, as_vectors, scored_hits
from support.cluster import Cluster
from support.data import cone
from support.oracle import near
from support.programs import Server


@pytest.fixture(scope="module", params=["process", "cluster"])
def sharded(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharded")
    if request.param == "process":
        server = Server(folder, "--shards", 3, "--threads", 3)
    else:
        server = Cluster(request.getfixturevalue("postgres").new_database(), folder, 3, 2)
    yield Api(server)
    assert server.stop() == 0


@pytest.fixture
def twins(api, sharded, rng):
    """The same collection on one shard and on three, with ties, deletes and an exported fit."""
    vectors = cone(rng, 900, 20)
    vectors[800:] = vectors[0]
    records = as_records(vectors)
    for row, record in enumerate(records):
        record.text = " ".join(f"word{n}" for n in rng.zipf(1.5, rng.integers(3, 12)))
        record.payload = json.dumps({"document": row // 6, "topic": row % 9})
    twins = [api.create(20), sharded.create(20)]
    for collection in twins:
        collection.Upsert(records=records)
        collection.Delete(ids=map(str, range(1, 900, 7)))
        collection.PutReferenceSet(name="set", vectors=as_vectors(vectors[:30] + 0.1))
    transform = twins[0].ExportVersion(version=twins[0].fit("zca")).safetensors
    for collection in twins:
        collection.Promote(version=collection.import_version(transform))
    return twins


@pytest.mark.parametrize("version", ["1", "live"])
def test_exact_hits_are_identical(twins, rng, version):
    queries = [*cone(rng, 30, 20), "0", "2"]
    one, three = (twin.search(queries, k=25, exact=True, version=version) for twin in twins)
    assert scored_hits(three) == scored_hits(one)


@pytest.mark.parametrize(
    "options",
    [
        {"filter": {"json": '{"topic": {"$gte": 6}}'}},
        {"grouping": {"field": "document", "hits_per_group": 3}},
        {"diversity": 0.4},
        {"min_z": 2},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize("text", ["", "word2 word7"])
def test_retrieval_is_identical(twins, rng, options, text):
    queries = [{"vector": vector, "text": text} for vector in as_vectors(cone(rng, 8, 20))]

    def hits(collection):
        results = collection.Search(queries=queries, exact=True, **options).results
        return [[(h.id, h.cosine, h.bm25, h.fused) for h in result.hits] for result in results]

    assert any(hits(twins[0]))
    assert hits(twins[1]) == hits(twins[0])


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"sampling": {"records": 100, "seed": 5}},
        {"query": as_query("2")},
        {"baseline": {"reference_set": "set"}},
        {"filter": {"json": '{"topic": 4}'}},
    ],
    ids=["corpus", "sampled", "query", "reference set", "filtered"],
)
def test_statistics_agree(twins, request_):
    def figures(collection):
        reply = collection.GetStatistics(**request_)
        moments = [(part.pairs, part.mean, part.stddev) for part in (reply.baseline, reply.sample)]
        return [*moments[0], *moments[1], *(quantile.cosine for quantile in reply.quantiles)]

    assert figures(twins[1]) == near(figures(twins[0]))


def test_records_and_diagnoses_agree(twins):
    one, three = twins
    assert three.Scroll(after_id="3", limit=50) == one.Scroll(after_id="3", limit=50)
    assert list(three.Diagnose().eigenvalues) == near(list(one.Diagnose().eigenvalues))


@pytest.mark.parametrize("sample", [0, 200])
def test_fits_agree(twins, rng, sample):
    queries = cone(rng, 10, 20)
    one, three = (twin.apply(queries, version=twin.fit("zca", sample=sample)) for twin in twins)
    assert three == near(one)


def test_evaluations_agree(twins):
    variants = [{"version": "1"}, {"version": "live"}, {"spec": "abtt"}]

    def figures(collection):
        job = collection.Evaluate(study={"labels": {"label_field": "topic"}}, variants=variants).job
        report = collection.GetReport(job=collection.wait(job).id).report
        return [
            (v.figures.ndcg, v.figures.mrr, v.overlap)[i] for v in report.variants for i in range(3)
        ]

    assert figures(twins[0])
    assert figures(twins[1]) == near(figures(twins[0]))


def test_drift_agrees(twins, rng):
    vectors = cone(rng, 300, 20)
    for collection in twins:
        collection.upsert(vectors, range(1000, 1300))
    one, three = (collection.MeasureDrift().drift for collection in twins)
    assert one.new_count == three.new_count == 300
    assert [three.effect, three.p_value] == near([one.effect, one.p_value])
