"""The server reproduces tests/data/synthetic: expected.json, and the small-sample table."""

import functools
import json

import numpy as np
import pytest

from support.client import ids_of
from support.data import ROWS_PER_TOPIC, synthetic
from support.oracle import near
from support.paths import SYNTHETIC

EXPECTED = json.loads((SYNTHETIC / "expected.json").read_text())
TEXTBOOK = "zca:shrinkage=0,floor=0,normalize=false"


@pytest.fixture(scope="module")
def load(api):
    return functools.cache(lambda corpus: api.load(synthetic(corpus)))


def same_topic_share(collection, version, every=1):
    """The share of a row's nearest other rows that have its topic."""
    rows = range(0, collection.Count().count, every)
    reply = collection.search(map(str, rows), version=version, k=ROWS_PER_TOPIC - 1, exact=True)
    neighbours = np.array([ids_of(result) for result in reply.results]).astype(int)
    return np.mean(np.array(rows) // ROWS_PER_TOPIC == neighbours.T // ROWS_PER_TOPIC)


@pytest.mark.parametrize("corpus", EXPECTED)
def test_diagnosis(load, corpus):
    expected, found = EXPECTED[corpus], load(corpus).Diagnose()
    for field in ("mean_vector_norm", "average_norm", "participation_ratio"):
        assert getattr(found, field) == near(expected[field]), field
    shares = np.diff(found.cumulative_explained_variance[:3], prepend=0)
    assert shares == near(expected["explained_variance_top_3"])


@pytest.mark.parametrize(
    ("corpus", "spec"),
    [(corpus, spec) for corpus in EXPECTED for spec in EXPECTED[corpus]["transforms"]],
)
def test_transform(load, corpus, spec, record_property):
    collection = load(corpus)
    version = collection.fit(spec)
    statistics = collection.GetStatistics(version=version, quantiles=[0.01, 0.99])
    found = {
        "mean": statistics.baseline.mean,
        "stddev": statistics.baseline.stddev,
        "p1": statistics.quantiles[0].cosine,
        "p99": statistics.quantiles[1].cosine,
        "share_above_3_sigma": statistics.share_above_3_sigma,
        "same_topic_share_of_top_19": same_topic_share(collection, version),
    }
    expected = EXPECTED[corpus]["transforms"][spec]
    for key in expected:
        record_property(f"{key} error", abs(found[key] - expected[key]))
    assert statistics.sample.exhaustive
    assert found == near(expected, 1e-4)


def shares_after_small_fits(collection, spec, rows):
    """For five samples, since one small sample says little. Measured on a row of each topic."""
    versions = [collection.fit(spec, sample=rows, seed=seed) for seed in range(5)]
    return [same_topic_share(collection, version, every=ROWS_PER_TOPIC) for version in versions]


@pytest.mark.parametrize(
    ("rows", "share", "spread"),
    [(2000, 1, 0.01), (400, 1, 0.01), (128, 0.96, 0.03), (80, 0.70, 0.1), (70, 0.45, 0.15)],
)
def test_textbook_whitening_decays_on_small_samples(load, rows, share, spread, record_property):
    shares = shares_after_small_fits(load("noise_on_top"), TEXTBOOK, rows)
    record_property("shares", shares)
    assert np.mean(shares) == near(share, spread)


@pytest.mark.parametrize("rows", [2000, 400, 128, 80, 70, 40])
def test_default_whitening_survives_small_samples(load, rows, record_property):
    shares = shares_after_small_fits(load("noise_on_top"), "zca", rows)
    record_property("shares", shares)
    assert np.mean(shares) >= 0.98
