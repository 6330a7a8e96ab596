"""Turns what callers pass into columns, and refuses what has the wrong shape."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar
from uuid import UUID

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isotrope import _wire, v1
from isotrope._json import Payload, to_json
from isotrope.errors import InvalidArgumentError

T = TypeVar("T")
Id = str | int | np.integer[Any] | UUID
Ids = Id | Iterable[Id]
Texts = str | Iterable[str | None]
Payloads = Payload | Iterable[Payload | None]
Rows = slice | NDArray[np.intp]

_ID_TYPES = (str, int, np.integer, UUID)
_FRAMING_BYTES = 30  # The headers of a record and its four fields.


def as_matrix(vectors: ArrayLike) -> NDArray[Any]:
    """One vector a row. An array is not copied, so a memory map stays on disk."""
    try:
        matrix = np.asarray(vectors)
        if matrix.dtype == object:  # Such as a DataFrame's column of lists.
            matrix = np.array(matrix.tolist())
    except ValueError:
        raise InvalidArgumentError("the vectors do not all have the same length") from None
    if matrix.shape[:1] == (0,):
        return np.empty((0, 1))
    if matrix.dtype.kind not in "fiu":
        raise InvalidArgumentError(f"vectors must hold real numbers, not {matrix.dtype.name}")
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise InvalidArgumentError(f"vectors must be rows of a matrix, not of shape {matrix.shape}")
    return np.atleast_2d(matrix)


def as_list(values: Any, single: type | tuple[type, ...] = str) -> list[Any]:
    """A lone value counts as one, not as a list of its letters."""
    if isinstance(values, single):
        return [values]
    return values.tolist() if hasattr(values, "tolist") else list(values)


def as_ids(ids: Ids) -> list[str]:
    values = as_list(ids, (*_ID_TYPES, bytes))
    for kind in set(map(type, values)):
        if not issubclass(kind, _ID_TYPES):
            raise InvalidArgumentError(f"ids must be strings or integers, not {kind.__name__}")
    return list(map(str, values))


def utf8(texts: Texts, what: str) -> list[bytes]:
    try:
        return [b"" if text is None else text.encode() for text in as_list(texts)]
    except (AttributeError, UnicodeEncodeError) as error:
        raise InvalidArgumentError(f"{what} must be strings of valid Unicode: {error}") from None


def _payloads(payloads: Any) -> list[bytes]:
    if hasattr(payloads, "columns"):  # A DataFrame, whose gaps become nulls.
        payloads = payloads.astype(object).where(payloads.notna(), None).to_dict("records")
    texts = [
        None if payload is None else to_json(payload, f"payload {row}")
        for row, payload in enumerate(as_list(payloads, Mapping))
    ]
    return utf8(texts, "payloads")


def take(values: list[T], rows: Rows) -> list[T]:
    return values[rows] if isinstance(rows, slice) else [values[row] for row in rows]


def vector_field(number: int, matrix: NDArray[Any]) -> _wire.Column:
    """A v1.Vector for each row."""
    return _wire.field(number, _wire.field(v1.Vector.VALUES_FIELD_NUMBER, _wire.floats(matrix)))


class RecordColumns:
    """Records to write. All but the vectors are encoded at once, so that errors come first."""

    def __init__(
        self,
        ids: Ids,
        vectors: ArrayLike,
        texts: Texts | None = None,
        payloads: Payloads | None = None,
    ) -> None:
        self.vectors = as_matrix(vectors)
        self._strings = {"id": utf8(as_ids(ids), "ids")}
        if texts is not None:
            self._strings["text"] = utf8(texts, "texts")
        if payloads is not None:
            self._strings["payload"] = _payloads(payloads)
        for name, values in self._strings.items():
            if len(values) != len(self):
                raise InvalidArgumentError(f"got {len(values)} {name}s for {len(self)} vectors")
        self._lengths = [_wire.strings(values).sizes for values in self._strings.values()]

    def __len__(self) -> int:
        return len(self.vectors)

    def batches(self, limit: int, rows: Rows = slice(None)) -> list[slice]:
        """Slices of `rows`."""
        sizes = np.add.reduce(self._lengths) + 4 * self.vectors.shape[1] + _FRAMING_BYTES
        return list(_wire.batches(sizes[rows], limit))

    def first_with_each(self, field: str) -> NDArray[np.intp]:
        """The first row with each value of a payload field, and the first without one."""
        firsts: dict[str, int] = {}
        for row, payload in enumerate(self._strings.get("payload", [b""])):
            fields = json.loads(payload or b"{}")
            firsts.setdefault(repr(fields[field]) if field in fields else "", row)
        return np.fromiter(firsts.values(), np.intp)

    def extremes(self) -> NDArray[np.intp]:
        """The rows with the shortest and longest of each field. If they pass a limit, all do."""
        with np.errstate(all="ignore"):
            squares = np.einsum(
                "ij,ij->i", self.vectors, self.vectors, dtype=np.float32, casting="unsafe"
            )
        columns = (squares, *self._lengths)
        return np.unique([pick(column) for column in columns for pick in (np.argmin, np.argmax)])

    def encode(self, number: int, rows: Rows = slice(None)) -> bytes:
        """`rows` as the repeated v1.Record field with this number."""
        fields = v1.Record.DESCRIPTOR.fields_by_name
        columns = {name: _wire.strings(take(of, rows)) for name, of in self._strings.items()}
        columns["vector"] = _wire.floats(self.vectors[rows])
        record = (_wire.field(fields[name].number, column) for name, column in columns.items())
        return _wire.join(_wire.field(number, *record))


class QueryColumns:
    """Queries by vector or by stored id, by text, or by text and one of those."""

    def __init__(
        self, vectors: ArrayLike | None = None, texts: Texts | None = None, ids: Ids | None = None
    ) -> None:
        if vectors is not None and ids is not None:
            raise InvalidArgumentError("a query takes a vector or an id, not both")
        if isinstance(vectors, str):
            raise InvalidArgumentError("got a string for a vector: embed it, or pass it as text=")
        self._vectors = None if vectors is None else as_matrix(vectors)
        self._strings: dict[int, list[bytes]] = {}
        if ids is not None:
            self._strings[v1.Query.ID_FIELD_NUMBER] = utf8(as_ids(ids), "ids")
        if texts is not None:
            self._strings[v1.Query.TEXT_FIELD_NUMBER] = utf8(texts, "texts")
        sizes = [_wire.strings(values).sizes for values in self._strings.values()]
        if self._vectors is not None:
            sizes.append(np.full(len(self._vectors), 4 * self._vectors.shape[1]))
        if not sizes:
            raise InvalidArgumentError("a query needs a vector, a text or an id")
        if len(sizes[0]) != len(sizes[-1]):
            counts = " and ".join(str(len(column)) for column in sizes)
            raise InvalidArgumentError(f"each query needs one text, but the counts are {counts}")
        self.sizes: NDArray[np.int64] = np.add.reduce(sizes) + _FRAMING_BYTES

    def encode(self, number: int, rows: slice = slice(None)) -> bytes:
        """`rows` as the v1.Query field with this number."""
        query = [_wire.field(at, _wire.strings(of[rows])) for at, of in self._strings.items()]
        if self._vectors is not None:
            query.append(vector_field(v1.Query.VECTOR_FIELD_NUMBER, self._vectors[rows]))
        return _wire.join(_wire.field(number, *query))

    def message(self) -> v1.Query:
        """The first query."""
        encoded = self.encode(v1.SearchRequest.QUERIES_FIELD_NUMBER)
        return v1.SearchRequest.FromString(encoded).queries[0]

    def single(self) -> "QueryColumns":
        if len(self.sizes) != 1:
            raise InvalidArgumentError(f"expected one query, got {len(self.sizes)}")
        return self
