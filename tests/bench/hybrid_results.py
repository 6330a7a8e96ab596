"""nDCG@10 by vector, by BM25 and by both, with default settings: the table of docs/results.md."""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytrec_eval

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from text_results import read_rows

from support.programs import Cli, Server


def ndcg_by_query(cli, queries, judged, by):
    lines = cli.json("search", "docs", "--queries", queries, "--by", by, "--exact", "--scores-only")
    run = {
        line["query"]: {hit["id"]: -rank for rank, hit in enumerate(line["hits"])} for line in lines
    }
    scores = pytrec_eval.RelevanceEvaluator(judged, {"ndcg_cut_10"}).evaluate(run)
    return np.array([scores.get(query, {}).get("ndcg_cut_10", 0) for query in judged])


def write_rows(source, vectors, path):
    with path.open("w") as out:
        for row, vector in zip(read_rows(source), np.load(vectors).tolist(), strict=True):
            text = f"{row.get('title', '')} {row['text']}"
            print(json.dumps({"id": row["_id"], "text": text, "vector": vector}), file=out)
    return path


def measure(source, corpus):
    judged = defaultdict(dict)
    for line in (source / "qrels.tsv").read_text().splitlines()[1:]:
        query, document, grade = line.split("\t")
        judged[query][document] = int(grade)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        asked = corpus.with_name(corpus.name.replace("corpus", "queries"))
        queries = write_rows(source / "queries.jsonl", asked, scratch / "queries.jsonl")
        server = Server(scratch / "data")
        try:
            cli = Cli(server)
            cli("load", "docs", write_rows(source / "corpus.jsonl", corpus, scratch / "docs.jsonl"))
            return [ndcg_by_query(cli, queries, judged, by) for by in ("vector", "text", "both")]
        finally:
            server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder of sets in BEIR's layout")
    parser.add_argument("vectors", type=Path, help="where data/make_text_sets.py wrote")
    args = parser.parse_args()
    print(
        "| Set | Encoder | Vector | BM25 | Hybrid | Hybrid less the better one |\n"
        + "|---" * 6
        + "|"
    )
    for corpus in sorted(args.vectors.glob("*/*.corpus.npy")):
        source = args.sets / corpus.parent.name
        if (source / "qrels.tsv").exists():
            vector, text, both = measure(source, corpus)
            gain = both - max(vector, text, key=np.mean)
            cells = [
                source.name,
                corpus.name.split(".")[0],
                *(f"{x.mean():.3f}" for x in (vector, text, both)),
            ]
            print(
                "|",
                " | ".join(cells),
                f"| {gain.mean():+.3f} ± {1.96 * gain.std(ddof=1) / len(gain) ** 0.5:.3f} |",
            )


if __name__ == "__main__":
    main()
