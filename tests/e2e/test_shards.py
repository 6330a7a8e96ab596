"""Three shards answer as one does."""

import pytest

from support.client import Api, as_query, as_vectors, scored_hits
from support.data import cone
from support.oracle import near


@pytest.fixture
def twins(api, start_server, rng):
    """The same collection on one shard and on three, with ties, deletes and an exported fit."""
    vectors = cone(rng, 900, 20)
    vectors[800:] = vectors[0]
    twins = [api.load(vectors), Api(start_server("--shards", 3, "--threads", 3)).load(vectors)]
    for collection in twins:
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
    "request_",
    [
        {},
        {"sampling": {"records": 100, "seed": 5}},
        {"query": as_query("2")},
        {"baseline": {"reference_set": "set"}},
    ],
    ids=["corpus", "sampled", "query", "reference set"],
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
