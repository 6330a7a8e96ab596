"""Filters, against a plain model and brute force."""

import json
import random

import numpy as np
import pytest

from support import oracle
from support.client import Api, fails, ids_of
from support.data import cone
from support.payloads import as_filter, described, load, matches, where

NUMBERS = [
    -1,
    0,
    -0.0,
    0.5,
    1,
    1.0,
    2,
    2**53,
    2**53 + 1,
    float(2**53),
    2**63 - 1,
    2**63,
    2**64 - 1,
    -(2**63),
    -(2**63) + 1,
    1e300,
]
TEXTS = ["", "a", "ab", "b", "é", "1", "a\0"]
TIMES = [
    "2024-05-01",
    "2024-05-01T02:00:00+02:00",
    "2024-05-01T00:00:00.000001Z",
    "1969-12-31 23:59:59.5",
    "2024-05-01T10:00",
    "2024-05-01T12:00+05:00",
    "2024-05-01 07:00:00 UTC",
]
SCALARS = [*NUMBERS, *TEXTS, *TIMES, True, False, None]
FIELDS = ["a", "b", "n.x", "n", "missing"]


def random_value(dice):
    return dice.sample(SCALARS, dice.randrange(4)) if dice.random() < 0.3 else dice.choice(SCALARS)


def random_payload(dice):
    nested = [{"x": random_value(dice)} for _ in range(2)]
    fields = {
        "a": random_value(dice),
        "b": random_value(dice),
        "n": dice.choice([nested, nested[0], 1]),
    }
    return {key: value for key, value in fields.items() if dice.random() < 0.8}


def random_tests(dice):
    name = dice.choice(
        ["", "$eq", "$ne", "$contains", "$in", "$nin", "$all", "$exists", "$not", *["range"] * 4]
    )
    if name == "range":
        pool = dice.choice([NUMBERS, TEXTS, TIMES])
        names = dice.sample(
            [dice.choice(["$gt", "$gte"]), dice.choice(["$lt", "$lte"])], dice.randint(1, 2)
        )
        return {name: dice.choice(pool) for name in names}
    if name in ("$in", "$nin", "$all"):
        return {name: dice.sample(SCALARS, 1 if name == "$all" else dice.randrange(6))}
    if name in ("$exists", "$not"):
        return {name: dice.random() < 0.5 if name == "$exists" else random_tests(dice)}
    return {name: dice.choice(SCALARS)} if name else dice.choice(SCALARS)


def random_filter(dice, depth=0):
    form = {field: random_tests(dice) for field in dice.sample(FIELDS, dice.choice([1, 1, 1, 2]))}
    if depth == 3 or dice.random() < 0.5:
        return form
    name = dice.choice(["$and", "$or", "$or", "$nor", "$not"])
    parts = [random_filter(dice, depth + 1) for _ in range(dice.randint(1, 3))]
    return {name: parts[0] if name == "$not" else parts, **(form if dice.random() < 0.2 else {})}


def scrolled(collection, limit, **options):
    ids, after = [], ""
    while True:
        page = collection.Scroll(after_id=after, limit=limit, **options)
        ids += [record.id for record in page.records]
        if not (after := page.next_after_id):
            return ids


@pytest.mark.parametrize("shards", [1, 3])
def test_random_filters_agree_with_a_model_under_writes(start_server, rng, shards):
    dice = random.Random(shards)
    collection = Api(start_server("--shards", shards)).create(4)
    model, sizes = {}, set()
    for _ in range(25):
        fresh = {str(dice.randrange(300)): random_payload(dice) for _ in range(40)}
        collection.Upsert(
            records=described(cone(rng, len(fresh), 4), list(fresh.values()), ids=list(fresh))
        )
        model |= fresh
        for _ in range(16):
            form = random_filter(dice)
            expected = sorted(id_ for id_, payload in model.items() if matches(form, payload))
            sizes.add(len(expected))
            assert collection.Count(filter=as_filter(form)).count == len(expected), form
            assert scrolled(collection, 64, filter=as_filter(form)) == expected, form
            found = collection.search_one([1, 0, 0, 0], k=300, filter=as_filter(form))
            assert sorted(ids_of(found)) == expected, form
        if len(expected) < 60:
            assert collection.Delete(filter=as_filter(form)).deleted == len(expected)
            model = {id_: payload for id_, payload in model.items() if id_ not in expected}
    assert len(sizes) > 50


def test_the_structured_form_is_the_json_form(api, rng):
    payloads = [{"n": i, "at": f"2024-01-01T00:00:00.00000000{i}Z"} for i in range(10)]
    collection = load(api, cone(rng, 10, 4), payloads)
    late = {"field": "at", "range": {"gt": {"time": {"seconds": 1704067200, "nanos": 4}}}}
    odd = {"field": "n", "one_of": {"values": [{"integer": 5}, {"number": 7.0}]}}
    form = {
        "all": {
            "filters": [{"condition": late}, {"negated": {"condition": odd}}, where(n={"$ne": 9})]
        }
    }
    assert scrolled(collection, 1, filter=form) == ["6", "8"]


@pytest.fixture(scope="module")
def clustered(api):
    """Enough rows in tight clusters that the index is partitioned. Row i is in cluster i % 200."""
    rng = np.random.default_rng(2)
    count = 70_000
    centres = rng.standard_normal((200, 64))
    vectors = (centres[np.arange(count) % 200] + 0.6 * rng.standard_normal((count, 64))).astype(
        np.float32
    )
    ranks = rng.permutation(count)
    collection = load(
        api, vectors, [{"rank": int(r), "cluster": i % 200} for i, r in enumerate(ranks)]
    )
    version = collection.fit("center")
    assert collection.version(version).plan.method == "scan"
    transform = oracle.fit(vectors, "center")
    queries = centres[np.arange(60) % 20] + 0.6 * rng.standard_normal((60, 64))
    yield collection, version, ranks, queries, transform(queries) @ transform(vectors).T
    collection.DropCollection()


@pytest.mark.parametrize("kept", [1, 7, 70, 700, 2500, 7000, 35_000, 69_000, 70_000])
def test_recall_holds_at_every_selectivity(clustered, kept):
    collection, version, ranks, queries, cosines = clustered
    reply = collection.search(queries, version=version, filter=where(rank={"$lt": kept}))
    assert {len(result.hits) for result in reply.results} == {min(10, kept)}
    assert oracle.recall(reply, np.where(ranks < kept, cosines, -2), min(10, kept)) >= 0.98


@pytest.mark.parametrize("strays", [0, 700])
@pytest.mark.parametrize("first", [20, 180])
def test_recall_holds_when_the_filter_excludes_the_neighbourhood(clustered, first, strays):
    collection, version, ranks, queries, cosines = clustered
    form = {"$or": [{"cluster": {"$gte": first}}, {"rank": {"$lt": strays}}]}
    allowed = (np.arange(len(ranks)) % 200 >= first) | (ranks < strays)
    reply = collection.search(queries, version=version, filter=as_filter(form))
    assert oracle.recall(reply, np.where(allowed, cosines, -2)) >= 0.98
    alone = collection.search_one(queries[7], version=version, filter=as_filter(form))
    assert alone.hits == reply.results[7].hits


def test_a_faiss_index_stays_right_under_a_filter(api, rng):
    vectors = cone(rng, 2000, 16)
    collection = load(api, vectors, [{"far": bool(v[0] < 0)} for v in vectors])
    version = collection.fit("raw", index={"kind": "HNSW8"})
    query = np.eye(16)[0]
    found = collection.search_one(query, version=version, filter=where(far=True))
    oracle.assert_top_hits(found, np.where(vectors[:, 0] < 0, oracle.unit(vectors) @ query, -2))


def test_statistics_and_fits_use_the_matching_rows_and_z_does_not(api, rng):
    vectors = np.vstack([cone(rng, 200, 8), -cone(rng, 100, 8)])
    collection = load(api, vectors, [{"kept": i < 200} for i in range(300)])
    kept = where(kept=True)
    pairs = oracle.pair_cosines(oracle.unit(vectors[:200]))
    statistics = collection.GetStatistics(filter=kept)
    oracle.assert_baseline(statistics.baseline, pairs)
    assert statistics.count == collection.Diagnose(filter=kept).count == 200

    whole = collection.GetStatistics().baseline
    assert collection.search_one("250", filter=kept).baseline == whole
    converted = collection.ConvertThreshold(z=1, filter=kept)
    assert converted.baseline == whole
    assert converted.chance_matches == oracle.near(200 * np.mean(pairs >= converted.cosine), 0.05)

    version = collection.fit("center", filter=kept)
    assert collection.apply(vectors, version=version) == oracle.near(
        oracle.fit(vectors[:200], "center")(vectors)
    )
    with fails("FAILED_PRECONDITION"):
        collection.fit("zca", filter=where(kept=7))


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("{", ["JSON"]),
        ("", ["JSON"]),
        ("[1]", ["object"]),
        ('{"a": {"$regex": "x"}}', ["regex", "unknown"]),
        ('{"a": {"b": 1}}', ["a.b"]),
        ('{"a": [1]}', ["in"]),
        ('{"a": {}}', ["operator"]),
        ('{"a": {"$in": 1}}', ["list"]),
        ('{"a": {"$gt": 1, "$lt": "x"}}', ["bounds"]),
        ('{"a": {"$gt": 1, "$gte": 2}}', ["lower"]),
        ('{"a": {"$gt": null}}', ["null"]),
        ('{"$or": []}', ["empty"]),
        ('{"$gt": 1}', ["field"]),
        ('{"": 1}', ["name"]),
        ('{"a": {"$gt": "2024-02-30"}}', ["time"]),
        ('{"#document": {"$contains": "x"}}', ["text"]),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(api, text, mentions):
    with fails("INVALID_ARGUMENT", "filter", *mentions):
        api.create(2).Count(filter={"json": text})


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ('{"$not":' * 40 + '{"a":1}' + "}" * 40, 32),
        ('{"$not":' * 9999 + '{"a":1}' + "}" * 9999, 64),
        (json.dumps({"$or": [{"a": 1}] * 5000}), 4096),
        (json.dumps({"a": {"$in": list(range(140_000))}}), 131072),
    ],
    ids=["depth", "json-depth", "parts", "values"],
)
def test_a_filter_past_a_limit_is_refused(api, text, limit):
    with fails("RESOURCE_EXHAUSTED", limit):
        api.create(2).Count(filter={"json": text})
