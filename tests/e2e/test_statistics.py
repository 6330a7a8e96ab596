"""The three baselines, and the sampled pairs behind quantiles and histograms."""

import json

import numpy as np
import pytest

from support import oracle
from support.client import as_query, as_records, as_vectors, fails
from support.data import cone
from support.oracle import near, unit
from support.stubs import pb

VECTORS, OUTSIDERS = np.split(cone(np.random.default_rng(7), 640, 16), [600])
TRANSFORM = oracle.fit(VECTORS, "abtt", k=1)
RECORDS = TRANSFORM(VECTORS)

# The choice of baseline, the query, and the cosines that the baseline stands for.
BASELINES = {
    "corpus": ({"kind": pb.BASELINE_KIND_CORPUS}, OUTSIDERS[0], oracle.pair_cosines(RECORDS)),
    "query": ({"kind": pb.BASELINE_KIND_QUERY}, OUTSIDERS[0], RECORDS @ TRANSFORM(OUTSIDERS[0])),
    "stored query": ({"kind": pb.BASELINE_KIND_QUERY}, "0", RECORDS[1:] @ RECORDS[0]),
    "reference set": (
        {"kind": pb.BASELINE_KIND_REFERENCE_SET, "reference_set": "outsiders"},
        OUTSIDERS[0],
        RECORDS @ TRANSFORM(OUTSIDERS).T,
    ),
}
baselines = pytest.mark.parametrize(
    ("choice", "query", "cosines"), BASELINES.values(), ids=BASELINES
)


@pytest.fixture(scope="module")
def collection(api):
    collection = api.load(VECTORS)
    collection.PutReferenceSet(name="outsiders", vectors=as_vectors(OUTSIDERS))
    collection.Promote(version=collection.fit("abtt:k=1"))
    return collection


@baselines
def test_a_search_measures_z_against_its_baseline(collection, choice, query, cosines):
    result = collection.search_one(query, baseline=choice)
    oracle.assert_baseline(result.baseline, cosines)
    assert result.baseline.kind == choice["kind"]
    assert result.baseline.reference_set == choice.get("reference_set", "")
    z = [(hit.cosine - cosines.mean()) / cosines.std() for hit in result.hits]
    assert [hit.z for hit in result.hits] == near(z, 1e-4)


@baselines
def test_the_distribution_of_a_baseline(collection, choice, query, cosines):
    query = as_query(query) if choice["kind"] == pb.BASELINE_KIND_QUERY else None
    reply = collection.GetStatistics(baseline=choice, query=query, bins=10)
    oracle.assert_baseline(reply.baseline, cosines)
    oracle.assert_baseline(reply.sample, cosines)
    assert (reply.count, reply.version, reply.sample.exhaustive) == (600, 2, True)

    probabilities = [quantile.probability for quantile in reply.quantiles]
    assert probabilities == [0.001, 0.01, 0.05, 0.5, 0.95, 0.99, 0.999]
    shares_below = [np.mean(cosines < quantile.cosine) for quantile in reply.quantiles]
    slack = 5e-4 + 2 / cosines.size  # Cosines are counted in fine bins, not sorted.
    assert shares_below == near(probabilities, slack)
    above = np.mean(cosines >= cosines.mean() + 3 * cosines.std())
    assert reply.share_above_3_sigma == near(above, slack / 10)

    histogram = reply.histogram
    assert (histogram.low, histogram.high) == near((cosines.min(), cosines.max()), 2e-4)
    assert sum(histogram.counts) == cosines.size
    counts, _ = np.histogram(cosines, 10)
    assert list(histogram.counts) == near(counts, slack * cosines.size)


def test_a_sample_is_seeded_and_leaves_the_baseline_exact(collection):
    first, same, other = (
        collection.GetStatistics(sampling={"records": 100, "seed": seed}) for seed in (1, 1, 2)
    )
    assert first == same
    assert first.quantiles != other.quantiles
    assert first.baseline == other.baseline
    assert (first.sample.pairs, first.sample.exhaustive) == (100 * 99 // 2, False)
    assert first.sample.stddev == near(first.baseline.stddev, 0.03)


def test_pairs_that_share_a_field_can_be_skipped(api):
    records = as_records(VECTORS[:60])
    documents = 2**53 + np.arange(60) // 6  # Neighbours here are one and the same double.
    for record, document in zip(records, documents.tolist(), strict=True):
        record.payload = json.dumps({"document": document})
    collection = api.create(16)
    collection.Upsert(records=records)
    reply = collection.GetStatistics(sampling={"skip_same_field": "document"})
    cosines = unit(VECTORS[:60]) @ unit(VECTORS[:60]).T
    oracle.assert_baseline(reply.sample, cosines[documents[:, None] < documents])
    assert reply.baseline.pairs == 60 * 59 // 2


def test_a_version_fitted_on_few_of_its_own_rows_is_provisional(api):
    collection = api.load(VECTORS[:40])
    collection.Promote(version=collection.fit("zca"))
    assert "provisional" in collection.version().report.warnings[0]
    assert collection.GetStatistics().baseline.provisional
    assert collection.search_one(OUTSIDERS[0]).baseline.kind == pb.BASELINE_KIND_QUERY
    collection.upsert(VECTORS)
    assert not collection.GetStatistics().baseline.provisional
    assert collection.search_one(OUTSIDERS[0]).baseline.kind == pb.BASELINE_KIND_CORPUS


def test_a_reference_baseline_follows_the_set_and_the_records(api):
    collection = api.load(VECTORS[:50])

    def check(records, references):
        baseline = collection.GetStatistics(baseline={"reference_set": "b"}).baseline
        oracle.assert_baseline(baseline, unit(records) @ unit(references).T)

    collection.PutReferenceSet(name="b", vectors=as_vectors(OUTSIDERS))
    check(VECTORS[:50], OUTSIDERS)
    collection.PutReferenceSet(name="b", vectors=as_vectors(OUTSIDERS[:3]))
    check(VECTORS[:50], OUTSIDERS[:3])
    collection.upsert(VECTORS[:80])
    check(VECTORS[:80], OUTSIDERS[:3])


def test_reference_sets_are_listed_until_deleted(api):
    collection = api.load(VECTORS[:50])

    def listed():
        return [(item.name, item.count) for item in collection.ListReferenceSets().reference_sets]

    collection.PutReferenceSet(name="real", vectors=as_vectors(OUTSIDERS))
    collection.PutReferenceSet(name="junk", vectors=as_vectors(OUTSIDERS[:3]))
    assert listed() == [("junk", 3), ("real", 40)]
    collection.DeleteReferenceSet(name="junk")
    assert listed() == [("real", 40)]
    with fails("NOT_FOUND", "junk"):
        collection.search_one("0", baseline={"reference_set": "junk"})
    with fails("NOT_FOUND", "junk"):
        collection.DeleteReferenceSet(name="junk")
