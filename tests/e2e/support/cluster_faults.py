"""Writers and searchers that check every answer, while a cluster is broken in turn."""

import collections
import json
import os
import shutil
import signal
import time

import grpc
import numpy as np

from support.background import repeating
from support.client import Api, Collection, as_records, eventually
from support.cluster import Cluster, Postgres
from support.data import cone

DIMENSION = 32
DOCUMENTS = 20
CHUNKS = 8
K = 10


class Load:
    """Each document is replaced whole, under new ids and so on other shards, again and again."""

    def __init__(self, cluster, rows, seed):
        self.rng = np.random.default_rng(seed)
        self.counts = collections.Counter()
        self.use(cluster.nodes)
        self.vectors = cone(self.rng, rows, DIMENSION)
        docs = self._nodes[0]
        docs.CreateCollection(dimension=DIMENSION)
        docs.upsert(self.vectors)
        self._tried = [0] * DOCUMENTS
        self._acknowledged = [(0, 0)] * DOCUMENTS  # The generation, and its revision.
        self._added = []
        for document in range(DOCUMENTS):
            self.replace(document)
        docs.Promote(version=docs.fit("zca"))

    def use(self, nodes):
        """Later calls go to these."""
        self._nodes = [Collection(Api(node), "docs") for node in nodes]

    def _call(self, kind, turn, call):
        """The reply, or None after a clear refusal. Any other failure ends the test."""
        try:
            reply = call(self._nodes[turn % len(self._nodes)])
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            self.counts[f"{kind} refused"] += 1
            time.sleep(0.02)
            return None
        self.counts[kind] += 1
        return reply

    def _some_vectors(self, turn, count):
        return self.vectors[np.arange(turn * count, (turn + 1) * count) % len(self.vectors)]

    def replace(self, turn):
        document = turn % DOCUMENTS
        generation = self._tried[document] = self._tried[document] + 1
        ids = [f"{document}-{generation}-{chunk}" for chunk in range(CHUNKS)]
        records = as_records(self._some_vectors(turn, CHUNKS) + 0.01, ids)
        for record in records:
            record.payload = json.dumps({"document": document})
        where = {"json": records[0].payload}
        if reply := self._call("writes", turn, lambda d: d.Replace(filter=where, records=records)):
            self._acknowledged[document] = (generation, reply.revision)

    def add(self, turn):
        ids = [f"added-{turn}-{i}" for i in range(3)]
        if self._call("writes", turn, lambda d: d.upsert(self._some_vectors(turn, 3) - 0.01, ids)):
            self._added += ids

    def search_document(self, turn):
        document = turn % DOCUMENTS
        least, revision = self._acknowledged[document]
        options = {"filter": {"json": json.dumps({"document": document})}, "min_revision": revision}
        query = self._some_vectors(turn, 1)[0]
        result = self._call("searches", turn, lambda d: d.search_one(query, k=50, **options))
        if result is not None:
            (generation,) = {int(hit.id.split("-")[1]) for hit in result.hits}
            assert (len(result.hits), generation >= least) == (CHUNKS, True)
        return result

    def search_all(self, turn):
        row = turn % len(self.vectors)
        result = self._call("searches", turn, lambda d: d.search_one(self.vectors[row], k=K))
        if result is not None:
            assert (len(result.hits), result.hits[0].id) == (K, str(row))

    def running(self):
        return repeating(self.replace, self.add, self.search_document, self.search_all)

    def await_more(self, kind, count=20):
        enough = self.counts[kind] + count
        eventually(lambda: self.counts[kind] >= enough)

    def check_nothing_is_lost(self):
        for turn in range(DOCUMENTS * len(self._nodes)):
            eventually(lambda turn=turn: self.search_document(turn))
        for docs in self._nodes:
            assert not docs.Get(ids=self._added, without_text=True).missing_ids


class Faults:
    """Two shards of two replicas, on a PostgreSQL with a synchronous standby."""

    def __init__(self, folder, rows, seed):
        self._folder = folder
        self.primary = Postgres()
        self.standby = Postgres(standby_of=self.primary)
        self.primary.sql("ALTER SYSTEM SET synchronous_standby_names = 'standby'")
        self.primary.sql("SELECT pg_reload_conf()")
        state = "SELECT sync_state FROM pg_stat_replication"
        eventually(lambda: self.primary.sql(state) == "sync")
        self._clusters = [Cluster(self.primary.uri("postgres", self.standby), folder / "2", 2, 2)]
        self.load = Load(self.cluster, rows, seed)

    @property
    def cluster(self):
        return self._clusters[-1]

    def close(self):
        for cluster in self._clusters:
            cluster.kill()
        self.primary.remove()
        self.standby.remove()

    def _any_node(self):
        return self.cluster.nodes[self.load.rng.integers(len(self.cluster.nodes))]

    def _await_service(self):
        self.load.await_more("writes")
        self.load.await_more("searches")

    def kill_node(self, wipe=False):
        node = self._any_node()
        node.kill()
        self._await_service()
        if wipe:
            shutil.rmtree(node.data)
        node.start()
        self._await_service()

    def wipe_cache(self):
        self.kill_node(wipe=True)

    def freeze_node(self):
        """Its connections stay open and silent, as when a machine loses power."""
        node = self._any_node()
        self.load.use([other for other in self.cluster.nodes if other is not node])
        self._await_service()
        os.kill(node.pid, signal.SIGSTOP)
        self._await_service()
        os.kill(node.pid, signal.SIGCONT)
        self.load.use(self.cluster.nodes)
        self._await_service()

    def restart_postgres(self):
        self.primary.crash()
        self.load.await_more("writes refused", 3)
        self.load.await_more("searches")
        self.primary.start()
        self._await_service()

    def fail_over(self):
        self.primary.crash()
        self.load.await_more("searches")
        self.standby.run("pg_ctl", "promote", "--silent")
        self._await_service()

    def add_shard(self):
        old = self.cluster
        self._clusters.append(Cluster(old.uri, self._folder / "3", 3, 2))
        self.load.use(old.nodes + self.cluster.nodes)
        self._await_service()
        self.load.use(self.cluster.nodes)
        self._await_service()
        assert old.stop() == 0
        self._await_service()


def survive_faults(folder, seed, rounds, rows=6000):
    """Each round kills a node, freezes one, wipes one and crashes PostgreSQL."""
    faults = Faults(folder, rows, seed)
    try:
        with faults.load.running():
            for _ in range(rounds):
                faults.kill_node()
                faults.freeze_node()
                faults.wipe_cache()
                faults.restart_postgres()
            faults.fail_over()
            faults.add_shard()
        faults.load.check_nothing_is_lost()
        return faults.load.counts
    finally:
        faults.close()
