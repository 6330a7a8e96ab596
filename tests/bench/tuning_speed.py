"""Times `tune` against the same sweep in NumPy and FAISS, on 100,000 WordNet entries.

The 1,000 queries are example sentences, each answered by the entry that it illustrates.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import faiss
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests" / "e2e"), str(ROOT / "data")]
from wordnet import read_entries, shuffled_texts  # noqa: E402

from support.programs import Cli, Server  # noqa: E402

RECORDS, QUERIES, K = 100_000, 1000, 10
# Raw, and 29 that NumPy can fit from one eigendecomposition.
CANDIDATES: list[tuple[str, Mapping[str, float]]] = [
    ("center", {}),
    *(("abtt", {"k": k}) for k in (1, 2, 3, 5, 8, 16)),
    *(("zca", {"power": p, "shrinkage": s}) for p in (0.25, 0.5, 0.75, 1) for s in (0, 0.5)),
    *(("zca", {"power": 1, "shrinkage": s}) for s in (0.2, 0.9)),
    *(
        ("pca", {"dims": dims, "power": power, "shrinkage": 0})
        for dims in (96, 192, 256, 320)
        for power in (0, 0.5, 1)
    ),
]
SPECS = [f"{kind}:" + ",".join(f"{k}={v}" for k, v in of.items()) for kind, of in CANDIDATES]


def load(folder: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The records, the queries, and the row that answers each."""
    passages, examples = shuffled_texts()
    row_of = {passage: row for row, passage in enumerate(passages[:RECORDS])}
    answer_of = {text: row_of.get(e.passage) for e in read_entries() for text in e.examples}
    queries = np.load(folder / "wordnet-e5.queries.npy")
    usable = [i for i in range(len(queries)) if answer_of[examples[i]] is not None][:QUERIES]
    answers = np.array([answer_of[examples[i]] for i in usable])
    return np.load(folder / "wordnet-e5.npy")[:RECORDS], queries[usable], answers


def ndcg(rows: np.ndarray, queries: np.ndarray, answers: np.ndarray) -> float:
    faiss.normalize_L2(rows)
    _, found = faiss.knn(queries, rows, K, faiss.METRIC_INNER_PRODUCT)
    return float(((found == answers[:, None]) / np.log2(np.arange(K) + 2)).sum(axis=1).mean())


def sweep(
    rows: np.ndarray, queries: np.ndarray, answers: np.ndarray, held_out: np.ndarray
) -> tuple[str, float]:
    """The best spec on the choosing half, and its gain over raw on the other."""
    mean = rows.mean(axis=0)
    centred = rows - mean
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / (len(rows) - 1))
    variances, axes = variances[::-1], axes[:, ::-1].astype(np.float32)
    rotated, rotated_queries = centred @ axes, (queries - mean) @ axes  # Once, for all of them.
    target = np.minimum(variances, 30 * np.median(variances)).mean()

    def score(options: Mapping[str, float], part: np.ndarray) -> float:
        shrinkage = options.get("shrinkage", 0)
        shrunk = np.maximum((1 - shrinkage) * variances + shrinkage * target, 1e-3 * target)
        kept = slice(int(options.get("k", 0)), int(options.get("dims", len(mean))))
        gains = (shrunk[kept] ** (-options.get("power", 0) / 2)).astype(np.float32)
        return ndcg(rotated[:, kept] * gains, rotated_queries[part, kept] * gains, answers[part])

    _, raw = (ndcg(rows, queries[part], answers[part]) for part in (~held_out, held_out))
    best = int(np.argmax([score(options, ~held_out) for _, options in CANDIDATES]))
    return SPECS[best], score(CANDIDATES[best][1], held_out) - raw


def store(
    cli: Cli, scratch: Path, rows: np.ndarray, queries: np.ndarray, answers: np.ndarray
) -> None:
    np.save(scratch / "rows.npy", rows)
    np.save(scratch / "queries.npy", queries)
    (scratch / "ids").write_text("".join(f"{i}\n" for i in range(len(queries))))
    (scratch / "qrels").write_text("".join(f"{i} 0 {row} 1\n" for i, row in enumerate(answers)))
    cli("load", "docs", scratch / "rows.npy")
    labels = ["--queries", "queries.npy", "--query-ids", "ids", "--qrels", "qrels"]
    cli("put-set", "docs", "dev", *labels, cwd=scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where data/make_benchmark_sets.py wrote")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    rows, queries, answers = load(args.folder)
    listed = [word for spec in SPECS for word in ("--spec", spec)]
    runs = {"same 30": [*listed, "--dry-run"], "built-in": []}

    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Path(scratch) / "data")
        try:
            cli = Cli(server)
            store(cli, Path(scratch), rows, queries, answers)
            _, split = cli.json("eval", "docs", "--spec", "center:query_mean=true", "--per-query")
            for name, options in [*runs.items()] * args.repeats:
                start = time.perf_counter()
                (tuned,) = cli.json("tune", "docs", *options)
                line = {"run": name, "seconds": time.perf_counter() - start}
                line["candidates"] = len(tuned["candidates"])
                line["scanned"] = sum(candidate["exact"] for candidate in tuned["candidates"])
                best = tuned["variants"][1]
                print(
                    json.dumps(
                        line | {"best": best["spec"], "gain": best["differences"][0]["mean"]}
                    )
                )
        finally:
            server.stop()

    held_out = np.isin(np.arange(QUERIES), [int(query["query"]) for query in split["per_query"]])
    for _ in range(args.repeats):
        start = time.perf_counter()
        spec, gain = sweep(rows, queries, answers, held_out)
        seconds = time.perf_counter() - start
        print(json.dumps({"run": "numpy+faiss", "seconds": seconds, "best": spec, "gain": gain}))


if __name__ == "__main__":
    main()
