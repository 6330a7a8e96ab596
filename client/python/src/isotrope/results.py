"""What searches and reads return: sequences of rows that are also columns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from isotrope import v1
from isotrope._columns import Columns
from isotrope.frames import to_frame

if TYPE_CHECKING:
    import pandas as pd

Row = TypeVar("Row")


@dataclass(frozen=True, slots=True)
class Record:
    """A stored record. `vector` is None unless it was asked for."""

    id: str
    text: str
    payload: dict[str, Any]
    vector: NDArray[np.float32] | None = field(repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Hit(Record):
    """A record near a query. See v1.Hit; a score that does not apply is None."""

    cosine: float
    raw_cosine: float
    z: float | None
    probability: float | None
    bm25: float | None
    fused: float | None
    group: str


class _Rows(Sequence[Row]):
    def _row(self, index: int) -> Row:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        chosen = range(len(self))[index]
        return list(map(self._row, chosen)) if isinstance(chosen, range) else self._row(chosen)

    def __repr__(self) -> str:
        shown = [*map(repr, self[:10]), *([f"... {len(self)} in all"] if len(self) > 10 else [])]
        return f"{type(self).__name__}([{', '.join(shown)}])"


class _RecordRows(_Rows[Row]):
    def __init__(self, reply: Any, name: str) -> None:
        self._messages = getattr(reply, name)
        self._columns = Columns(reply, (name,), len(self._messages))

    def __len__(self) -> int:
        return len(self._messages)

    @cached_property
    def ids(self) -> list[str]:
        return self._columns.strings("id")

    @cached_property
    def texts(self) -> list[str]:
        return self._columns.strings("text")

    @cached_property
    def payloads(self) -> list[dict[str, Any]]:
        return self._columns.payloads()

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        """One a row. Without `with_vector`, it has no columns."""
        return self._columns.matrix("vector")

    def to_frame(self) -> "pd.DataFrame":
        """A row each, with a column such as "payload.year" for each field of the payloads."""
        return to_frame(self._messages)

    def _record(self, index: int) -> tuple[str, str, dict[str, Any], NDArray[np.float32] | None]:
        row = self._messages[index]
        vector = self.vectors[index] if row.vector else None
        return row.id, row.text, json.loads(row.payload or "{}"), vector


class Records(_RecordRows[Record]):
    """Records that were read. `missing_ids` are those that `get` did not find."""

    def __init__(self, reply: v1.GetResponse | v1.ScrollResponse) -> None:
        super().__init__(reply, "records")
        self.missing_ids: list[str] = list(getattr(reply, "missing_ids", ()))

    def _row(self, index: int) -> Record:
        return Record(*self._record(index))


class Hits(_RecordRows[Hit]):
    """The answer to one query, best first. See v1.SearchResult for the attributes."""

    def __init__(
        self,
        result: v1.SearchResult,
        version: int,
        experiment: str = "",
        missing_shards: Sequence[int] = (),
    ) -> None:
        super().__init__(result, "hits")
        self.version = version
        self.experiment = experiment
        self.missing_shards = list(missing_shards)
        self.baseline = result.baseline
        self.out_of_reach = result.out_of_reach
        self.min_z = result.min_z if result.HasField("min_z") else None
        self.reply_id = result.reply_id

    @cached_property
    def cosine(self) -> NDArray[np.float32]:
        return self._columns.numbers("cosine", np.float32, 0)

    @cached_property
    def z(self) -> NDArray[np.float64]:
        """NaN where the baseline has no z."""
        return self._columns.numbers("z", np.float64, np.nan)

    def _row(self, index: int) -> Hit:
        hit = self._messages[index]
        z, probability, bm25, fused = (
            getattr(hit, name) if hit.HasField(name) else None
            for name in ("z", "probability", "bm25", "fused")
        )
        record = self._record(index)
        return Hit(*record, hit.cosine, hit.raw_cosine, z, probability, bm25, fused, hit.group)


class Results(_Rows[Hits]):
    """The answers to a batch: the Hits of each query, or matrices with a row for each.

    A matrix has at least k columns. Past a query's `counts`, ids are "" and scores are NaN.
    """

    def __init__(self, reply: v1.SearchResponse, k: int) -> None:
        self._reply = reply
        self.version = reply.version
        self.revision = reply.revision
        # Each call of a batch adds its own.
        self.missing_shards = sorted(set(reply.missing_shards))
        self.counts = np.array([len(result.hits) for result in reply.results], np.int64)
        self._width = int(self.counts.max(initial=k))
        self._columns = Columns(reply, ("results", "hits"), int(self.counts.sum()))

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def ids(self) -> NDArray[np.object_]:
        return self._padded(np.array(self._columns.strings("id"), object), "")

    @cached_property
    def cosine(self) -> NDArray[np.float32]:
        return self._padded(self._columns.numbers("cosine", np.float32, 0), np.nan)

    @cached_property
    def raw_cosine(self) -> NDArray[np.float32]:
        return self._padded(self._columns.numbers("raw_cosine", np.float32, 0), np.nan)

    @cached_property
    def z(self) -> NDArray[np.float64]:
        return self._padded(self._columns.numbers("z", np.float64, np.nan), np.nan)

    @cached_property
    def probability(self) -> NDArray[np.float64]:
        return self._padded(self._columns.numbers("probability", np.float64, np.nan), np.nan)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each hit, after the number of its query and its rank from 1."""
        frame = to_frame([hit for result in self._reply.results for hit in result.hits])
        query, place = np.nonzero(self._filled())
        frame.insert(0, "rank", place + 1)
        frame.insert(0, "query", query)
        return frame

    def _filled(self) -> NDArray[np.bool_]:
        return np.arange(self._width) < self.counts[:, None]

    def _padded(self, values: NDArray[Any], padding: object) -> NDArray[Any]:
        matrix = np.full((len(self), self._width), padding, values.dtype)
        matrix[self._filled()] = values
        return matrix

    def _row(self, index: int) -> Hits:
        return Hits(
            self._reply.results[index], self.version, self._reply.experiment, self.missing_shards
        )
