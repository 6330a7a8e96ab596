"""The labelled text sets as API messages, and a server to send them to."""

import argparse
import contextlib
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from support.client import Api, as_records
from support.programs import Server

NO_ANSWER = "oos"
FLOATS_PER_REQUEST = 2_000_000


@dataclass
class TextSets:
    texts: Path
    vectors: Path

    def records(self, name: str, encoder: str, part: str = "corpus") -> list[Any]:
        """Each has its `label`, if the set has labels, in its payload."""
        with (self.texts / name / f"{part}.jsonl").open(encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        vectors = np.load(self.vectors / name / f"{encoder}.{part}.npy")
        records: list[Any] = as_records(vectors, [row["_id"] for row in rows])
        for record, row in zip(records, rows, strict=True):
            record.payload = json.dumps({"label": row.get("label")})
        return records

    def judgements(self, name: str) -> list[dict[str, Any]]:
        lines = (self.texts / name / "qrels.tsv").read_text().splitlines()[1:]
        return [{"query": q, "document": d, "grade": int(g)} for q, d, g in map(str.split, lines)]

    def labels(self, name: str, queries: list[Any]) -> dict[str, Any]:
        """The evaluation set of some of a set's queries."""
        if not (self.texts / name / "qrels.tsv").exists():
            return {"queries": queries, "label_field": "label", "no_answer_label": NO_ANSWER}
        ids = {query.id for query in queries}
        judged = [one for one in self.judgements(name) if one["query"] in ids]
        return {"queries": queries, "judgements": judged}


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sets", type=Path, help="a folder of sets in BEIR's layout")
    parser.add_argument("vectors", type=Path, help="where data/make_text_sets.py wrote")
    return parser


@contextlib.contextmanager
def serving(*flags: object) -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Path(scratch) / "data", *flags)
        try:
            yield Api(server)
        finally:
            server.stop()


def write(collection: Any, records: list[Any]) -> None:
    step = FLOATS_PER_REQUEST // len(records[0].vector)
    for start in range(0, len(records), step):
        collection.Upsert(records=records[start : start + step])


@contextlib.contextmanager
def loaded(api: Any, records: list[Any]) -> Iterator[Any]:
    collection = api.create(len(records[0].vector))
    write(collection, records)
    yield collection
    collection.DropCollection()


def shuffled(rng: np.random.Generator, items: list[Any]) -> list[Any]:
    return [items[i] for i in rng.permutation(len(items))]
