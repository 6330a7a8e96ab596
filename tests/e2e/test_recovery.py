"""After kill -9, every acknowledged change is there and searches answer as before."""

import contextlib

import grpc
import numpy as np
import pytest

from support import oracle
from support.background import repeating
from support.client import Api, as_records, as_vectors, eventually, fails, scored_hits
from support.data import cone, wordnet
from support.stubs import pb


@pytest.fixture(params=[1, 3], ids="{}-shard".format)
def server(start_server, request):
    return start_server("--shards", request.param)


@pytest.fixture
def api(server):
    return Api(server)


def crash_and_restart(server, api):
    server.kill()
    server.start()
    api.connect()


def crash_during(step, server, api, after):
    """Kills the server while `step` repeats, and returns how many turns were acknowledged."""
    turns = []

    def counted(turn):
        step(turn)
        turns.append(turn)

    with contextlib.suppress(grpc.RpcError), repeating(counted):
        eventually(lambda: len(turns) >= after)
        server.kill()
    crash_and_restart(server, api)
    return len(turns)


def test_a_crash_amid_writes_keeps_whole_batches(server, api):
    collection = api.create(24)

    def batch(number):
        """Each batch overwrites half of the one before."""
        ids = range(20 * number, 20 * number + 40)
        return as_records(cone(np.random.default_rng(number), 40, 24), ids)

    def write(model, number, send):
        if number % 3 == 2:
            ids = [record.id for record in batch(number - 1)[::2]]
            if send:
                collection.Delete(ids=ids)
            return {id_: record for id_, record in model.items() if id_ not in ids}
        if send:
            collection.Upsert(records=batch(number))
        return model | {record.id: record for record in batch(number)}

    model, written = {}, 0

    def step(_):
        nonlocal model, written
        model = write(model, written, send=True)
        written += 1

    for after in (3, 11, 7, 19):
        crash_during(step, server, api, after)
        stored = collection.stored()
        assert stored in (model, write(model, written, send=False))  # One write was in flight.
        records = oracle.unit([record.vector for record in stored.values()])
        result = collection.search_one(records[0])
        oracle.assert_top_hits(result, records @ records[0], ids=stored)
        oracle.assert_baseline(result.baseline, oracle.pair_cosines(records))


def test_a_crash_amid_promotions_keeps_the_last_acknowledged(server, api, rng):
    vectors = cone(rng, 300, 16)
    collection = api.load(vectors)
    versions = [collection.fit(spec) for spec in ("center", "abtt", "zca", "pca:dims=4")]
    answers = {v: scored_hits(collection.search(vectors[:20], version=v)) for v in versions}

    for after in (5, 14, 23):
        turns = crash_during(
            lambda turn: collection.Promote(version=versions[turn % 4]), server, api, after
        )
        reply = collection.search(vectors[:20])
        assert str(reply.version) in (versions[(turns - 1) % 4], versions[turns % 4])
        assert scored_hits(reply) == answers[str(reply.version)]
        before_live = versions[versions.index(str(reply.version)) - 1]
        assert str(collection.Rollback().move.version) == before_live


def test_a_crash_amid_a_fit_fails_the_job_and_changes_nothing(server, api, rng):
    vectors = cone(rng, 1500, 768)
    collection = api.load(vectors)
    collection.Promote(version=collection.fit("center"))
    before = scored_hits(collection.search(vectors[:20]))
    running, queued = (collection.Fit(spec="zca").job for _ in range(2))
    eventually(lambda: collection.GetJob(id=running.id).job.state != pb.JOB_STATE_QUEUED)
    crash_and_restart(server, api)

    for job in map(collection.wait, (running, queued)):
        assert job.state == pb.JOB_STATE_FAILED
        assert "server stopped" in job.error
    assert [version.number for version in collection.ListVersions().versions] == [1, 2]
    assert scored_hits(collection.search(vectors[:20])) == before
    assert int(collection.fit("center")) > 2


@pytest.mark.parametrize("server", [1], indirect=True)  # A third of the sample is searched exactly.
def test_approximate_searches_repeat_after_a_crash(server, api, rng):
    vectors, queries = wordnet(rng, unseen=200)
    collection = api.load(vectors[:4400])
    eventually(lambda: collection.version().plan.method == "scan")
    # A low target makes the scan miss often, so that any other plan or seed would show.
    lossy = {"kind": "scan", "recall_target": 0.6}
    versions = ["1", *(collection.fit(spec, index=lossy) for spec in ("abtt", "zca"))]
    collection.upsert(vectors)
    collection.Delete(ids=map(str, range(0, 4400, 40)))

    def answers():
        replies = [collection.search(queries, version=version) for version in versions]
        return [(reply.revision, scored_hits(reply)) for reply in replies]

    before = answers()
    crash_and_restart(server, api)
    assert answers() == before


def test_the_catalogue_survives_a_crash(server, api, rng):
    vectors = cone(rng, 100, 8)
    api.create(3, encoder="e5")
    api.load(vectors).DropCollection()
    collection = api.load(vectors)
    collection.SetLabel(label="canary", version=collection.fit("zca", index={"kind": "HNSW32"}))
    collection.UnloadVersion(version=collection.fit("abtt"))
    collection.DeleteVersion(version=collection.fit("center"))
    collection.PutReferenceSet(name="set", vectors=as_vectors(vectors[:5]))

    def catalogue():
        return [
            api.ListCollections(),
            collection.ListVersions(),
            collection.ListJobs(),
            collection.ListReferenceSets(),
            collection.ExportVersion(version="3"),
            scored_hits(collection.search(vectors, version="canary")),
        ]

    before = catalogue()
    crash_and_restart(server, api)
    assert catalogue() == before
    with fails("FAILED_PRECONDITION"):
        collection.search_one("0", version="3")
    assert collection.fit("center") == "5"
