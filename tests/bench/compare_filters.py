"""Filtered search at five selectivities, beside FAISS with a selector, pgvector and Milvus Lite.

Isotrope runs its default plan. Each peer is given its speed at the recall that Isotrope reached, or
at 0.99 if that is lower.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import isotrope
import numpy as np
from compare_libraries import PROGRAM, Judge, python_overhead, sweep, transformed
from filter_peers import PEERS, SLOTS, slots_of
from libraries import Built
from report import MODES, speed_at, table
from safetensors.numpy import load_file

KEPT = [1, 10, 100, 500, 1000]
QUERIES = 100  # The servers take minutes even over these.
K = 10


def in_process(rows, queries, spec, transform):
    flags = {"rows": rows, "queries": queries, "spec": spec, "export_to": transform, "runs": 3}
    flags |= {"ks": K, "targets": "", "graph": "false", "kept": ",".join(map(str, KEPT))}
    command = [PROGRAM, *(f"--{name}={value}" for name, value in flags.items())]
    return map(json.loads, subprocess.check_output(command, text=True).splitlines())


def through_grpc(rows, queries, spec, judges, overhead):
    """From Python, with the vectors as the encoder gave them."""
    with isotrope.LocalServer() as client:
        items = client.collection("items")
        slots = [{"slot": slot} for slot in slots_of(rows).tolist()]
        items.upsert(range(len(rows)), rows, payloads=slots)
        items.promote(items.fit(spec, index="scan").number)  # No graph is built behind the timings.
        items.unload_version(1)  # Or planning it again would run behind the timings.
        for kept, judge in judges.items():
            options = {"filter": {"slot": {"$lt": kept}}, "with_text": False, "with_payload": False}

            def search(some, k, _setting, _threads, options=options):
                return items.search_batch(queries[: len(some)], k=k, **options).ids

            for point in sweep(Built(search, [[""]], True), judge, K, overhead):
                yield kept, point


def measure(args, scratch):
    """The points of each contender, for each filter."""
    points = {kept: defaultdict(list) for kept in KEPT}
    np.save(queries := scratch / "queries.npy", np.load(args.queries)[:QUERIES])
    for line in in_process(args.rows, queries, args.spec, scratch / "transform"):
        if "kept" in line:
            points[line["kept"]]["isotrope"].append(line)
    tensors = load_file(scratch / "transform")
    rows, asked = transformed(args.rows, tensors), transformed(queries, tensors)
    judges = {kept: Judge(rows, asked, K, slots_of(rows) < kept) for kept in KEPT}
    overhead = python_overhead()
    for kept, point in through_grpc(
        np.load(args.rows), np.load(queries), args.spec, judges, overhead
    ):
        points[kept]["isotrope-grpc"].append(point)
    for name in args.peers:
        start = time.perf_counter()
        with PEERS[name](rows) as narrowed:
            print(f"{name}: searchable after {time.perf_counter() - start:.1f} s", file=sys.stderr)
            for kept, judge in judges.items():
                points[kept][name] += sweep(narrowed(kept), judge, K, overhead)
    return points


def row_of(kept, run, peers, mode):
    (ours,), (served,) = run["isotrope"], run["isotrope-grpc"]
    speeds = [speed_at(run[name], K, min(ours["recall"], 0.99), mode) for name in peers]
    cells = [f"{speed:,.0f}" if speed else "-" for speed in [ours[mode], served[mode], *speeds]]
    lead = f"{ours[mode] / max(speeds):.1f}x" if any(speeds) else "-"
    return [f"{kept / SLOTS:.1%}", f"{ours['recall']:.3f}", *cells, lead]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the records, as .npy")
    parser.add_argument("queries", type=Path, help="unseen queries, as .npy")
    parser.add_argument("spec")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        points = measure(args, Path(scratch))
    for mode, title in MODES.items():
        print(f"\n{title}, queries/s:")
        header = ["Matching", "Recall", "Isotrope", "Through gRPC", *args.peers, "Lead"]
        table(header, [row_of(kept, run, args.peers, mode) for kept, run in points.items()])


if __name__ == "__main__":
    main()
