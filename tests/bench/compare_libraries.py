"""Sweeps Isotrope and its peers over one set and one transform, writing a line for each point."""

import argparse
import ctypes
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from libraries import CORES, LIBRARIES
from safetensors.numpy import load_file

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/library_bench"
TIE = 1e-5  # A hit as good as the k-th best, to within this, counts.
SINGLE_SECONDS = 0.25


def unit(rows):
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def transformed(path, tensors):
    rows = unit(np.load(path).astype(np.float32, copy=False))
    rows -= tensors["mean"]
    return unit(rows @ tensors["matrix"].T)


def whiten(rows):
    """What a refit takes in NumPy, before any index is built."""
    centred = rows - rows.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return unit(centred @ (axes / np.sqrt(variances + 1e-3 * variances.mean()) @ axes.T))


def anonymous_bytes():
    ctypes.CDLL(None).malloc_trim(0)
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


class Judge:
    """Recall against NumPy's brute force."""

    def __init__(self, rows, queries, deepest, allowed=None):
        self.rows, self.queries = rows, queries
        self.allowed = np.ones(len(rows), bool) if allowed is None else allowed
        rows = rows if allowed is None else rows[allowed]
        blocks = np.array_split(queries, max(1, len(queries) * len(rows) // 2**27))
        best = [np.partition(block @ rows.T, -deepest)[:, -deepest:].copy() for block in blocks]
        self.best = np.sort(np.concatenate(best))

    def recall(self, ids):
        ids = np.asarray(ids).astype(np.int64)
        found = (ids >= 0) & (ids < len(self.rows))
        found &= self.allowed[ids * found]
        scores = np.einsum("qd,qkd->qk", self.queries, self.rows[ids * found])
        return float((found & (scores >= self.best[:, [-ids.shape[1]]] - TIE)).mean())


def python_overhead():
    """What a call costs before any searching: the time of one on an index of one short row."""
    row = np.ones((1, 1), np.float32)
    search = LIBRARIES["faiss-flat"](row).search
    return timed(lambda: [search(row, 1, "", 1) for _ in range(2000)])[0] / 2000


def single_seconds(built, queries, k, setting, overhead):
    if built.shares_work_in_a_batch:
        seconds, _ = timed(lambda: [built.search(query[None], k, setting, 1) for query in queries])
        return seconds / len(queries) - overhead
    return timed(lambda: built.search(queries, k, setting, 1))[0] / len(queries)


def sweep(built, judge, k, overhead):
    """Climbs each ladder until recall passes the highest level compared, or stops rising."""
    queries = judge.queries
    enough = 0.99 if k == 10 else 0.95
    for ladder in built.ladders:
        previous = 0
        for setting in ladder:

            def batch(setting=setting):
                return built.search(queries, k, setting, CORES)

            seconds, ids = timed(batch)
            recall = judge.recall(ids)
            if recall < 0.85:
                continue
            seconds = min(seconds, timed(batch)[0])
            some = queries[: int(np.clip(SINGLE_SECONDS / seconds * len(queries) / CORES, 50, 500))]
            single = min(single_seconds(built, some, k, setting, overhead) for _ in range(2))
            speeds = {"batched_qps": len(queries) / seconds, "single_qps": 1 / single}
            yield {"k": k, "setting": str(setting), "recall": recall, **speeds}
            if recall >= enough or 0 < recall - previous < 0.001:
                break
            previous = recall


def measurements(args):
    with tempfile.NamedTemporaryFile() as transform:
        flags = {"rows": args.rows, "queries": args.queries, "spec": args.spec}
        flags |= {"export_to": transform.name, "ks": ",".join(map(str, args.ks))}
        command = [PROGRAM, *(f"--{name}={value}" for name, value in flags.items())]
        for line in subprocess.check_output(command, text=True).splitlines():
            yield {"name": "isotrope", **json.loads(line)}
        tensors = load_file(transform.name)

    rows = transformed(args.rows, tensors)
    judge = Judge(rows, transformed(args.queries, tensors), max(args.ks))
    overhead = python_overhead()
    numpy_seconds = timed(lambda: whiten(rows))[0] if args.spec == "zca" else None
    for name in args.peers:
        before = anonymous_bytes()
        seconds, built = timed(lambda name=name: LIBRARIES[name](rows))
        costs = {"build_seconds": seconds, "numpy_seconds": numpy_seconds}
        yield {"name": name, **costs, "bytes_per_row": (anonymous_bytes() - before) / len(rows)}
        for k in args.ks:
            yield from ({"name": name, **point} for point in sweep(built, judge, k, overhead))
        del built


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the records, as .npy")
    parser.add_argument("queries", type=Path, help="unseen queries, as .npy")
    parser.add_argument("spec")
    parser.add_argument("output", type=Path)
    parser.add_argument("--peers", nargs="*", choices=LIBRARIES, default=list(LIBRARIES))
    parser.add_argument("--ks", nargs="+", type=int, default=[10, 100])
    args = parser.parse_args()
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with args.output.open("w") as output:
        for measurement in measurements(args):
            print(json.dumps(measurement), file=output, flush=True)
            if "build_seconds" in measurement:
                print(f"{args.rows.stem} {args.spec}: {measurement['name']}", file=sys.stderr)


if __name__ == "__main__":
    main()
