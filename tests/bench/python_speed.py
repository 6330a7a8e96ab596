"""Compares the Python client's batch throughput with the C++ client's, as service_bench times it.

    client/python/install-test-env
    .cache/python-env/bin/python tests/bench/python_speed.py ROWS.npy QUERIES.npy

Both load the rows into a new server, whiten them, and search for all the queries at once.
"""

import argparse
import asyncio
import gc
import json
import random
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median

import isotrope
import numpy as np

BIN = Path(__file__).resolve().parents[2] / "build" / "bin"
Rates = dict[str, float]


def cpp(args: argparse.Namespace, data: Path) -> Rates:
    flags = {"rows": args.rows, "queries": args.queries, "count": args.count, "data": data}
    command = [args.bin / "service_bench", *(f"--{name}={value}" for name, value in flags.items())]
    command.append("--only_new")
    result = json.loads(subprocess.check_output(command))
    return {
        "upsert": result["rows"] / result["load_seconds"],
        "search": result["batched_when_new_qps"],
    }


def python(args: argparse.Namespace, data: Path, awaited: bool = False) -> Rates:
    rows, queries = np.load(args.rows)[: args.count], np.load(args.queries)
    with isotrope.LocalServer(data, binary=args.bin / "isotrope-server", progress=False) as client:
        docs = client.collection("bench")
        timed = docs.aio if awaited else docs
        finish: Callable = asyncio.run if awaited else lambda result: result

        def load() -> None:
            finish(timed.create(rows.shape[1]))
            finish(timed.upsert(range(len(rows)), rows))
            finish(timed.search(queries[0]))

        def search() -> tuple[np.ndarray, ...]:
            results = finish(timed.search_batch(queries, with_text=False, with_payload=False))
            return results.ids, results.cosine, results.z

        load_seconds = timeit.timeit(load, gc.enable, number=1)
        # As in service_bench, so that nothing runs behind a timing.
        while len(rows) > 8192 and 2 * docs.version().plan.count < len(rows):
            time.sleep(0.01)
        docs.promote(docs.fit("zca"))
        docs.statistics()
        search_seconds = min(timeit.repeat(search, gc.enable, repeat=2, number=1))
    return {"upsert": len(rows) / load_seconds, "search": len(queries) / search_seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--count", type=int, default=10**9, help="use only this many rows")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--bin", type=Path, default=BIN)
    args = parser.parse_args()

    clients = {"c++": cpp, "python": python, "asyncio": lambda *given: python(*given, True)}
    runs: dict[str, list[Rates]] = {name: [] for name in clients}
    order = [*clients.items()] * args.repeats
    random.Random(0).shuffle(order)  # Whichever follows the C++ client is slower.
    for name, client in order:
        with tempfile.TemporaryDirectory() as scratch:
            runs[name].append(client(args, Path(scratch) / "data"))
    for job in ("upsert", "search"):
        rates = {name: median(run[job] for run in of) for name, of in runs.items()}
        for name, rate in rates.items():
            share = round(rate / rates["c++"], 2)
            print(
                json.dumps({"job": job, "client": name, "per_second": round(rate), "share": share})
            )


if __name__ == "__main__":
    main()
