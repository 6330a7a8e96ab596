"""What a cluster does when a node or PostgreSQL is missing."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from support.client import Api, Collection, JobError, eventually, fails, ids_of, scored_hits
from support.cluster import Postgres, free_addresses
from support.cluster_faults import survive_faults
from support.data import cone
from support.http import Http
from support.programs import Server
from support.stubs import pb


@pytest.fixture
def own_postgres():
    postgres = Postgres()
    yield postgres
    postgres.remove()


def on_each(cluster, docs):
    return [Collection(Api(node), docs.name) for node in cluster.nodes]


def test_nothing_is_lost_and_no_answer_is_short_under_every_fault(tmp_path):
    counts = survive_faults(tmp_path, seed=1, rounds=1)
    assert min(counts["writes"], counts["searches"]) > 200


def test_a_missing_shard_is_an_error_unless_partial_results_are_asked_for(start_cluster, rng):
    cluster = start_cluster(3)
    vectors = cone(rng, 300, 8)
    docs = Api(cluster.nodes[0]).load(vectors)
    whole = docs.search(vectors[:1], k=300, allow_partial=True)
    assert (len(whole.results[0].hits), whole.missing_shards) == (300, [])

    cluster.nodes[1].kill()
    with fails("UNAVAILABLE", "shard 1/3", "missing"):
        docs.search(vectors[:1])
    with fails("UNAVAILABLE", "shard 1/3"):
        docs.upsert(vectors + 1)
    partial = docs.search(vectors[:1], k=300, allow_partial=True)
    assert partial.missing_shards == [1]
    kept = ids_of(partial.results[0])
    assert 150 < len(kept) < 250
    assert kept == [id_ for id_ in ids_of(whole.results[0]) if id_ in kept]

    cluster.nodes[2].kill()
    assert docs.search(vectors[:1], allow_partial=True).missing_shards == [1, 2]


def test_searches_go_on_and_writes_fail_while_postgres_is_down(own_postgres, start_cluster, rng):
    cluster = start_cluster(2, uri=own_postgres.uri())
    vectors = cone(rng, 300, 8)
    nodes = on_each(cluster, Api(cluster).load(vectors))
    (before,) = {str(scored_hits(docs.search(vectors[:3]))) for docs in nodes}
    own_postgres.crash()
    for docs in nodes:
        assert str(scored_hits(docs.search(vectors[:3]))) == before
        with fails("UNAVAILABLE", "PostgreSQL"):
            docs.upsert(vectors[:1], ["new"])
    own_postgres.start()
    nodes[0].upsert(vectors[:1], ["new"])
    eventually(lambda: nodes[1].Count().count == 301)


def test_without_postgres_searches_use_the_revision_that_all_shards_have(
    own_postgres, start_cluster, rng
):
    cluster = start_cluster(2, uri=own_postgres.uri())
    ahead, behind = on_each(cluster, Api(cluster).load(cone(rng, 100, 8)))
    common = behind.Count().revision
    os.kill(cluster.nodes[1].pid, signal.SIGSTOP)
    latest = ahead.PutReferenceSet(name="set", vectors=[{"values": [1] * 8}]).revision
    own_postgres.crash()
    os.kill(cluster.nodes[1].pid, signal.SIGCONT)
    for docs in (ahead, behind):
        reply = docs.search(["0"], k=99)
        assert (reply.revision, len(reply.results[0].hits)) == (common, 99)
        with fails("UNAVAILABLE", "min_revision"):
            docs.search(["0"], min_revision=latest)


def test_a_node_that_the_log_has_left_behind_reloads(postgres, start_cluster, rng):
    cluster = start_cluster(1, 2, "--log-seconds", 1)
    vectors = cone(rng, 50, 8)
    writer, sleeper = on_each(cluster, Api(cluster).load(vectors))
    assert sleeper.Count().count == 50
    os.kill(cluster.nodes[1].pid, signal.SIGSTOP)
    writer.Delete(ids=["1", "2"])
    writer.Delete(ids=["3"])
    rows = "SELECT count(*) FROM isotrope.records"
    eventually(lambda: postgres.sql(rows, cluster.uri.rsplit("/")[-1]) == "47")
    os.kill(cluster.nodes[1].pid, signal.SIGCONT)
    eventually(lambda: sleeper.Count().count == 47)
    assert scored_hits(sleeper.search(vectors, k=50)) == scored_hits(writer.search(vectors, k=50))


def test_nodes_follow_a_database_that_lost_commits(own_postgres, start_cluster, rng):
    standby = Postgres(standby_of=own_postgres)
    cluster = start_cluster(2, uri=own_postgres.uri("postgres", standby))
    vectors = cone(rng, 40, 8)
    nodes = on_each(cluster, Api(cluster).load(vectors))
    eventually(lambda: standby.sql("SELECT count(*) FROM isotrope.records") == "40")
    standby.crash()
    nodes[0].upsert(vectors[:9], [f"lost{i}" for i in range(9)])
    assert [docs.Count().count for docs in nodes] == [49, 49]
    own_postgres.crash()
    standby.start()
    standby.run("pg_ctl", "promote", "--silent")
    eventually(lambda: nodes[0].Count().count == 40)
    nodes[0].upsert(vectors[:1], ["kept"])
    for docs in nodes:
        found = set(ids_of(docs.search_one(vectors[0], k=100)))
        assert found == {"kept", *map(str, range(40))}
    standby.remove()


def test_a_repeated_write_is_not_acknowledged_before_the_standby_has_it(
    own_postgres, start_cluster
):
    docs = Api(start_cluster(1, uri=own_postgres.uri())).load([[1, 0]])
    own_postgres.sql("ALTER SYSTEM SET synchronous_standby_names = 'standby'")
    own_postgres.crash()
    own_postgres.start()
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with ThreadPoolExecutor(1) as pool:
        repeated = pool.submit(docs.upsert, [[1, 0]])
        eventually(lambda: repeated.done() or own_postgres.sql(waiting) != "0")
        assert not repeated.done()
        standby = Postgres(standby_of=own_postgres)
        assert repeated.result().unchanged == 1
    standby.remove()


def test_searches_count_once_if_their_commit_gets_no_answer(own_postgres, start_cluster, rng):
    docs = Api(start_cluster(1, uri=own_postgres.new_database())).load(cone(rng, 20, 8))
    docs.StartExperiment(name="trial", challengers=[{"version": "1"}])

    def wait_for_standby(name):
        own_postgres.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        own_postgres.sql("SELECT pg_reload_conf()")

    # A commit that waits for a standby is already made, and stays if its connection is then cut.
    waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    wait_for_standby("absent")
    searches = 0
    while own_postgres.sql(f"SELECT count(*) {waiting}") == "0":
        docs.search(["7"], experiment_key="a")
        searches += 1
    assert own_postgres.sql(f"SELECT pg_terminate_backend(pid, 10000) {waiting}") == "t"
    wait_for_standby("")
    assert sum(arm.queries for arm in docs.GetExperiment(name="trial").arms) == searches


def test_a_node_that_alone_has_lost_postgres_steps_aside(postgres, tmp_path, rng):
    uri, addresses = postgres.new_database(), free_addresses(2)
    postgres.sql("CREATE ROLE unlucky SUPERUSER LOGIN")
    flags = ["--peers", "+".join(addresses), "--http", "127.0.0.1:0", "--store"]
    nodes = [
        Server(tmp_path / role, *flags, uri.replace("isotrope@", f"{role}@"), listen=address)
        for role, address in zip(["isotrope", "unlucky"], addresses, strict=True)
    ]
    try:
        docs = Api(nodes[0]).load(cone(rng, 10, 8))
        postgres.sql("ALTER ROLE unlucky NOLOGIN")
        postgres.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'unlucky'"
        )
        docs.Delete(ids=["1"])
        eventually(lambda: Http(nodes[1].http_address).get("/readyz").status == 503)
        assert [Http(node.http_address).metric("isotrope_store_up") for node in nodes] == [1, 0]
        with fails("UNAVAILABLE", "lost PostgreSQL"):
            Api(nodes[1]).Count(collection=docs.name)
        postgres.sql("ALTER ROLE unlucky LOGIN")
        eventually(lambda: Http(nodes[1].http_address).get("/readyz").status == 200)
        assert Api(nodes[1]).Count(collection=docs.name).count == 9
    finally:
        for node in nodes:
            node.kill()


def with_damage(postgres, cluster, rng, where="true"):
    """A collection of 40 records, some of which PostgreSQL damages once every node has them."""
    docs = Api(cluster).load(cone(rng, 40, 8))
    assert {node.Count().count for node in on_each(cluster, docs)} == {40}
    database = cluster.uri.rsplit("/")[-1]
    postgres.sql(f"UPDATE isotrope.records SET text = 'damaged' WHERE {where}", database)
    return docs


def hits_of(node):
    """How many records a search finds, once the node has connected to the others again."""

    def search():
        with contextlib.suppress(grpc.RpcError):
            return node.search([[1] * 8], k=100)

    return len(eventually(search).results[0].hits)


def test_a_replica_that_starts_takes_damaged_records_from_another(postgres, start_cluster, rng):
    cluster = start_cluster(2, 2)
    docs = with_damage(postgres, cluster, rng)
    before = docs.stored()
    for restarted in cluster.nodes:  # In the end, none has the records from before the damage.
        restarted.stop()
        restarted.start()
        assert [hits_of(node) for node in on_each(cluster, docs)] == [40] * 4
    assert on_each(cluster, docs)[0].stored() == before
    assert not Api(cluster).CheckStore().damage


def test_a_repair_takes_a_record_from_whichever_node_has_it(postgres, start_cluster, rng):
    cluster = start_cluster(2, 2)
    docs = with_damage(postgres, cluster, rng)
    assert len(Api(cluster.nodes[2]).RepairStore().repaired) == 40
    assert not Api(cluster).CheckStore().damage
    assert [record.text for record in docs.stored().values()] == [""] * 40


def test_every_node_names_a_record_that_no_replica_has(postgres, start_cluster, rng):
    cluster = start_cluster(2)
    docs = with_damage(postgres, cluster, rng, "id = '7'")
    cluster.stop()
    for node in cluster.nodes:
        node.start()
    nodes = on_each(cluster, docs)
    for node in nodes:
        assert hits_of(node) == 39
        with fails("DATA_LOSS", "7"):
            node.Get(ids=["6", "7", "8"])
        with fails("DATA_LOSS", "7"):
            node.stored()
        with fails("DATA_LOSS", "7"):
            node.Delete(filter={"json": '{"absent": 1}'})
    assert nodes[0].Delete(ids=["7"]).deleted == 1
    assert [len(node.stored()) for node in nodes] == [39, 39]


def test_writers_pass_by_a_node_that_hangs_with_the_lock(postgres, start_cluster):
    cluster = start_cluster(2, 2)
    nodes = on_each(cluster, Api(cluster).create(2))
    locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'"
    for node in cluster.nodes[2:]:
        os.kill(node.pid, signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(nodes[0].upsert, np.ones((20, 2)))  # It asks shard 1 while it holds the lock.
        eventually(lambda: postgres.sql(locks) != "0")
        os.kill(cluster.nodes[0].pid, signal.SIGSTOP)
        for node in cluster.nodes[2:]:
            os.kill(node.pid, signal.SIGCONT)
        assert nodes[1].upsert([[1, 0]], ["passed"]).inserted == 1
        cluster.nodes[0].kill()


def long_job(docs):
    return docs.FindDuplicates(min_cosine=0.999, exact=True).job


@pytest.fixture
def replicas(start_cluster):
    cluster = start_cluster(1, 2, "--threads", 1)
    docs = Api(cluster.nodes[0]).load(np.random.default_rng(0).normal(size=(60_000, 64)))
    return cluster, *on_each(cluster, docs)


def test_a_job_fails_clearly_when_its_node_dies(replicas):
    cluster, owner, other = replicas
    job = long_job(owner)
    eventually(lambda: other.GetJob(id=job.id).job.state == pb.JOB_STATE_RUNNING)
    cluster.nodes[0].kill()
    with pytest.raises(JobError, match=f"{job.node}.* stopped"):
        other.version_made_by(job)
    assert other.fit("center")


def test_any_node_can_cancel_a_job(replicas):
    _, owner, other = replicas
    job = long_job(owner)
    assert other.CancelJob(id=job.id).job.state == pb.JOB_STATE_CANCELLED
    assert owner.fit("center"), "the owner has let go of it"
    ended = owner.GetJob(id=job.id).job
    assert (ended.state, ended.reported) == (pb.JOB_STATE_CANCELLED, False)
