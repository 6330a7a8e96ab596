"""From z to the probability of relevance."""

import numpy as np
import pytest

from support.client import Api, Collection, as_records, fails, ids_of
from support.data import cone
from support.labelled import BY_TOPIC, load, questions, with_payloads
from support.stubs import pb


def by_topic(rng, centres, rows):
    topics = rng.integers(len(centres), size=rows)
    vectors = centres[topics] + 0.8 * rng.standard_normal((rows, centres.shape[1]))
    return vectors, topics.tolist()


def calibrated(api, rng):
    """A collection whose ids start with their topic, and unseen queries with their topics."""
    centres = rng.standard_normal((150, 16))
    vectors, topics = by_topic(rng, centres, 1500)
    ids = [f"{topic}-{row}" for row, topic in enumerate(topics)]
    collection = load(api, with_payloads(vectors, ids, topic=topics))
    vectors, topics = by_topic(rng, centres, 800)
    queries = with_payloads(vectors, topic=topics)
    collection.PutEvaluationSet(name="dev", labels=BY_TOPIC | {"queries": queries})
    return collection, collection.FitProbability().curve, *by_topic(rng, centres, 800)


def column(curve, name):
    return np.array([getattr(point, name) for point in curve.points])


def judged(z, relevant):
    return [
        {"query": str(i), "id": "a", "z": one, "relevant": bool(verdict)}
        for i, (one, verdict) in enumerate(zip(z, relevant, strict=True))
    ]


def test_unseen_hits_are_relevant_as_often_as_they_say(api, rng):
    collection, curve, queries, topics = calibrated(api, rng)
    assert (curve.set, curve.k, curve.hits) == ("dev", 10, 8000)
    assert "first 10 hits" in curve.sampling
    results = collection.search(queries).results
    z, said, relevant = np.array(
        [
            (hit.z, hit.probability, hit.id.startswith(f"{topic}-"))
            for result, topic in zip(results, topics, strict=True)
            for hit in result.hits
        ]
    ).T
    assert said == pytest.approx(np.interp(z, column(curve, "z"), column(curve, "probability")))
    assert np.ptp(said) > 0.6
    excess = np.bincount((said * 10).astype(int), said - relevant)
    assert np.abs(excess).sum() / len(said) < 0.04
    assert 0 < curve.calibration_error < 0.04


def test_min_probability_keeps_just_the_hits_that_reach_it_under_any_baseline(start_server, rng):
    # Bit for bit, so on one server: a cluster's nodes agree only to rounding.
    collection, curve, queries, _ = calibrated(Api(start_server()), rng)
    collection.SetDefaultThreshold(goal={"precision": 0.7, "answered": 0.05})
    hits = collection.search_one(queries[0], no_default_threshold=True).hits
    for baseline in ({}, {"kind": pb.BASELINE_KIND_QUERY}):
        kept = collection.search_one(
            queries[0], min_probability=hits[6].probability, baseline=baseline
        )
        assert [(hit.id, hit.probability) for hit in kept.hits] == [
            (hit.id, hit.probability) for hit in hits[:7]
        ]
    assert collection.search_one(queries[0], min_probability=1).out_of_reach
    assert len(collection.search_one(queries[0], min_probability=0).hits) == 10

    everything = collection.search_one(queries[0], k=1500, no_default_threshold=True).hits
    assert everything[-1].z < curve.points[0].z
    assert everything[-1].probability == curve.points[0].probability


def test_a_curve_belongs_to_its_version_and_survives_a_restart(start_server, rng):
    server = start_server()
    api = Api(server)
    collection, curve, queries, _ = calibrated(api, rng)
    other = collection.fit("center")
    collection.FitProbability(version=other, dry_run=True)
    server.kill()
    server.start()
    api.connect()
    collection = Collection(api, collection.name)
    assert collection.GetProbability().curve == curve
    assert not collection.search_one(queries[0], version=other).hits[0].HasField("probability")
    with fails("FAILED_PRECONDITION", "version 2", "calibration"):
        collection.search(queries[:1], version=other, min_probability=0.5)
    collection.DeleteProbability()
    assert not collection.GetProbability().HasField("curve")


def test_min_probability_keeps_working_when_another_version_takes_the_traffic(api, rng):
    collection, _, queries, _ = calibrated(api, rng)
    second, third = collection.fit("center"), collection.fit("raw")
    with fails("FAILED_PRECONDITION", "curve"):
        collection.StartExperiment(name="trial", challengers=[{"version": second}])
    own = collection.FitProbability(version=second, dry_run=True).curve
    collection.Promote(version=second, force=True)
    assert collection.GetProbability().curve.points == own.points
    assert collection.search_one(queries[0], min_probability=0).hits

    z = rng.uniform(0, 8, 500)
    collection.RecordRelevance(version=second, hits=judged(z, rng.random(500) < z / 8))
    collection.FitProbability(feedback=True)
    with fails("FAILED_PRECONDITION", "feedback"):
        collection.Promote(version=third)


def test_searches_outlive_the_curves_reference_set(api, rng):
    collection, _, queries, _ = calibrated(api, rng)
    collection.PutReferenceSet(name="asked", vectors=[{"values": row} for row in queries[:50]])
    collection.FitProbability(baseline={"reference_set": "asked"})
    assert collection.search_one(queries[0]).hits[0].HasField("probability")
    collection.DeleteReferenceSet(name="asked")
    assert len(ids_of(collection.search_one(queries[0]))) == 10


def test_feedback_recovers_a_curve_that_no_sigmoid_fits(api, rng):
    def truth(z):
        return 0.05 + 0.45 / (1 + np.exp(-4 * (z - 2))) + 0.4 / (1 + np.exp(-4 * (z - 6)))

    collection = api.load(cone(rng, 100, 4))
    z = rng.uniform(0, 8, 8000)
    hits = judged(z, rng.random(len(z)) < truth(z))
    for _ in range(2):
        collection.RecordRelevance(version="1", hits=hits)
    curve = collection.FitProbability(feedback=True).curve
    assert curve.hits == 8000
    expected, fitted = truth(column(curve, "z")), column(curve, "probability")
    assert np.abs(fitted - expected).max() < 0.06
    assert (np.diff(fitted) >= 0).all()
    assert np.mean((column(curve, "low") <= expected) & (expected <= column(curve, "high"))) > 0.8
    collection.RecordRelevance(
        version="1", hits=[{"query": "far", "id": "0", "z": 450, "relevant": True}]
    )
    curve = collection.FitProbability(feedback=True).curve
    assert np.interp([1, 4, 7], column(curve, "z"), column(curve, "probability")) == pytest.approx(
        truth(np.array([1, 4, 7])), abs=0.15
    )
    with fails("FAILED_PRECONDITION", "too few labels"):
        collection.FitProbability(feedback=True, baseline={"kind": pb.BASELINE_KIND_QUERY})


def test_refusals(api, rng):
    vectors = rng.standard_normal((100, 16))
    collection = api.load(vectors)
    collection.PutEvaluationSet(name="dev", labels=questions(vectors[:4], range(4)))
    with fails("FAILED_PRECONDITION", "too few labels", "40 hits"):
        collection.FitProbability()
    collection.PutEvaluationSet(name="dev", labels=questions(vectors, range(100)))
    with fails("FAILED_PRECONDITION", "only one class"):
        collection.FitProbability(k=1)
    with fails("INVALID_ARGUMENT", "width", "above zero"):
        collection.FitProbability(width=0)
    with fails("INVALID_ARGUMENT", "min_probability"):
        collection.search(vectors[:1], min_probability=1.5)
    with fails("INVALID_ARGUMENT", "hit 1", "z"):
        collection.RecordRelevance(version="1", hits=judged([1, np.nan], [0, 1]))
    collection.RecordRelevance(version="1", hits=judged([3] * 60, [0, 1] * 30))
    with fails("FAILED_PRECONDITION", "same score"):
        collection.FitProbability(feedback=True)


def test_the_commands(api, cli, rng, tmp_path):
    collection = api.create(4)
    collection.Upsert(records=as_records(cone(rng, 100, 4)))
    rows = "".join(f"{i % 7 < i // 20},{i / 50},q{i},a\r\n" for i in range(140))
    (tmp_path / "judged.csv").write_text("\ufeffRelevant,Z,Query,Id\r\n" + rows)
    assert "140 hits" in cli("record-relevance", collection.name, 1, tmp_path / "judged.csv")
    (curve,) = cli.json("fit-probability", collection.name, "--feedback")
    assert (curve["hits"], curve["relevant"]) == (140, sum(i % 7 < i // 20 for i in range(140)))
    assert "95% BAND" in cli("probability", collection.name)
    (line,) = cli.json("search", collection.name, "--id", 0, "--min-probability", 0.1)
    assert line["hits"][0]["probability"] >= 0.1
    cli("probability", collection.name, "--clear")
    assert "fit-probability" in cli.run("probability", collection.name).stderr
