"""Raw against tuned on labelled text sets, as the tables of docs/results.md.

Each third of a set's queries is scored under the version that `tune` made from the other two.
A set and encoder is measured once: its figures are kept beside its vectors.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from text_tables import FOLDS, print_out_of_scope, print_retrieval

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support.programs import Cli, Server

NO_ANSWER = "oos"


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


class Experiment:
    """One set under one encoder, loaded into a server."""

    def __init__(self, cli: Cli, source: Path, corpus: Path, scratch: Path) -> None:
        self.cli, self.source, self.scratch = cli, source, scratch
        self.rows = read_rows(source / "queries.jsonl")
        self.vectors = np.load(corpus.with_name(corpus.name.replace("corpus", "queries")))
        cli("load", "docs", corpus, "--records", source / "corpus.jsonl")

    def labels(self, places: np.ndarray) -> list[Any]:
        """Writes these queries, and returns the options that name them."""
        vectors, records, qrels = (self.scratch / name for name in ("q.npy", "q.jsonl", "q.tsv"))
        np.save(vectors, self.vectors[places])
        records.write_text("".join(json.dumps(self.rows[i]) + "\n" for i in places))
        options = ["--queries", vectors, "--query-records", records]
        if not (self.source / "qrels.tsv").exists():
            return [*options, "--label-field", "label", "--no-answer-label", NO_ANSWER]
        ids = {self.rows[i]["_id"] for i in places}
        judged = (self.source / "qrels.tsv").read_text().splitlines(keepends=True)
        qrels.write_text("".join(line for line in judged if line.split()[0] in ids))
        return [*options, "--qrels", qrels]

    def fold(self, seen: np.ndarray, unseen: np.ndarray) -> dict[str, Any]:
        (tuned,) = self.cli.json("tune", "docs", *self.labels(seen))
        versions = {"raw": 1, "tuned": tuned["version"]}
        variants = ["--version", 1, "--version", tuned["version"], "--all-queries", "--per-query"]
        scored = self.cli.json("eval", "docs", *self.labels(unseen), *variants)
        result = {"spec": tuned["spec"]}
        for name, variant in zip(versions, scored, strict=True):
            result[name] = {
                metric: [query["figures"][metric] for query in variant["per_query"]]
                for metric in ("top1", "ndcg")
            }
        result["in_scope"] = [self.rows[i].get("label") != NO_ANSWER for i in unseen]
        if not all(result["in_scope"]):
            for name, version in versions.items():
                result[name] |= self.best_scores(version)
        return result

    def best_scores(self, version: int) -> dict[str, list[float]]:
        """Of the queries last written."""
        search = ["search", "docs", "--queries", self.scratch / "q.npy", "-k", 1, "--scores-only"]
        scores = {}
        for baseline in ("corpus", "query"):
            found = self.cli.json(*search, "--version", version, "--baseline", baseline)
            scores[baseline] = [line["hits"][0]["z"] for line in found]
        return scores | {"cosine": [line["hits"][0]["cosine"] for line in found]}


def measure(source: Path, corpus: Path) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Path(scratch) / "data")
        try:
            experiment = Experiment(Cli(server), source, corpus, Path(scratch))
            fold_of = np.random.default_rng(0).permutation(len(experiment.rows)) % FOLDS
            return [
                experiment.fold(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
                for fold in range(FOLDS)
            ]
        finally:
            server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder of sets in BEIR's layout")
    parser.add_argument("vectors", type=Path, help="where data/make_text_sets.py wrote")
    args = parser.parse_args()
    results = {}
    for queries in sorted(args.vectors.glob("*/*.queries.npy")):
        name, encoder = queries.parent.name, queries.name.split(".")[0]
        kept = queries.with_name(f"{encoder}.results.json")
        if not kept.exists():
            print(f"Measuring {name} with {encoder}", file=sys.stderr)
            corpus = queries.with_name(f"{encoder}.corpus.npy")
            kept.write_text(json.dumps(measure(args.sets / name, corpus)))
        results[name, encoder] = json.loads(kept.read_text())
    print_retrieval(results)
    print_out_of_scope(
        {e: folds for (_, e), folds in results.items() if "cosine" in folds[0]["raw"]}
    )


if __name__ == "__main__":
    main()
