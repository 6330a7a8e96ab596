"""The peers of filtered search. Record i has the field `slot`, and a filter is `slot < kept`.

Each is a context manager that loads the transformed rows, and yields a function from `kept` to a
`Built`. FAISS is handed the filter's bitmap, while the servers evaluate it for each query.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from libraries import CORES, Built, lists_for

SLOTS = 1000
BEAMS = [16, 40, 100, 250, 600, 1000]


def slots_of(rows):
    """As in library_bench.cc."""
    return np.arange(len(rows)) * 7919 % SLOTS


def padded(rankings, k):
    return [[*ids, *[-1] * (k - len(ids))] for ids in rankings]


@contextlib.contextmanager
def faiss_selector(kind, rows):
    import faiss

    lists = lists_for(rows)
    factory = {
        "flat": "Flat",
        "hnsw": "HNSW32",
        "ivfpq": f"IVF{lists},PQ{rows.shape[1] // 2}x4fs,RFlat",
    }[kind]
    faiss.omp_set_num_threads(CORES)
    index = faiss.index_factory(rows.shape[1], factory)
    index.train(rows[np.random.default_rng(0).permutation(len(rows))[: 64 * lists]])
    index.add(rows)
    probes = sorted({min(lists, 2**step) for step in range(4, 14)})
    ladders = {
        "flat": [[0]],
        "hnsw": [[*BEAMS, 2500]],
        "ivfpq": [[(count, factor) for count in probes] for factor in (3, 8)],
    }[kind]

    def narrowed(kept):
        bitmap = np.packbits(slots_of(rows) < kept, bitorder="little")
        selector = faiss.IDSelectorBitmap(bitmap)

        def search(queries, k, setting, threads):
            faiss.omp_set_num_threads(threads)
            if kind == "flat":
                parameters = faiss.SearchParameters(sel=selector)
            elif kind == "hnsw":
                parameters = faiss.SearchParametersHNSW(sel=selector, efSearch=setting)
            else:
                scan = faiss.SearchParametersIVF(sel=selector, nprobe=setting[0])
                parameters = faiss.IndexRefineSearchParameters(
                    k_factor=setting[1], base_index_params=scan
                )
            return index.search(queries, k, params=parameters)[1]

        return Built(search, ladders, shares_work_in_a_batch=kind != "hnsw")

    yield narrowed


@contextlib.contextmanager
def postgres():
    """Yields a function that connects to a new server, on a Unix socket."""
    import psycopg

    with tempfile.TemporaryDirectory() as folder:
        quietly = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            quietly["user"] = "nobody"
        subprocess.run(
            ["initdb", "data", "-U", "bench", "--no-locale", "-A", "trust"], check=True, **quietly
        )
        memory = [
            "--shared_buffers=4GB",
            "--maintenance_work_mem=4GB",
            "--work_mem=256MB",
            "--jit=off",
        ]
        with subprocess.Popen(
            ["postgres", "-D", "data", "-h", "", "-k", folder, *memory], **quietly
        ) as server:
            try:
                while subprocess.run(["pg_isready", "-q", "-h", folder]).returncode:
                    assert server.poll() is None
                    time.sleep(0.05)
                yield partial(
                    psycopg.connect, host=folder, user="bench", dbname="postgres", autocommit=True
                )
            finally:
                server.send_signal(signal.SIGINT)


@contextlib.contextmanager
def pgvector(rows):
    """One statement runs many queries, so that no Python is timed. A beam of 0 is exact search."""
    from pgvector import Vector
    from pgvector.psycopg import register_vector

    with postgres() as connect:
        connections = [connect() for _ in range(CORES)]
        admin = connections[0]
        admin.execute("CREATE EXTENSION vector")
        for connection in connections:
            register_vector(connection)
            connection.execute("SET hnsw.iterative_scan = relaxed_order")
        admin.execute(
            f"CREATE TABLE items (id int, slot int, v vector({rows.shape[1]}) STORAGE PLAIN)"
        )
        with admin.cursor().copy("COPY items FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int4", "int4", "vector"])
            for row in zip(range(len(rows)), slots_of(rows).tolist(), rows, strict=True):
                copy.write_row(row)
        admin.execute("CREATE INDEX ON items (slot)")
        admin.execute("CREATE INDEX ON items USING hnsw (v vector_ip_ops)")
        admin.execute("VACUUM ANALYZE items")

        def ask(connection, queries, k, beam, kept):
            connection.execute(f"SET hnsw.ef_search = {beam or 1}; SET enable_sort = {not beam}")
            order = "v <#> q" if beam else "(v <#> q) + 0"
            best = f"SELECT id FROM items WHERE slot < {kept} ORDER BY {order} LIMIT {k}"
            statement = f"SELECT ARRAY({best}) FROM unnest(%b::vector[]) AS q"
            found = connection.execute(statement, [list(map(Vector, queries))], prepare=False)
            return padded([ids for (ids,) in found], k)

        def search(kept, queries, k, beam, threads):
            with ThreadPoolExecutor(threads) as pool:
                parts = pool.map(
                    partial(ask, k=k, beam=beam, kept=kept),
                    connections,
                    np.array_split(queries, threads),
                )
                return np.concatenate(list(parts))

        yield lambda kept: Built(partial(search, kept), [[0], BEAMS])


@contextlib.contextmanager
def milvus_lite(rows):
    from pymilvus import DataType, MilvusClient

    with tempfile.TemporaryDirectory() as folder:
        client = MilvusClient(f"{folder}/bench.db")
        schema = client.create_schema()
        schema.add_field("id", DataType.INT64, is_primary=True)
        schema.add_field("slot", DataType.INT64)
        schema.add_field("v", DataType.FLOAT_VECTOR, dim=rows.shape[1])
        client.create_collection("items", schema=schema)
        slots = slots_of(rows)
        for ids in np.array_split(np.arange(len(rows)), len(rows) // 2000 + 1):
            client.insert(
                "items", [{"id": int(i), "slot": int(slots[i]), "v": rows[i]} for i in ids]
            )
        client.flush("items")
        indexes = client.prepare_index_params()
        indexes.add_index("v", "HNSW", metric_type="IP", params={"M": 16, "efConstruction": 64})
        indexes.add_index("slot", "INVERTED")
        client.create_index("items", indexes)
        client.load_collection("items")

        def search(kept, queries, k, beam, _threads):
            found = client.search(
                "items",
                queries.tolist(),
                f"slot < {kept}",
                k,
                search_params={"params": {"ef": beam}},
            )
            return padded([[hit["id"] for hit in hits] for hits in found], k)

        yield lambda kept: Built(
            partial(search, kept), [[*BEAMS, 2500]], shares_work_in_a_batch=True
        )
        client.close()


PEERS = {f"faiss-{kind}": partial(faiss_selector, kind) for kind in ("flat", "hnsw", "ivfpq")}
PEERS |= {"pgvector": pgvector, "milvus-lite": milvus_lite}
