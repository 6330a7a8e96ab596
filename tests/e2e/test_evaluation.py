"""Evaluation against pytrec_eval, SciPy and NumPy."""

import collections

import numpy as np
import pytest
import pytrec_eval
from scipy import stats

from support import oracle
from support.client import Api, as_records, fails
from support.data import cone
from support.labelled import BY_TOPIC, change_in, evaluate, load, questions, topics, with_payloads
from support.oracle import near
from support.stubs import pb


@pytest.fixture
def noisy(api, rng):
    """300 records, and a set of 200 queries that are noisy copies of the first."""
    vectors = cone(rng, 300, 16)
    queries = vectors[:200] + 0.3 * rng.standard_normal((200, 16))
    return api.load(vectors), vectors, queries, questions(queries, range(200))


def values_of(variant, metric="ndcg"):
    return np.array([getattr(query.figures, metric) for query in variant.per_query])


@pytest.mark.parametrize("k", [1, 5, 20])
def test_metrics_equal_pytrec_evals_with_ties_and_grades(api, rng, k):
    vectors = np.repeat(cone(rng, 40, 8), 3, axis=0)  # Every hit ties with two others.
    queries = cone(rng, 60, 8)
    qrels = {
        f"q{i}": {str(row): int(rng.integers(-1, 4)) for row in rng.choice(120, 30, replace=False)}
        for i in range(60)
    }
    qrels["q0"] = {"1": 0}
    qrels["q1"]["missing"] = 3
    labels = {
        "queries": as_records(queries, qrels),
        "judgements": [
            {"query": query, "document": document, "grade": grade}
            for query, grades in qrels.items()
            for document, grade in grades.items()
        ],
    }
    study = {"labels": labels, "measure": {"k": k}}
    report = evaluate(api.load(vectors), "1", "zca", study=study, with_queries=True)
    assert report.set.unknown_ids == 1

    names = {"ndcg": f"ndcg_cut_{k}", "recall": f"recall_{k}", "precision": f"P_{k}"}
    names |= {"mrr": "recip_rank", "map": f"map_cut_{k}", "top1": "success_1"}
    judge = pytrec_eval.RelevanceEvaluator(qrels, set(names.values()))
    for variant in report.variants:
        run = {q.query: dict(zip(q.documents, q.cosines, strict=True)) for q in variant.per_query}
        expected = judge.evaluate(run)
        for ours, theirs in names.items():
            wanted = [expected[query][theirs] for query in run]
            assert values_of(variant, ours) == near(wanted, 1e-12)
            assert getattr(variant.figures, ours) == near(np.mean(wanted), 1e-12)

    # Ties at the cut too: pytrec_eval ranks every record for itself.
    cosines = np.repeat(oracle.unit(queries) @ oracle.unit(vectors[::3]).T, 3, axis=1)
    whole = {
        q: {str(i): c for i, c in enumerate(row)} for q, row in zip(qrels, cosines, strict=True)
    }
    expected = [figures[names["ndcg"]] for figures in judge.evaluate(whole).values()]
    assert report.variants[0].figures.ndcg == near(np.mean(expected), 1e-12)


def test_comparisons_equal_scipys_with_holms_correction(noisy):
    collection, _, _, labels = noisy
    specs = ["center", "zca", "abtt:k=2"]
    first, *others = evaluate(
        collection, "1", *specs, study={"labels": labels}, with_queries=True
    ).variants
    tests = [stats.ttest_rel(values_of(other), values_of(first)) for other in others]
    plain = np.array([test.pvalue for test in tests])
    order = np.argsort(plain)
    holm = np.minimum(np.maximum.accumulate(plain[order] * [3, 2, 1]), 1)[np.argsort(order)]
    for other, test, p_value in zip(others, tests, holm, strict=True):
        change = change_in(other)
        assert change.p_value == pytest.approx(p_value, rel=1e-6)
        assert (change.low, change.high) == near(tuple(test.confidence_interval(1 - 0.05 / 3)))


def test_hits_movers_overlap_and_hubness_match_numpy(noisy):
    collection, vectors, queries, labels = noisy
    raw, abtt = evaluate(
        collection, "1", "abtt:k=2", study={"labels": labels}, with_queries=True
    ).variants
    before, after = (
        np.argsort(-under(queries) @ under(vectors).T, axis=1)[:, :10]
        for under in (oracle.unit, oracle.fit(vectors, "abtt", k=2))
    )
    assert [list(query.documents) for query in abtt.per_query] == after.astype(str).tolist()
    assert abtt.overlap == near(
        np.mean([np.isin(*pair) for pair in zip(before, after, strict=True)])
    )
    counts = np.bincount(after.ravel(), minlength=300)
    assert abtt.hubness.skewness == near(stats.skew(counts))
    assert abtt.hubness.top_share == near(counts.max() / 200)
    changes = np.sort(values_of(abtt) - values_of(raw))
    assert [one.after - one.before for one in abtt.lost] == near(changes[:5].tolist())
    assert [one.after - one.before for one in abtt.gained] == near(
        changes[changes > 0][::-1][:5].tolist()
    )


def test_the_indexs_loss_is_apart_from_the_transforms(api):
    collection = topics(api, "signal_on_top")
    version = collection.fit("zca:power=0.5", index={"kind": "IVF64,Flat", "recall_target": 0.6})
    study = {"labels": BY_TOPIC | {"sample": 300}, "measure": {"metric": pb.METRIC_PRECISION}}
    indexed, spec = evaluate(
        collection, version, "zca:power=0.5", study=study, with_queries=True
    ).variants
    assert indexed.figures == spec.figures
    assert not spec.HasField("index")
    assert 0.5 < indexed.index.recall < 0.95
    asked = [query.query for query in indexed.per_query]
    served = collection.search(asked, version=version).results
    same_topic = [
        int(hit.id) // 20 == int(query) // 20
        for query, result in zip(asked, served, strict=True)
        for hit in result.hits
    ]
    assert indexed.index.loss == near(indexed.figures.precision - sum(same_topic) / 3000)


def test_leave_one_out_counts_only_the_other_records(api):
    vectors = [[1, 0], [1, 0.1], [0.1, 1], [0, 1], [1, 1]]
    collection = load(api, with_payloads(vectors, topic=["a", "a", 7, "7", "alone"]))
    report = evaluate(collection, study={"labels": BY_TOPIC, "measure": {"k": 1}})
    assert (report.queries, report.variants[0].figures.recall) == (4, 1)


def test_judgements_of_documents_survive_rechunking(api, rng):
    documents = cone(rng, 50, 8)
    labels = questions(documents, [f"doc{i}" for i in range(50)]) | {"id_field": "doc_id"}
    collection = api.create(8)
    for chunks in (1, 12):
        vectors = np.tile(documents, (chunks, 1)) + 1e-3 * rng.standard_normal((50 * chunks, 8))
        collection.Upsert(
            records=with_payloads(vectors, doc_id=[f"doc{i}" for i in range(50)] * 12)
        )
        if chunks == 1:
            collection.PutEvaluationSet(name="dev", labels=labels)
        (variant,) = evaluate(collection, with_queries=True).variants
        assert (variant.figures.top1, variant.index.recall) == (1, 1)
        assert {len(set(query.documents)) for query in variant.per_query} == {10}


def test_pairs_give_scipys_spearman(api, rng):
    vectors = cone(rng, 400, 16)
    under = oracle.fit(vectors, "center")
    cosines = [(f(vectors[:200]) * f(vectors[200:])).sum(axis=1) for f in (oracle.unit, under)]
    scores = np.round(5 * cosines[1] + 0.3 * rng.standard_normal(200))  # With many ties.
    pairs = [{"first": str(i), "second": str(200 + i), "score": s} for i, s in enumerate(scores)]
    report = evaluate(api.load(vectors), "1", "center", study={"labels": {"pairs": pairs}})
    for variant, expected in zip(report.variants, cosines, strict=True):
        assert variant.figures.spearman == near(stats.spearmanr(expected, scores).statistic)
    assert change_in(report.variants[1], pb.METRIC_SPEARMAN).low > 0


def test_unknown_ids_are_counted_up_to_five_percent(noisy):
    collection, _, queries, _ = noisy
    tolerable = questions(queries, [*range(190), *range(1000, 1010)])
    assert collection.PutEvaluationSet(name="a", labels=tolerable).set.unknown_ids == 10
    with fails("FAILED_PRECONDITION", "11 of 200", 1000, "at most 5"):
        collection.PutEvaluationSet(
            name="b", labels=questions(queries, [*range(189), *range(1000, 1011)])
        )
    assert [one.name for one in collection.ListEvaluationSets().sets] == ["a"]


def test_labels_are_stored_only_by_a_job_that_succeeds(noisy):
    collection, _, _, labels = noisy
    with fails("INVALID_ARGUMENT", "whitten"):
        evaluate(collection, "whitten", study={"labels": labels})
    assert not collection.ListEvaluationSets().sets
    assert evaluate(collection, study={"labels": labels}).set.name == "default"
    assert evaluate(collection, study={"labels": labels}).set.name == ""  # It is not replaced.
    assert evaluate(collection).queries == 200


@pytest.mark.parametrize(
    ("labels", "code", "mention"),
    [
        ({}, "INVALID_ARGUMENT", "a label field"),
        (BY_TOPIC, "FAILED_PRECONDITION", "topic"),
        (BY_TOPIC | {"max_loss": float("nan")}, "INVALID_ARGUMENT", "max_loss"),
        (BY_TOPIC | {"measure": {"k": 0}}, "INVALID_ARGUMENT", "k must"),
        (questions([[1, 2]], [0]), "INVALID_ARGUMENT", "dimension 2"),
        ({"pairs": [{"first": "0", "second": "x"}]}, "FAILED_PRECONDITION", "x"),
    ],
)
def test_bad_sets_are_refused(noisy, labels, code, mention):
    with fails(code, mention):
        noisy[0].PutEvaluationSet(name="bad", labels=labels)


def test_sets_and_reports_survive_a_restart_and_do_not_depend_on_shards(start_server):
    figures = collections.Counter()
    for shards in (1, 3):
        server = start_server("--shards", shards)
        api = Api(server)
        collection = topics(api, "signal_on_top")
        report = evaluate(collection, study={"labels": BY_TOPIC | {"sample": 200}})
        server.kill()
        server.start()
        api.connect()
        assert collection.GetReport(job=1).report == report
        figures.update(
            [report.variants[0].figures.map, evaluate(collection).variants[0].figures.map]
        )
    assert list(figures.values()) == [4]
