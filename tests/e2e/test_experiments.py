"""Splitting and shadowing live traffic, and judging it by feedback."""

import collections

import numpy as np
import pytest

from support.client import Api, eventually, fails, ids_of, scored_hits
from support.stubs import pb


def crowded(api, rng):
    """Version 1 scores every query above 0.5, and version 2 hardly any."""
    collection = api.load(rng.normal(size=(200, 64)) + 3)
    assert collection.fit("center") == "2"
    return collection


@pytest.fixture
def docs(api, rng):
    return crowded(api, rng)


def start(docs, *versions, **options):
    challengers = [v if isinstance(v, dict) else {"version": v} for v in versions]
    return docs.StartExperiment(name="trial", challengers=challengers, **options).experiment


def arms(docs):
    return docs.GetExperiment(name="trial").arms


def arms_after(docs, queries):
    """In a cluster, other nodes' counts come up to a second late."""
    eventually(lambda: sum(arm.queries for arm in arms(docs)) >= queries)
    return arms(docs)


def test_a_key_keeps_its_arm_and_shares_are_honoured(docs):
    start(docs, {"version": "2", "share": 0.25})
    expected = {v: scored_hits(docs.search(["7"], version=str(v))) for v in (1, 2)}
    served = {}
    for key in [*range(600), *range(50)]:
        reply = docs.search(["7"], experiment_key=str(key))
        assert served.setdefault(key, reply.version) == reply.version
        assert (reply.experiment, scored_hits(reply)) == ("trial", expected[reply.version])
    assert np.mean([version == 2 for version in served.values()]) == pytest.approx(0.25, abs=0.09)
    assert sum(arm.queries for arm in arms_after(docs, 650)) == 650


def test_searches_without_a_key_or_by_number_stay_outside(docs):
    start(docs, {"version": "2", "share": 0.99})
    for reply in (docs.search(["7"]), docs.search(["7"], version="1", experiment_key="a")):
        assert (reply.version, reply.experiment, reply.results[0].reply_id) == (1, "", "")
    assert [arm.queries for arm in arms(docs)] == [0, 0]


def test_the_report_matches_a_tally_and_finds_a_planted_winner(docs, rng):
    start(docs, "2")
    seen = collections.defaultdict(list)
    for key in range(500):
        reply = docs.search([str(key % 200)], experiment_key=str(key), min_cosine=0.35)
        result = reply.results[0]
        clicked, rating = rng.random() < (0.2, 0.7)[reply.version - 1], rng.random()
        docs.RecordFeedback(reply_id=result.reply_id, clicked=clicked, rating=rating)
        seen[reply.version].append((not result.hits, clicked, rating))

    control, challenger = arms_after(docs, 500)
    for arm in (control, challenger):
        assert arm.queries == arm.ratings == len(seen[arm.version])
        measured = [arm.empty.value, arm.clicks.value, arm.rating.value]
        assert measured == pytest.approx(np.mean(seen[arm.version], axis=0))
        assert 0 < arm.latency_p50_ms <= arm.latency_p99_ms
    assert challenger.standing == pb.STANDING_BETTER
    assert 0 < challenger.clicks.difference.low < 0.5 < challenger.clicks.difference.high
    assert challenger.rating.difference.low < 0 < challenger.rating.difference.high
    assert not control.clicks.HasField("difference")


def test_repeated_feedback_counts_once_and_one_caller_decides_nothing(docs):
    start(docs, "2")
    reply = docs.search([str(i) for i in range(100)], experiment_key="keen")
    for rating in (0.1, 0.9):
        for result in reply.results[:50]:
            docs.RecordFeedback(reply_id=result.reply_id, clicked=True, rating=rating)
    arm = arms_after(docs, 100)[reply.version - 1]
    assert (arm.clicks.value, arm.ratings, arm.rating.value) == (0.5, 50, pytest.approx(0.9))
    assert arms(docs)[1].standing == pb.STANDING_UNDECIDED


def test_a_shadow_changes_no_reply_and_reports_overlap(docs):
    queries = [str(i) for i in range(120)]
    by_version = [docs.search(queries, version=v, min_cosine=0.35).results for v in ("1", "2")]
    start(docs, "2", shadow=True)
    for done, (query, expected) in enumerate(zip(queries, by_version[0], strict=True), 1):
        assert docs.search_one(query, min_cosine=0.35) == expected
        eventually(lambda done=done: arms(docs)[1].queries + arms(docs)[1].dropped == done)

    shadow = arms(docs)[1]
    shared = sum(len({*ids_of(a)} & {*ids_of(b)}) for a, b in zip(*by_version, strict=True))
    assert shadow.dropped == 0
    assert shadow.overlap == pytest.approx(shared / 1200)
    assert shadow.empty.value == pytest.approx(np.mean([not r.hits for r in by_version[1]]))
    assert shadow.standing == pb.STANDING_WORSE


def test_shadow_work_is_dropped_under_load_and_every_search_is_answered(start_server, rng):
    api = Api(start_server("--threads", "1"))
    docs = api.load(rng.normal(size=(3000, 64)))
    start(docs, "1", shadow=True)
    queries = [pb.Query(id=str(i)) for i in range(200)]
    search = api.channel.unary_unary("/isotrope.v1.SearchService/Search")
    request = pb.SearchRequest(collection=docs.name, queries=queries).SerializeToString()
    for reply in [search.future(request) for _ in range(100)]:
        assert len(pb.SearchResponse.FromString(reply.result()).results) == 200
    eventually(lambda: arms(docs)[1].queries + arms(docs)[1].dropped == 20_000)
    assert arms(docs)[1].dropped > 0


def test_an_experiment_and_its_feedback_survive_a_crash(start_server, rng):
    server = start_server()
    docs = crowded(Api(server), rng)
    start(docs, "2")
    replies = [docs.search(["7"], experiment_key=str(key)) for key in range(40)]
    docs.RecordFeedback(reply_id=replies[0].results[0].reply_id, clicked=True)
    server.kill()
    server.start()
    docs.api.connect()

    docs.RecordFeedback(reply_id=replies[1].results[0].reply_id, clicked=True)
    assert sum(arm.queries for arm in arms(docs)) == 40
    assert sum(arm.queries * arm.clicks.value for arm in arms(docs)) == pytest.approx(2)
    for key, reply in enumerate(replies):
        assert docs.search(["7"], experiment_key=str(key)).version == reply.version


def test_moving_the_label_stops_it_and_frees_its_versions(docs):
    third = docs.fit("abtt")
    start(docs, "2", third)
    for rpc in (docs.DeleteVersion, docs.UnloadVersion):
        with fails("FAILED_PRECONDITION", "trial"):
            rpc(version=third)
    with fails("FAILED_PRECONDITION", "running"):
        docs.DeleteExperiment(name="trial")
    reply_id = docs.search(["7"], experiment_key="a").results[0].reply_id

    docs.Promote(version="2")
    docs.Rollback()
    assert docs.ListExperiments().experiments[0].HasField("end_time")
    assert docs.search(["7"], experiment_key="a").experiment == ""
    docs.DeleteVersion(version=third)
    docs.RecordFeedback(reply_id=reply_id, clicked=True)
    docs.DeleteExperiment(name="trial")
    with fails("NOT_FOUND", "experiment"):
        docs.RecordFeedback(reply_id=reply_id, clicked=True)
    start(docs, "2")
    assert [arm.queries for arm in arms(docs)] == [0, 0]


def test_bad_requests_name_their_cause(docs):
    for code, word, versions, options in [
        ("INVALID_ARGUMENT", "challengers", [], {}),
        ("INVALID_ARGUMENT", "control", [{"version": "2", "share": 1}], {}),
        ("INVALID_ARGUMENT", "share", [{"version": "2", "share": float("nan")}], {}),
        ("INVALID_ARGUMENT", "confidence", ["2"], {"confidence": 95}),
        ("INVALID_ARGUMENT", "shadow", ["2"], {"shadow": True, "outcome": pb.OUTCOME_CLICKS}),
        ("NOT_FOUND", "9", ["9"], {}),
        ("NOT_FOUND", "canary", ["2"], {"label": "canary"}),
    ]:
        with fails(code, word):
            start(docs, *versions, **options)
    start(docs, "2")
    with fails("ALREADY_EXISTS", "trial"):
        start(docs, "2")
    with fails("FAILED_PRECONDITION", "trial"):
        docs.StartExperiment(name="second", challengers=[{"version": "2"}])

    reply_id = docs.search(["7"], experiment_key="a").results[0].reply_id
    with fails("INVALID_ARGUMENT", "rating"):
        docs.RecordFeedback(reply_id=reply_id, rating=5)
    with fails("INVALID_ARGUMENT", "click"):
        docs.RecordFeedback(reply_id=reply_id)
    with fails("INVALID_ARGUMENT", "reply_id"):
        docs.RecordFeedback(reply_id=reply_id[:18] + "zz" + reply_id[20:], clicked=True)


def test_the_cli_runs_an_experiment(docs, cli):
    cli("start-experiment", docs.name, "trial", "2=0.5", "--outcome", "rating")
    [result] = cli.json("search", docs.name, "--id", "7", "--key", "ada")
    cli("feedback", docs.name, result["reply_id"], "--rating", "0.75")
    cli("stop-experiment", docs.name, "trial")
    [report] = cli.json("experiment", docs.name, "trial")
    assert report["arms"][result["version"] - 1]["rating"]["value"] == 0.75
    assert cli.json("experiments", docs.name)[0]["outcome"] == "rating"
    cli("delete-experiment", docs.name, "trial")
    assert cli.json("experiments", docs.name) == []
