"""Text, fusion, grouping, diversity, paging and duplicates, each against its definition."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from support import oracle
from support.client import Api, as_query, as_vectors, fails, ids_of
from support.data import cone
from support.payloads import described, load, where

WORDS = [f"w{i}" for i in range(40)]


def bm25(texts, query):
    """The score of each id that has one of the words."""
    counts = {id_: Counter(text.split()) for id_, text in texts.items() if text}
    average = np.mean([count.total() for count in counts.values()])
    scores = Counter()
    for word in set(query.split()):
        holders = {id_: count for id_, count in counts.items() if word in count}
        idf = math.log(1 + (len(counts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for id_, count in holders.items():
            scores[id_] += (
                idf
                * 2.2
                * count[word]
                / (count[word] + 1.2 * (0.25 + 0.75 * count.total() / average))
            )
    return scores


def random_text(dice):
    return " ".join(dice.choices(WORDS, [1 / (i + 1) for i in range(40)], k=dice.randrange(12)))


def by_text(collection, text, vector=None, **options):
    query = {"text": text} | ({} if vector is None else {"vector": as_vectors([vector])[0]})
    return collection.Search(queries=[query], **options).results[0]


@pytest.mark.parametrize("shards", [1, 3])
def test_bm25_follows_writes_deletes_and_restarts(start_server, rng, shards):
    dice = random.Random(1)
    server = start_server("--shards", shards)
    collection = Api(server).create(4)
    texts = {}
    for step in range(8):
        fresh = {str(dice.randrange(600)): random_text(dice) for _ in range(200)}
        collection.Upsert(
            records=described(cone(rng, len(fresh), 4), texts=list(fresh.values()), ids=list(fresh))
        )
        gone = dice.sample(sorted(texts := texts | fresh), 20)
        collection.Delete(ids=gone)
        texts = {id_: text for id_, text in texts.items() if id_ not in gone}
        if step == 5:
            server.kill()
            server.start()
            collection.api.connect()
        for query in ["w0", "w3 w3 w30", "w1 w7 absent"]:
            hits = by_text(collection, query, k=600).hits
            assert {hit.id: hit.bm25 for hit in hits} == pytest.approx(bm25(texts, query), rel=1e-5)
            assert list(hits) == sorted(hits, key=lambda hit: (-hit.bm25, hit.id))
            assert by_text(collection, query, k=5).hits == hits[:5]


TEXTS = {
    "english": "The Connections were RESET near the café",
    "beijing": "我在北京大学学习计算机",
    "shanghai": "上海是中国最大的城市",
    "seoul": "서울은 대한민국의 수도이다",
    "busan": "부산에는 iPhone을 파는 가게가 많다",
    "tokyo": "東京タワーは高いです",
    "thai": "ฉันชอบกินข้าวผัด",
    "hindi": "दिल्ली भारत की राजधानी है",
    "code": "error E_CONN-42 AND not OR 3.14",
}


@pytest.fixture(scope="module")
def languages(api):
    collection = api.create(4)
    vectors = cone(np.random.default_rng(1), len(TEXTS), 4)
    collection.Upsert(records=described(vectors, texts=list(TEXTS.values()), ids=list(TEXTS)))
    return collection


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("connection", "english"),
        ("CAFE", "english"),
        ("ｒｅｓｅｔ", "english"),  # noqa: RUF001
        ("北京", "beijing"),
        ("城市", "shanghai"),
        ("서울", "seoul"),
        ("대한민국", "seoul"),
        ("부산의", "busan"),
        ("iphone", "busan"),
        ("タワー", "tokyo"),
        ("ข้าว", "thai"),
        ("राजधानी", "hindi"),
        ("e_conn-42", "code"),
        ("3.14", "code"),
    ],
)
def test_words_are_found_in_any_script(languages, query, best):
    assert ids_of(by_text(languages, query))[0] == best


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"reset', {"english"}),
        ("reset NOT cafe", {"english", "code"}),
        ("NEAR(a b)", {"english"}),
        ("conn*", {"code"}),
        ("words: ^reset -cafe", {"english"}),
        ("'); DROP TABLE texts; --", set()),
        ('א"ב \0 ___ """', set()),
    ],
)
def test_quotes_and_operators_are_text(languages, query, expected):
    assert set(ids_of(by_text(languages, query))) == expected


@pytest.fixture(scope="module")
def chunks(api):
    """Row i is a chunk of document i // 10, and the first 30 are nearly one vector."""
    rng, dice = np.random.default_rng(3), random.Random(3)
    vectors = cone(rng, 600, 16)
    vectors[:30] = vectors[0] + 0.01 * rng.standard_normal((30, 16))
    texts = [random_text(dice) for _ in vectors]
    collection = load(api, vectors, [{"doc": i // 10, "half": i // 300} for i in range(600)], texts)
    collection.Promote(version=collection.fit("zca:shrinkage=0,floor=0"))
    return collection, vectors, oracle.fit(vectors, "zca")(vectors), texts


def test_fusion_is_by_reciprocal_rank(chunks):
    collection, vectors, _, _ = chunks
    options = {"filter": where(half=1), "k": 50}
    rankings = [
        (0.7, collection.search_one(vectors[5], **options)),
        (0.3, by_text(collection, "w5 w9", **options)),
    ]
    expected = Counter()
    for weight, ranking in rankings:
        expected.update({id_: weight / (10 + rank) for rank, id_ in enumerate(ids_of(ranking), 1)})
    fusion = {"text_weight": 0.3, "rank_constant": 10}
    hits = by_text(collection, "w5 w9", vectors[5], fusion=fusion, candidates=50, **options).hits
    assert [hit.fused for hit in hits] == pytest.approx(
        [score for _, score in expected.most_common(50)]
    )
    assert [hit.fused for hit in hits] == pytest.approx([expected[hit.id] for hit in hits])
    exact = {hit.id: hit.cosine for hit in collection.search_one(vectors[5], k=600).hits}
    assert [hit.cosine for hit in hits] == [exact[hit.id] for hit in hits]


def test_a_threshold_removes_fused_hits_unless_text_may_skip_it(chunks):
    collection, vectors, _, _ = chunks
    search = lambda **options: by_text(collection, "w5", vectors[100], k=100, **options).hits  # noqa: E731
    strict = search(min_z=1.5)
    assert 0 < len(strict) < 100
    assert strict[:5] == [hit for hit in search() if hit.z >= 1.5][:5]
    below = [hit for hit in search(min_z=1.5, fusion={"text_skips_threshold": True}) if hit.z < 1.5]
    assert below
    assert all(hit.HasField("bm25") for hit in below)
    with fails("INVALID_ARGUMENT", "cosine"):
        by_text(collection, "w5", min_z=1)


def test_a_record_is_left_out_of_its_own_text_ranking(chunks):
    collection, _, _, texts = chunks
    hits = collection.Search(queries=[{"id": "77", "text": texts[77] + " w0"}], k=600).results[0]
    assert sorted(map(int, ids_of(hits))) == [i for i in range(600) if i != 77]


@pytest.mark.parametrize(
    ("k", "per_group", "floor"), [(5, 1, -1), (12, 3, -1), (4, 10, 0.1), (99, 2, -1)]
)
def test_groups_are_the_best_hits_of_the_best_documents(chunks, k, per_group, floor):
    collection, vectors, unit, _ = chunks
    groups = {}
    for row in np.argsort(-unit @ unit[0]):
        if unit[row] @ unit[0] >= floor:
            groups.setdefault(str(row // 10), []).append(str(row))
    expected = [(doc, row) for doc, rows in list(groups.items())[:k] for row in rows[:per_group]]
    grouping = {"field": "doc", "hits_per_group": per_group}
    found = collection.search_one(
        vectors[0], k=k, grouping=grouping, candidates=k, min_cosine=floor
    )
    assert [(hit.group, hit.id) for hit in found.hits] == expected


def test_text_groups_go_as_deep_as_they_must(chunks):
    collection = chunks[0]
    hits = by_text(collection, "w0", k=50, candidates=50, grouping={"field": "doc"}).hits
    leaders = {}
    for hit in by_text(collection, "w0", k=600).hits:
        leaders.setdefault(int(hit.id) // 10, hit.id)
    assert [hit.id for hit in hits] == list(leaders.values())[:50]


@pytest.mark.parametrize("diversity", [0.3, 0.7])
def test_diversity_is_maximal_marginal_relevance_in_the_transformed_space(chunks, diversity):
    collection, vectors, unit, _ = chunks
    query = vectors[0] + vectors[200]
    relevance = unit @ oracle.fit(vectors, "zca")(query)
    chosen, *rest = np.argsort(-relevance)[:100]
    chosen = [chosen]
    while len(chosen) < 8:
        worth = (1 - diversity) * relevance[rest] - diversity * (unit[rest] @ unit[chosen].T).max(
            axis=1
        )
        chosen.append(rest.pop(np.argmax(worth)))
    assert ids_of(collection.search_one(query, k=8, diversity=diversity)) == list(map(str, chosen))


def test_pages_hold_everything_above_a_threshold_once_even_among_ties(api, rng):
    vectors = np.repeat(cone(rng, 50, 8), 4, axis=0)
    collection = load(api, vectors, [{"odd": i % 2} for i in range(200)])
    options = {"min_z": 0.5, "filter": where(odd=1)}
    expected = collection.search_one("0", k=200, **options).hits
    assert 20 < len(expected) < 100
    hits, page = [], ""
    while not hits or page:
        reply = collection.SearchAbove(query=as_query("0"), limit=7, page=page, **options)
        if not hits:
            collection.Promote(version=collection.fit("center"))
        hits, page = hits + list(reply.result.hits), reply.next_page
    assert hits == list(expected)
    with fails("INVALID_ARGUMENT", "min_z"):
        collection.SearchAbove(query=as_query("0"))
    with fails("INVALID_ARGUMENT", "page"):
        collection.SearchAbove(query=as_query("0"), min_z=1, page="bm9uZQ")


def duplicates(collection, **options):
    job = collection.FindDuplicates(**options).job
    collection.version_made_by(job)
    return collection.GetReport(job=job.id).report.duplicates


def test_duplicates_are_every_pair_above_the_threshold(chunks):
    collection, _, unit, _ = chunks
    cosines = unit @ unit.T
    expected = {
        tuple(sorted(map(str, pair))): cosines[tuple(pair)]
        for pair in np.argwhere(np.triu(cosines, 1) >= 0.8)
    }
    found = duplicates(collection, min_cosine=0.8)
    assert len(expected) > 435  # The first 30 alone make that many.
    assert {(pair.first, pair.second): pair.cosine for pair in found.pairs} == oracle.near(expected)
    assert not found.truncated
    cut = duplicates(collection, min_z=found.pairs[-1].z, limit=20)
    assert cut.truncated
    assert [pair.cosine for pair in cut.pairs] == oracle.near(sorted(expected.values())[::-1][:20])
    assert not duplicates(collection, min_cosine=0.99, filter=where(half=1)).pairs


def test_many_identical_records_do_not_make_every_pair(api):
    found = duplicates(api.load(np.ones((5000, 4))), min_cosine=1, limit=100)
    assert (len(found.pairs), found.truncated) == (100, True)


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"diversity": 1.5}, "diversity"),
        ({"candidates": 5}, "candidates"),
        ({"fusion": {"text_weight": float("nan")}}, "text_weight"),
        ({"grouping": {"hits_per_group": 2}}, "field"),
        ({"grouping": {"field": "doc", "hits_per_group": 0}}, "hits_per_group"),
        ({"queries": [{"text": "a"}, {"id": "0"}]}, "text"),
    ],
)
def test_bad_options_are_named(chunks, options, mention):
    with fails("INVALID_ARGUMENT", mention):
        chunks[0].Search(**{"queries": [{"id": "0"}]} | options)
