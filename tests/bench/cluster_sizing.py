"""Each node's CPU time and memory at 1, 2 and 4 shards. Prints a line for each cluster."""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support.client import Api, Collection, as_queries
from support.cluster import Cluster, Postgres
from support.programs import Cli

IDLE_CORES = 0.05
BUSY_QUERIES = 10_000


def cpu_seconds(pid):
    """With that of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def postgres_seconds(postgres):
    pid = (Path(postgres.folder) / "data" / "postmaster.pid").read_text().split()[0]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(map(cpu_seconds, [pid, *children]))


def resident_mib(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20


class Meter:
    def __init__(self, cluster, postgres):
        self._cluster, self._postgres = cluster, postgres

    def _read(self):
        nodes = np.mean([cpu_seconds(node.pid) for node in self._cluster.nodes])
        return np.array([nodes, postgres_seconds(self._postgres)])

    def settle(self):
        while True:
            before = self._read()[0]
            time.sleep(1)
            if self._read()[0] - before < IDLE_CORES:
                return

    def cost(self, work, per=1, with_upkeep=False):
        """CPU seconds of the average node and of PostgreSQL, and seconds on the clock."""
        self.settle()
        before, start = self._read(), time.monotonic()
        work()
        clock = time.monotonic() - start
        if with_upkeep:
            self.settle()
        costs = np.array([*(self._read() - before), clock]) / per
        return dict(zip(["node", "postgres", "clock"], map(float, costs.round(7)), strict=True))


def measure(cluster, meter, rows, queries):
    docs = Collection(Api(cluster), "docs")
    yield "load", meter.cost(lambda: Cli(cluster)("load", "docs", rows), with_upkeep=True)
    yield "fit", meter.cost(lambda: docs.Promote(version=docs.fit("zca")), with_upkeep=True)
    asked = as_queries(queries)

    def take_traffic():
        for _ in range(1 + BUSY_QUERIES // len(asked)):
            Collection(Api(cluster.nodes[0]), "docs").Search(queries=asked)

    yield "graph", meter.cost(take_traffic, with_upkeep=True)
    yield "method", docs.version().plan.method
    yield "search", meter.cost(lambda: [docs.Search(queries=[one]) for one in asked], len(asked))
    yield (
        "batched",
        meter.cost(lambda: [docs.Search(queries=asked) for _ in range(4)], 4 * len(asked)),
    )

    def write_and_search():
        for i in range(300):
            docs.upsert(queries[i : i + 1], [f"new{i}"])
            docs.Search(queries=asked[i : i + 1])

    yield "write_and_search", meter.cost(write_and_search, 300)
    yield "node_mib", round(np.mean([resident_mib(node.pid) for node in cluster.nodes]))
    cluster.nodes[0].stop()
    start = time.monotonic()
    cluster.nodes[0].start()
    yield "restart_seconds", round(time.monotonic() - start, 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the records, as .npy")
    parser.add_argument("queries", type=Path)
    parser.add_argument("--shards", type=int, nargs="+", default=[1, 2, 4])
    args = parser.parse_args()
    postgres = Postgres()
    postgres.sql("ALTER SYSTEM SET fsync = on")
    postgres.sql("SELECT pg_reload_conf()")
    for shards in args.shards:
        with tempfile.TemporaryDirectory() as folder:
            cluster = Cluster(postgres.new_database(), Path(folder), shards)
            try:
                figures = measure(
                    cluster, Meter(cluster, postgres), args.rows, np.load(args.queries)
                )
                print(json.dumps({"shards": shards, **dict(figures)}), flush=True)
            finally:
                cluster.kill()


if __name__ == "__main__":
    main()
