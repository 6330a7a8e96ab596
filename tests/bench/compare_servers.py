"""isotrope-server beside pgvector, Milvus Lite and Chroma: loading, and one query to a request.

Every search is sent by replay.cc, so that no Python of ours is in its time. Isotrope runs its
default plan once it is busy, and each peer is given its speed at each level of recall.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors.numpy
from compare_libraries import PROGRAM, Judge, transformed
from filter_peers import padded
from report import speed_at, table
from servers import PEERS, K, isotrope_server

LEVELS = [0.95, 0.99]
CLIENTS = 16
JUDGED_QUERIES = 500


def unframed(data):
    while data:
        end = 4 + int.from_bytes(data[:4], "little")
        yield data[4:end]
        data = data[end:]


def replay(search, requests, **flags):
    flags |= {"protocol": search.protocol, "address": search.address, "call": search.call}
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(len(request).to_bytes(4, "little") + request for request in requests)
        file.flush()
        command = [PROGRAM.with_name("replay"), f"--requests={file.name}"]
        return subprocess.check_output([*command, *(f"--{n}={v}" for n, v in flags.items())])


def recall_of(search, queries, judge):
    groups = queries[None] if search.judged_at_once else queries[:, None]
    with tempfile.NamedTemporaryFile() as replies:
        replay(search, map(search.request_for, groups), clients=CLIENTS, replies=replies.name)
        rankings = padded(map(search.ids_in, unframed(replies.read())), K)
    return judge.recall(np.reshape(rankings, (len(queries), K)))


def speeds_of(search, queries):
    """Latencies are inverted, so that more is better, as `speed_at` takes it."""
    requests = list(map(search.request_for, queries[:, None]))
    many, one = (json.loads(replay(search, requests, clients=n)) for n in (CLIENTS, 1))
    inverted = {"1/p50": 1 / one["p50_ms"], "1/p99": 1 / one["p99_ms"]}
    return {"qps": many["qps"], **inverted, "calls_timed": one["calls"]}


def sweep(name, server, queries, judge):
    """Climbs until recall reaches the highest level, then times the settings around each level."""
    points = []
    for setting in server.settings:
        recall = recall_of(server.search_at(setting), queries[:JUDGED_QUERIES], judge)
        points.append({"k": K, "setting": setting, "recall": recall})
        if recall >= max(LEVELS):
            break
    around = set()
    for level in LEVELS:
        above = next((i for i, point in enumerate(points) if point["recall"] >= level), len(points))
        around |= {above - 1, above}
    for i, point in enumerate(points):
        if i in around:
            point |= speeds_of(server.search_at(point["setting"]), queries)
        print(name, json.dumps(point), file=sys.stderr)
    return [point for point in points if "qps" in point]


def speed_cells(qps, per_p50, per_p99):
    return [f"{qps:,.0f}", f"{1 / per_p50:.2f}", f"{1 / per_p99:.2f}"] if qps else ["-"] * 3


def memory_cells(server):
    return [f"{mib:,.0f}" if mib else "-" for mib in server.memory()]


def measure(args):
    """The rows of the table."""
    modes = ["qps", "1/p50", "1/p99"]
    originals, asked = np.load(args.rows)[: args.count], np.load(args.queries)
    with isotrope_server(originals, asked, args.spec) as server:
        tensors = safetensors.numpy.load(server.details["transform"])
        rows = transformed(args.rows, tensors)[: args.count]
        queries = transformed(args.queries, tensors)
        judge = Judge(rows, queries[:JUDGED_QUERIES], K)
        load, busy = (server.details[f"{step}_seconds"] for step in ("load", "busy"))
        (point,) = sweep("isotrope", server, asked, judge)
        yield [
            f"Isotrope, {point['setting']}",
            f"{load:.1f}; fitted {server.seconds:.1f}; busy {server.seconds + busy:.1f}",
            *memory_cells(server),
            f"{point['recall']:.3f}",
            *speed_cells(*(point[mode] for mode in modes)),
        ]
    for name in args.peers:
        with PEERS[name](rows) as server:
            print(f"{name}: searchable after {server.seconds:.1f} s", file=sys.stderr)
            points = sweep(name, server, queries, judge)
            first = [name, f"{server.seconds:.1f}", *memory_cells(server)]
        for level in LEVELS:
            speeds = (speed_at(points, K, level, mode) for mode in modes)
            yield [*first, f"{level}", *speed_cells(*speeds)]
            first = [""] * len(first)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the records, as .npy")
    parser.add_argument("queries", type=Path, help="unseen queries, as .npy")
    parser.add_argument("spec")
    parser.add_argument("--count", type=int, help="use only this many of the records")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    header = ["Server", "Until searchable, s", "Memory, MiB", "Mapped files, MiB", f"Recall@{K}"]
    header += [f"{CLIENTS} clients, queries/s", "One client: p50, ms", "p99, ms"]
    table(header, list(measure(parser.parse_args())))


if __name__ == "__main__":
    main()
