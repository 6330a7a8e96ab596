"""Times drift between two collections against the exact permutation test in NumPy.

The server's time is that of the whole call, with its shifts and examples.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from text_sets import serving

PERMUTATIONS = 999


def exact_p_value(rows: np.ndarray, width: float) -> float:
    """Of the first half against the second, with one float32 kernel matrix and two products."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    kernel = rows @ rows.T
    kernel -= 1
    kernel /= width**2
    np.exp(kernel, out=kernel)
    kernel -= kernel[0].mean()  # Changes no contrast, and keeps float32 sums accurate.
    np.fill_diagonal(kernel, 0)
    signs = np.tile(np.repeat(np.float32([1, -1]), len(rows) // 2), (PERMUTATIONS + 1, 1))
    signs[1:] = np.random.default_rng(0).permuted(signs[1:], axis=1)
    contrasts = np.einsum("ij,ij->i", signs @ kernel, signs)
    return float(np.mean(contrasts >= contrasts[0]))


def fastest(run: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="such as data/make_benchmark_sets.py writes")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 20_000, 50_000, 100_000])
    parser.add_argument("--exact-rows", type=int, default=20_000)
    args = parser.parse_args()
    vectors = np.random.default_rng(0).permutation(np.load(args.vectors)).astype(np.float32)
    with serving() as api:
        for count in args.rows:
            first, second = map(api.load, np.split(vectors[:count], 2))
            time.sleep(3)  # For their indexes to be built.
            measure = partial(first.MeasureDrift, other_collection=second.name)
            line = {"rows": count, "seconds": fastest(measure, 5)}
            if count == args.exact_rows:
                exact = partial(exact_p_value, vectors[:count], measure().drift.test.width)
                line["numpy_seconds"] = fastest(exact, 2)
            print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
