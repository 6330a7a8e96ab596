"""Builds the benchmark's vectors, once: NAME.npy and NAME.queries.npy in a cache folder."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from encoders import DISTILBERT, E5, MINILM, Encoder, Vectors
from wordnet import shuffled_texts

QUERIES = 2000


def _passages() -> tuple[Vectors, Vectors]:
    passages, examples = shuffled_texts()
    encoder = Encoder(E5)
    return (
        encoder.sentences([f"passage: {text}" for text in passages]),
        encoder.sentences([f"query: {text}" for text in examples[:QUERIES]]),
    )


def _tokens(model: str, rows: int) -> tuple[Vectors, Vectors]:
    passages, _ = shuffled_texts()
    encoder = Encoder(model)
    # Every tenth token of other sentences, so that few queries come from the same one.
    queries = encoder.tokens(passages[-5000:], 10 * QUERIES)[::10]
    return encoder.tokens(passages[:-5000], rows), queries


def _generated(rows: int, dimension: int) -> tuple[Vectors, Vectors]:
    """Topics of about 50 rows, under a large mean and a spectrum that falls as a power law."""
    rng = np.random.default_rng(3)
    topics = rng.standard_normal((rows // 50, dimension), np.float32)
    vectors = rng.standard_normal((rows + QUERIES, dimension), np.float32)
    for block in np.array_split(vectors, 100):
        block += topics[rng.integers(len(topics), size=len(block))]
    vectors *= np.arange(1, dimension + 1, dtype=np.float32) ** -0.35
    vectors += rng.standard_normal(dimension, np.float32) / 2
    return vectors[:rows], vectors[rows:]


SETS: dict[str, Callable[[], tuple[Vectors, Vectors]]] = {
    "wordnet-e5": _passages,
    "tokens-minilm": lambda: _tokens(MINILM, 1_000_000),
    "tokens-distilbert": lambda: _tokens(DISTILBERT, 200_000),
    "generated-1536": lambda: _generated(500_000, 1536),
    "generated-128": lambda: _generated(10_000_000, 128),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", choices=SETS)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        queries_path = args.folder / f"{name}.queries.npy"  # Written last: it marks a whole set.
        if not queries_path.exists():
            rows, queries = SETS[name]()
            np.save(args.folder / f"{name}.npy", rows)
            np.save(queries_path, queries)


if __name__ == "__main__":
    main()
