"""Tenants see only their own records, and are measured by them."""

import json

import numpy as np
import pytest

from support import oracle
from support.client import Api, as_query, fails, ids_of
from support.data import cone
from support.payloads import described, where

SIZES = {"acme": 300, "acme2": 100, "7": 5}


@pytest.fixture(params=[1, 3], ids=["one-shard", "three-shards"])
def tenants(request, start_server, rng):
    """Every tenant has the ids "0", "1", ..., and a cone of its own."""
    server = start_server("--shards", request.param)
    collection = Api(server).create(8, tenant_field="org")
    vectors = {
        name: cone(rng, size, 8) + rng.standard_normal(8).astype(np.float32)
        for name, size in SIZES.items()
    }
    for name, rows in vectors.items():
        payloads = [{"n": i} | ({"org": 7} if name == "7" else {}) for i in range(len(rows))]
        records = described(rows, payloads, [f"word {name}x"] * len(rows))
        collection.Upsert(records=records, tenant="" if name == "7" else name)
    return collection, vectors, server


def test_each_tenant_has_its_own_ids_hits_and_baseline(tenants):
    collection, vectors, server = tenants
    server.kill()
    server.start()
    collection.api.connect()
    for name in ["acme", "acme2"]:
        unit = oracle.unit(vectors[name])
        result = collection.search_one(vectors["7"][0], tenant=name)
        oracle.assert_top_hits(result, unit @ oracle.unit(vectors["7"][0]))
        oracle.assert_baseline(result.baseline, oracle.pair_cosines(unit))
        assert (result.baseline.tenant, result.baseline.tenant_too_small) == (name, False)
        assert collection.GetStatistics(tenant=name).baseline == result.baseline
        by_id = collection.search_one("3", tenant=name, baseline={"kind": "BASELINE_KIND_QUERY"})
        oracle.assert_baseline(by_id.baseline, np.delete(unit @ unit[3], 3))
        assert "3" not in ids_of(by_id)
        converted = collection.ConvertThreshold(tenant=name, z=0)
        share = np.mean(oracle.pair_cosines(unit) >= converted.cosine)
        assert converted.chance_matches == oracle.near(share * len(unit), 0.2)
        (record,) = collection.Get(ids=["3"], tenant=name, with_vector=True).records
        assert (record.id, json.loads(record.payload)) == ("3", {"n": 3, "org": name})
        assert record.vector == vectors[name][3].tolist()


def test_a_very_small_tenant_takes_the_collections_baseline_and_says_so(tenants):
    collection, vectors, _ = tenants
    everything = oracle.pair_cosines(oracle.unit(np.vstack(list(vectors.values()))))
    for name, hits in [("7", 5), ("nobody", 0)]:
        result = collection.search_one(np.ones(8), tenant=name)
        oracle.assert_baseline(result.baseline, everything)
        assert (len(result.hits), result.baseline.tenant, result.baseline.tenant_too_small) == (
            hits,
            "",
            True,
        )


def test_a_baseline_follows_its_tenants_writes(tenants, rng):
    collection, vectors, _ = tenants
    rows = vectors["acme2"].copy()
    baseline = lambda: collection.search_one(np.ones(8), tenant="acme2").baseline  # noqa: E731
    baseline()
    rows[:50] = -cone(rng, 50, 8)
    collection.upsert(rows[:50], tenant="acme2")
    oracle.assert_baseline(baseline(), oracle.pair_cosines(oracle.unit(rows)))
    collection.Delete(tenant="acme2", filter=where(n={"$gte": 90}))
    oracle.assert_baseline(baseline(), oracle.pair_cosines(oracle.unit(rows[:90])))


def test_a_large_tenant_is_measured_on_a_sample(api, rng):
    collection = api.create(8, tenant_field="org")
    collection.upsert(rows := cone(rng, 3000, 8), tenant="big")
    baseline = collection.search_one("0", tenant="big").baseline
    pairs = oracle.pair_cosines(oracle.unit(rows))
    assert baseline.pairs == 2048 * 2047 // 2
    assert (baseline.mean, baseline.stddev) == oracle.near(
        (pairs.mean(), pairs.std()), 0.05 * pairs.std()
    )


def test_nothing_reaches_another_tenant(tenants):
    collection, _, _ = tenants

    def text(words):
        return collection.Search(queries=[{"text": words}], tenant="acme2").results[0].hits

    before = text("word")
    assert not text("acmex")
    assert collection.Count(tenant="acme2", filter=where(org="acme")).count == 0
    assert collection.Count(tenant="acme2", filter=where(org={"$ne": "x"})).count == 100
    assert collection.Get(tenant="acme2", ids=["200", "acme/1"]).missing_ids == ["200", "acme/1"]
    page = collection.Scroll(tenant="acme", limit=1000)
    assert [record.id for record in page.records] == sorted(map(str, range(300)))
    assert collection.Delete(tenant="acme", all=True).deleted == 300
    assert collection.Count().count == 105
    assert text("word") == before


def test_scrolling_across_tenants_gives_records_that_load_back(tenants):
    collection, _, _ = tenants
    copy, after = collection.api.create(8, tenant_field="org"), ""
    while True:
        page = collection.Scroll(after_id=after, limit=77, with_vector=True)
        copy.Upsert(records=page.records)
        if not (after := page.next_after_id):
            break
    for name in SIZES:
        options = {"tenant": name, "limit": 1000, "with_vector": True}
        assert copy.Scroll(**options) == collection.Scroll(**options)


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("Search", {"queries": [{"text": "a"}]}),
        ("SearchAbove", {"query": as_query([1, 2]), "min_cosine": 0}),
        ("FindDuplicates", {"min_cosine": 0}),
        ("RecommendThreshold", {}),
        ("Get", {"ids": ["a/1"]}),
        ("Delete", {"all": True}),
        ("Replace", {"filter": where(a=1)}),
        ("UpdatePayload", {"ids": ["a/1"]}),
        ("Upsert", {"records": described([[1, 2]])}),
    ],
)
def test_a_request_must_name_its_tenant(api, method, fields):
    with fails("INVALID_ARGUMENT", "org"):
        getattr(api.create(2, tenant_field="org"), method)(**fields)


@pytest.mark.parametrize(
    ("org", "tenant"),
    [("a/b", ""), ("", ""), (["a"], ""), (1.5, ""), ("a", "b"), (None, "x" * 300)],
)
def test_a_bad_tenant_is_refused(api, org, tenant):
    with fails("INVALID_ARGUMENT", "tenant"):
        api.create(2, tenant_field="org").Upsert(
            records=described([[1, 2]], [{"org": org}]), tenant=tenant
        )


def test_a_record_keeps_its_tenant(api):
    collection = api.create(2, tenant_field="org")
    collection.upsert([[1, 2]], tenant="a")
    with fails("INVALID_ARGUMENT", "tenant"):
        collection.UpdatePayload(ids=["0"], tenant="a", payload='{"org": "b"}')
    collection.UpdatePayload(ids=["0"], tenant="a", payload='{"x": 1}', overwrite=True)
    assert json.loads(collection.Get(ids=["0"], tenant="a").records[0].payload) == {
        "x": 1,
        "org": "a",
    }
    with fails("INVALID_ARGUMENT", "tenants"):
        api.create(2).Count(tenant="a")


@pytest.mark.parametrize("labels", ["judgements", "documents", "label_field", "leave_one_out"])
def test_evaluation_ranks_each_query_among_its_tenants_records(api, rng, labels):
    """Every tenant has the same vectors, in pairs, so across tenants copies would fill the hits."""
    collection = api.create(8, tenant_field="org")
    rows = np.repeat(rng.standard_normal((20, 8)), 2, axis=0) + 1e-3 * rng.standard_normal((40, 8))
    for tenant in "abcdefghijkl":
        collection.Upsert(
            records=described(rows, [{"doc": i // 2} for i in range(40)]), tenant=tenant
        )
    queries = described(rows[::2], [{"org": "abc"[i % 3], "doc": i} for i in range(20)])
    judged = [
        {"query": str(i), "document": str(i * (2 if labels == "judgements" else 1)), "grade": 1}
        for i in range(20)
    ]
    given = {
        "judgements": {"queries": queries, "judgements": judged},
        "documents": {"queries": queries, "judgements": judged, "id_field": "doc"},
        "label_field": {"queries": queries, "label_field": "doc"},
        "leave_one_out": {"label_field": "doc"},
    }[labels]
    collection.PutEvaluationSet(name="dev", labels=given)
    job = collection.Evaluate().job
    collection.version_made_by(job)
    (variant,) = collection.GetReport(job=job.id).report.variants
    assert (variant.figures.recall, variant.index.recall) == (1, 1)
    assert variant.figures.ndcg > 0.95
    assert min(collection.GetRelevantPairs().histogram.low, 1) > 0.99
    with fails("INVALID_ARGUMENT", "org"):
        collection.PutEvaluationSet(
            name="dev", labels={"queries": described(rows[:20]), "judgements": judged}
        )


def test_a_default_threshold_meets_its_goal_in_tenants_searches(api, rng):
    collection, queries = api.create(16, tenant_field="org"), []
    for tenant in "abcd":
        rows = rng.standard_normal(16) + 0.3 * rng.standard_normal((150, 16))
        collection.Upsert(records=described(rows[:100], [{"topic": 1}] * 100), tenant=tenant)
        queries += described(
            rows[100:], [{"org": tenant, "topic": 1}] * 50, ids=[f"{tenant}{i}" for i in range(50)]
        )
    collection.PutEvaluationSet(name="dev", labels={"queries": queries, "label_field": "topic"})
    collection.SetDefaultThreshold(goal={"answered": 0.9})
    answered = [
        bool(collection.search_one(query.vector, tenant=query.id[0]).hits) for query in queries
    ]
    assert np.mean(answered) == oracle.near(0.9, 0.011)
