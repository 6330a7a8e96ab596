"""Starting PostgreSQL, and loading pgvector and Milvus Lite.

A loader makes `items`, in which row i has the id i and the vector `v`, under an HNSW index. Each of
its `fields` is a column of integers with an index of its own.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from functools import partial

import numpy as np


def batches(rows, size):
    """The ids of each batch."""
    return np.array_split(np.arange(len(rows)), len(rows) // size + 1)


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
        memory = ["--shared_buffers=4GB", "--work_mem=256MB", "--jit=off"]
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


def load_pgvector(connection, rows, **fields):
    from pgvector.psycopg import register_vector

    connection.execute("CREATE EXTENSION vector")
    register_vector(connection)
    integers = {"id": np.arange(len(rows)), **fields}
    columns = ", ".join(f"{name} int" for name in integers)
    connection.execute(f"CREATE TABLE items ({columns}, v vector({rows.shape[1]}) STORAGE PLAIN)")
    with connection.cursor().copy("COPY items FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types([*["int4"] * len(integers), "vector"])
        for row in zip(*(values.tolist() for values in integers.values()), rows, strict=True):
            copy.write_row(row)
    for name in fields:
        connection.execute(f"CREATE INDEX ON items ({name})")
    # Room for the whole graph, but little more: a parallel build first allocates all of it.
    kib = rows.nbytes // 1024 + 2 * len(rows) + 8192
    connection.execute(f"SET maintenance_work_mem = {kib}")
    connection.execute("CREATE INDEX ON items USING hnsw (v vector_ip_ops)")
    connection.execute("VACUUM ANALYZE items")


def load_milvus(client, rows, **fields):
    from pymilvus import DataType

    schema = client.create_schema()
    indexes = client.prepare_index_params()
    schema.add_field("id", DataType.INT64, is_primary=True)
    schema.add_field("v", DataType.FLOAT_VECTOR, dim=rows.shape[1])
    indexes.add_index("v", "HNSW", metric_type="IP", params={"M": 16, "efConstruction": 64})
    for name in fields:
        schema.add_field(name, DataType.INT64)
        indexes.add_index(name, "INVERTED")
    client.create_collection("items", schema=schema)

    def record(i):
        return {"id": i, "v": rows[i], **{name: int(values[i]) for name, values in fields.items()}}

    for ids in batches(rows, 2000):
        client.insert("items", list(map(record, ids.tolist())))
    client.flush("items")
    client.create_index("items", indexes)
    client.load_collection("items")
