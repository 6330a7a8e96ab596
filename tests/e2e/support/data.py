"""Vectors to test with."""

import numpy as np

from support.paths import SAMPLE, SYNTHETIC

ROWS_PER_TOPIC = 20


def cone(rng, rows, dimension):
    """Crowded as embeddings are: a common mean, and axes of well separated widths."""
    widths = np.arange(1, dimension + 1) ** -0.5
    return (rng.standard_normal((rows, dimension)) * widths + 0.5).astype(np.float32)


def synthetic(name):
    """Row i has the topic `i // ROWS_PER_TOPIC`."""
    return np.load(SYNTHETIC / f"{name}.npy")


def wordnet(rng, unseen):
    """The demo's real embeddings in random order, as records and `unseen` queries."""
    vectors = rng.permutation(np.load(SAMPLE / "vectors.npy")).astype(np.float32)
    return vectors[unseen:], vectors[:unseen]
