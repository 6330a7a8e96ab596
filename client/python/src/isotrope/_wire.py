"""Writes repeated messages in Protobuf's wire format, a column at a time.

Protobuf's own classes would make a Python object of every coordinate. Here NumPy lays out each
field for all rows at once, and one join interleaves them.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_LENGTH_DELIMITED = 2
# A varint may be padded, so every length takes five bytes and every header is the same size.
_SHIFTS = np.array([0, 7, 14, 21, 28])
_CONTINUES = np.array([0x80, 0x80, 0x80, 0x80, 0])


class Column(NamedTuple):
    """Row i is pieces[0][i] + pieces[1][i] + ..., and has sizes[i] bytes."""

    pieces: list[Sequence[bytes]]
    sizes: NDArray[np.int64]


def _rows(matrix: NDArray[Any]) -> list[bytes]:
    rows: list[bytes] = matrix.view(f"V{matrix.shape[1] * matrix.itemsize}").ravel().tolist()
    return rows


def strings(values: Sequence[bytes]) -> Column:
    return Column([values], np.fromiter(map(len, values), np.int64, len(values)))


def floats(matrix: NDArray[Any]) -> Column:
    with np.errstate(over="ignore"):  # The server names the vector that overflowed.
        packed = np.ascontiguousarray(matrix, "<f4")
    return Column([_rows(packed)], np.full(len(packed), 4 * packed.shape[1]))


def field(number: int, *contents: Column) -> Column:
    """A string, packed or message field, numbered under 16, that holds `contents` in each row."""
    sizes = np.add.reduce([column.sizes for column in contents])
    headers = np.empty((len(sizes), 1 + len(_SHIFTS)), np.uint8)
    headers[:, 0] = number << 3 | _LENGTH_DELIMITED
    headers[:, 1:] = sizes[:, None] >> _SHIFTS & 0x7F | _CONTINUES
    pieces = [piece for column in contents for piece in column.pieces]
    return Column([_rows(headers), *pieces], sizes + headers.shape[1])


def join(column: Column) -> bytes:
    return b"".join(chain.from_iterable(zip(*column.pieces, strict=True)))


def batches(sizes: NDArray[np.int64], limit: int) -> Iterator[slice]:
    """Runs of rows whose sizes add up to at most `limit`. A larger row goes alone."""
    ends = np.cumsum(sizes)
    start = 0
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + limit, side="right"))
        yield slice(start, start := max(stop, start + 1))
