"""The promotion gate, the history of labels, and thresholds that follow a goal."""

import numpy as np
import pytest

from support.client import Api, as_records, fails, ids_of
from support.data import synthetic
from support.labelled import BY_TOPIC, evaluate, load, questions, topics, tune, with_payloads
from support.oracle import near
from support.stubs import pb


def gated(api, name, sample=500, **options):
    collection = topics(api, name)
    collection.PutEvaluationSet(name="dev", labels=BY_TOPIC | {"sample": sample} | options)
    return collection


def test_whitening_is_refused_where_the_wide_axes_carry_the_meaning(start_server):
    server = start_server()
    api = Api(server)
    collection = gated(api, "signal_on_top")
    zca, pca = collection.fit("zca"), collection.fit("pca:dims=8")
    with fails("FAILED_PRECONDITION", "fails the gate", "dev", "ndcg goes from"):
        collection.Promote(version=zca)
    with fails("FAILED_PRECONDITION", "fails the gate"):
        collection.SetLabel(label="live", version=zca)
    assert collection.version().number == 1

    collection.Promote(version=pca, require_pass=True, caller="ada")
    collection.Promote(version=zca, force=True, caller="bob")
    collection.Rollback()
    collection.Rollback(caller="cy")  # To a worse version, which no promotion could do.
    server.kill()
    server.start()
    api.connect()
    moves = collection.ListLabelMoves().moves
    assert [(m.version, m.caller, m.verdict, m.forced, m.rollback) for m in moves] == [
        (3, "ada", pb.VERDICT_PASS, False, False),
        (2, "bob", pb.VERDICT_FAIL, True, False),
        (3, "", pb.VERDICT_UNEVALUATED, False, True),
        (1, "cy", pb.VERDICT_UNEVALUATED, False, True),
    ]
    assert moves[1].evidence[0].before == moves[0].evidence[0].after > moves[1].evidence[0].after
    assert 0 < moves[0].time.ToMicroseconds() < moves[3].time.ToMicroseconds()


def test_only_a_person_may_promote_without_a_pass(api):
    collection = topics(api, "signal_on_top")
    same = collection.fit("raw")
    with fails("FAILED_PRECONDITION", "unevaluated"):
        collection.Promote(version=same, require_pass=True)
    assert collection.Promote(version=same).move.verdict == pb.VERDICT_UNEVALUATED

    collection.PutEvaluationSet(name="tiny", labels=BY_TOPIC | {"sample": 10})
    with fails("FAILED_PRECONDITION", "inconclusive"):  # Ten equal answers prove nothing.
        collection.Promote(version="1", require_pass=True)
    assert collection.Promote(version="1").move.verdict == pb.VERDICT_INCONCLUSIVE


def test_a_stated_loss_is_allowed_and_an_unloaded_version_is_judged(api):
    collection = gated(api, "signal_on_top", max_loss=0.9)
    version = collection.fit("zca")
    collection.UnloadVersion(version=version)
    (evidence,) = collection.Promote(version=version, require_pass=True).move.evidence
    assert -0.9 < evidence.difference.low < evidence.difference.high < 0


def test_a_set_that_no_longer_matches_fails(api):
    collection = topics(api, "noise_on_top")
    pairs = [{"first": str(i), "second": str(i + 1), "score": i} for i in range(10)]
    collection.PutEvaluationSet(name="sts", labels={"pairs": pairs})
    collection.Delete(ids=["3"])
    with fails("FAILED_PRECONDITION", "match no record"):
        collection.Promote(version=collection.fit("center"))


@pytest.fixture
def off_topic(api):
    """Records of 150 topics; a query for each of those, and for each of 50 others."""
    vectors, topic = synthetic("noise_on_top"), np.arange(4000) // 20
    asked = np.arange(4000) % 20 == 0
    stored = ~asked & (topic < 150)
    collection = load(
        api, with_payloads(vectors[stored], np.flatnonzero(stored), topic=topic[stored].tolist())
    )
    labels = BY_TOPIC | {
        "queries": with_payloads(vectors[asked][:150], topic=range(150)),
        "unanswerable": as_records(vectors[asked][150:]),
    }
    collection.PutEvaluationSet(name="dev", labels=labels)
    return collection, vectors[asked]


def figures_of(results):
    right = [sum(int(id_) // 20 == q for id_ in ids_of(one)) for q, one in enumerate(results)]
    hits = np.array([len(one.hits) for one in results])
    precision = sum(right) / max(hits.sum(), 1)
    return precision, np.mean(right[:150]) / 19, np.mean(hits[150:] == 0), np.mean(hits == 0)


def test_the_curve_is_what_searches_return(off_topic):
    collection, queries = off_topic
    version = collection.fit("zca")
    collection.PutReferenceSet(name="asked", vectors=[{"values": row} for row in queries])
    calibrations = collection.Calibrate(version=version, goal={"rejection": 0.9}).calibrations
    assert len(calibrations) == 3
    for calibration in calibrations:
        assert calibration.recommended.rejection == near(0.9)
        for point in [*calibration.curve[::4], calibration.recommended]:
            reply = collection.search(
                queries, version=version, min_z=point.z, baseline=calibration.baseline
            )
            expected = (point.precision, point.recall, point.rejection, point.empty)
            assert figures_of(reply.results) == near(expected)


def test_the_default_threshold_is_worked_out_again_for_each_version(off_topic):
    collection, queries = off_topic
    collection.Promote(version=collection.fit("zca:power=0.5"))
    collection.SetDefaultThreshold(goal={"rejection": 0.9, "answered": 0.9})
    before = collection.search(queries).results
    version = collection.fit("zca")
    after = collection.search(queries, version=version).results
    assert abs(before[0].min_z - after[0].min_z) > 0.1
    assert figures_of(before)[2] == figures_of(after)[2] == near(0.9)

    move = collection.Promote(version=version).move
    assert move.threshold_before.point.empty == near(figures_of(before)[3])
    assert move.threshold_after.point.empty == near(figures_of(after)[3])
    assert figures_of(collection.search(queries, no_default_threshold=True).results)[3] == 0
    with fails("FAILED_PRECONDITION", "default threshold"):
        collection.DeleteEvaluationSet(name="dev")
    collection.Rollback()
    assert collection.search_one(queries[0]).min_z == before[0].min_z
    collection.SetDefaultThreshold()
    assert not collection.search_one(queries[0]).HasField("min_z")


def test_a_version_that_cannot_reach_the_goal_is_refused(off_topic):
    collection, queries = off_topic
    goal = {"set": "off", "rejection": 0.9, "answered": 0.9}
    lenient = BY_TOPIC | {
        "queries": with_payloads(queries, topic=[*range(150), *["none"] * 50]),
        "no_answer_label": "none",
        "max_loss": 1,
    }
    collection.DeleteEvaluationSet(name="dev")
    collection.PutEvaluationSet(name="off", labels=lenient)
    with fails("FAILED_PRECONDITION", "version 1", "rejection 0.9"):
        collection.SetDefaultThreshold(goal=goal)
    collection.Promote(version=collection.fit("zca"))
    collection.SetDefaultThreshold(goal=goal)
    with fails("FAILED_PRECONDITION", "version 1", "goal"):
        collection.Promote(version="1")
    assert collection.Promote(version="1", force=True).move.forced
    assert not collection.search_one(queries[0]).HasField("min_z")


def test_labels_that_cannot_judge_are_refused(api, rng):
    vectors = rng.standard_normal((100, 8))
    collection = api.load(vectors)
    nothing_relevant = questions(vectors, range(100))
    for judgement in nothing_relevant["judgements"]:
        judgement["grade"] = 0
    with fails("FAILED_PRECONDITION", "nothing to score"):
        collection.PutEvaluationSet(name="dev", labels=nothing_relevant)
    with fails("FAILED_PRECONDITION", "count from 1"):
        collection.PutEvaluationSet(name="dev", labels=questions(vectors, range(1, 101)))


def test_a_study_never_replaces_a_set_and_a_dry_run_stores_none(api, rng):
    vectors = rng.standard_normal((100, 8))
    collection, labels = api.load(vectors), questions(vectors, range(100))
    assert not tune(collection, {"labels": labels}, dry_run=True)[1].stored_set
    assert not collection.ListEvaluationSets().sets
    assert evaluate(collection, study={"labels": labels, "set": "dev"}).stored_set
    with fails("ALREADY_EXISTS", "dev"):
        evaluate(collection, study={"labels": labels, "set": "dev"})
