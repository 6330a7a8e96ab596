"""Embeds labelled text sets in BEIR's layout, once: SET/ENCODER.{corpus,queries}.npy."""

import argparse
import json
from pathlib import Path

import numpy as np
from encoders import E5, MINILM, Encoder

ENCODERS = {
    "e5": E5,
    "minilm": MINILM,
    "bert": "google-bert/bert-base-uncased",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
E5_PREFIXES = {"corpus": "passage: ", "queries": "query: "}
MAX_TOKENS = 128


def read_texts(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [f"{row.get('title', '')} {row['text']}".strip() for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the vectors go")
    parser.add_argument("encoder", choices=ENCODERS)
    parser.add_argument("sets", nargs="+", type=Path, help="with corpus.jsonl and queries.jsonl")
    args = parser.parse_args()
    encoder = Encoder(ENCODERS[args.encoder], MAX_TOKENS)
    for source in args.sets:
        for part, prefix in E5_PREFIXES.items():
            target = args.folder / source.name / f"{args.encoder}.{part}.npy"
            if target.exists():
                continue
            texts = read_texts(source / f"{part}.jsonl")
            if args.encoder == "e5":
                texts = [prefix + text for text in texts]
            vectors = encoder.sentences(texts)
            target.parent.mkdir(parents=True, exist_ok=True)
            np.save(target, vectors)


if __name__ == "__main__":
    main()
