"""The servers that are compared, each in a process of its own on this machine.

Each is a context manager that loads the rows and yields a `Loaded`. No peer reaches the network:
Chroma is given no embedding function and no collector, and Milvus Lite no function to call.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import isotrope
import numpy as np
from compare_libraries import PROGRAM, timed
from databases import batches, load_milvus, load_pgvector, postgres
from isotrope import v1

K = 10
BEAMS = [16, 32, 64, 125, 250, 500, 1000, 2000, 4000, 8000]
PEER_PROGRAMS = Path(sys.executable).parent
PATIENCE_SECONDS = 1800

QUERIES_WHEN_BUSY = 10_000  # As in lib/service/demand.h.
FEWEST_ROWS_FOR_GRAPH = 2**15  # As in lib/shard/planner.h.


@dataclass
class Search:
    """How to search at one setting. The first three are flags of replay.cc."""

    protocol: str
    address: str
    call: str
    request_for: Callable  # From an array of queries, which has one row unless `judged_at_once`.
    ids_in: Callable  # From a reply.
    judged_at_once: bool = False  # Its recall is judged from a single request for every query.


@dataclass
class Loaded:
    seconds: float
    settings: list  # Recall rises along them.
    search_at: Callable
    memory: Callable  # Its own MiB, and those of the files that it maps.
    details: dict = field(default_factory=dict)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up on {condition.__qualname__}")
        time.sleep(0.02)


class Process:
    """A server on a free loopback port. Its arguments may mention {port} and {data}."""

    def __init__(self, program, arguments, **variables):
        self.folder = tempfile.TemporaryDirectory()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        values = {"port": self.port, "data": f"{self.folder.name}/data"}
        self.command = [program, *(word.format(**values) for word in arguments.split())]
        self.variables = os.environ | variables
        self.log = Path(self.folder.name, "log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.folder.cleanup()

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, env=self.variables, stdout=log, stderr=log
            )
        wait_until(self.is_listening)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def memory(self):
        lines = map(str.split, Path(f"/proc/{self.process.pid}/status").read_text().splitlines())
        mib = {words[0]: int(words[1]) / 1024 for words in lines if words[0].startswith("Rss")}
        return mib["RssAnon:"] + mib["RssShmem:"], mib["RssFile:"]


def become_busy(items, queries):
    """As in service_bench.cc: until it is planned for its traffic, with a graph if that pays."""
    count = items.count()
    # The raw version's plan catches up with the load first, since that too makes a revision.
    wait_until(lambda: count <= 8192 or 2 * items.version(1).plan.count >= count)
    before = items.describe().revision
    items.search_batch(np.resize(queries, (QUERIES_WHEN_BUSY, queries.shape[1])), k=K)
    wait_until(lambda: count < FEWEST_ROWS_FOR_GRAPH or items.describe().revision != before)


@contextlib.contextmanager
def isotrope_server(rows, queries, spec):
    def request_for(queries):
        asked = [v1.Query(vector=v1.Vector(values=query)) for query in queries.tolist()]
        return v1.SearchRequest(collection="items", queries=asked, k=K).SerializeToString()

    def ids_in(reply):
        return [int(hit.id) for hit in v1.SearchResponse.FromString(reply).results[0].hits]

    program = PROGRAM.with_name("isotrope-server")
    with (
        Process(program, "--listen 127.0.0.1:{port} --data {data}") as server,
        isotrope.Client(server.address) as client,
    ):
        items = client.collection("items")
        load, _ = timed(lambda: (items.upsert(range(len(rows)), rows), items.search(queries[0])))
        fit, _ = timed(lambda: (items.promote(items.fit(spec).number), items.search(queries[0])))
        busy, _ = timed(lambda: become_busy(items, queries))
        method = "/isotrope.v1.SearchService/Search"
        search = Search("grpc", server.address, method, request_for, ids_in)
        details = {"load_seconds": load, "busy_seconds": busy, "transform": items.export_version()}
        yield Loaded(
            load + fit, [items.version().plan.method], lambda _: search, server.memory, details
        )


@contextlib.contextmanager
def pgvector(rows):
    from pgvector import Vector
    from psycopg.conninfo import make_conninfo

    def request_for(queries):
        return Vector(queries[0]).to_binary()

    def ids_in(reply):
        return np.frombuffer(reply, [("id", ">i4"), ("score", ">f8")])["id"].tolist()

    with postgres() as connect, connect() as connection:
        seconds, _ = timed(lambda: load_pgvector(connection, rows))

        def search_at(beam):
            settings = [f"hnsw.ef_search={beam}", "enable_seqscan=off"]
            settings = ["enable_indexscan=off"] if beam == "exact" else settings
            options = " ".join(f"-c {setting}" for setting in settings)
            address = make_conninfo(connection.info.dsn, options=options)
            statement = f"SELECT id, v <#> $1 FROM items ORDER BY 2 LIMIT {K}"
            return Search("postgres", address, statement, request_for, ids_in)

        def memory():
            """Its buffers in use. No process that outlives the searches has them all mapped."""
            connection.execute("CREATE EXTENSION pg_buffercache")
            used = connection.execute("SELECT buffers_used FROM pg_buffercache_summary()")
            return used.fetchone()[0] * 8 / 1024, 0

        # It accepts no wider beam.
        yield Loaded(seconds, [*(b for b in BEAMS if b <= 1000), "exact"], search_at, memory)


@contextlib.contextmanager
def milvus_lite(rows):
    from pymilvus import MilvusClient
    from pymilvus.client.prepare import Prepare
    from pymilvus.grpc_gen.milvus_pb2 import SearchResults

    def ids_in(reply):
        found = SearchResults.FromString(reply)
        assert not found.status.code, found.status.reason
        return list(found.results.ids.int_id.data)

    arguments = "server --host 127.0.0.1 --port {port} --data-dir {data}"
    with Process(PEER_PROGRAMS / "milvus-lite", arguments) as server:
        with contextlib.closing(MilvusClient(f"http://{server.address}")) as client:
            seconds, _ = timed(lambda: load_milvus(client, rows))

        def search_at(beam):
            def request_for(queries):
                return Prepare.search_requests_with_expr(
                    "items",
                    "v",
                    {"params": {"ef": beam}},
                    K,
                    queries.tolist(),
                    output_fields=["id"],
                ).SerializeToString()

            method = "/milvus.proto.milvus.MilvusService/Search"
            # Each request walks over every id in Python, which is too slow to repeat for recall.
            return Search("grpc", server.address, method, request_for, ids_in, judged_at_once=True)

        yield Loaded(seconds, BEAMS, search_at, server.memory)


@contextlib.contextmanager
def chroma(rows):
    import chromadb
    import orjson

    def request_for(queries):
        """It takes base64 for writes alone. These are the fewest digits that keep a float32."""
        body = {"query_embeddings": queries, "n_results": K, "include": ["distances"]}
        return orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)

    def ids_in(reply):
        return list(map(int, json.loads(reply)["ids"][0]))

    arguments = "run --host 127.0.0.1 --port {port} --path {data}"
    # By default it logs every query.
    with Process(PEER_PROGRAMS / "chroma", arguments, RUST_LOG="error") as server:
        settings = chromadb.Settings(anonymized_telemetry=False)
        client = chromadb.HttpClient("127.0.0.1", server.port, settings=settings)
        items = client.create_collection(
            "items", configuration={"hnsw": {"space": "ip"}}, embedding_function=None
        )

        def load():
            for ids in batches(rows, client.get_max_batch_size()):
                items.add(list(map(str, ids)), rows[ids])
            items.query(rows[:1], include=[])

        def search_at(beam):
            items.modify(configuration={"hnsw": {"ef_search": beam}})
            server.stop()  # An index that is loaded keeps its beam.
            server.start()
            items.query(rows[:1], include=[])
            path = f"/api/v2/tenants/{items.tenant}/databases/{items.database}/collections"
            return Search("http", server.address, f"{path}/{items.id}/query", request_for, ids_in)

        yield Loaded(timed(load)[0], BEAMS, search_at, server.memory)


PEERS = {"pgvector": pgvector, "milvus-lite": milvus_lite, "chroma": chroma}
