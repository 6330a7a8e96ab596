"""Reads a reply's repeated messages a column at a time, inside Protobuf's own parser.

A parser merges the occurrences of a singular message, and appends those of a repeated scalar. So
under a twin schema, whose messages are singular and whose scalars are repeated, a reply of many
hits parses as one hit that holds every id, every cosine and so on.
"""

import json
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from numpy.typing import NDArray


@cache
def _twin(reply: Descriptor, path: tuple[str, ...]) -> type[Message]:
    file = FileDescriptorProto(name="twin.proto", syntax="proto3")
    original: Any = reply
    for name in path:
        field = original.fields_by_name[name]
        file.message_type.add(name=original.name).field.add(
            name=name, number=field.number, type_name=field.message_type.name
        )
        original = field.message_type
    row = file.message_type.add(name=original.name)
    for field in original.fields:
        kind = Field.TYPE_BYTES if field.is_repeated else field.type  # A vector stays packed.
        row.field.add(name=field.name, number=field.number, type=kind, label=Field.LABEL_REPEATED)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    twin: Descriptor = pool.FindMessageTypeByName(reply.name)
    return GetMessageClass(twin)


class Columns:
    """The `count` messages that the repeated fields of `path` lead to. Parsed on first use."""

    def __init__(self, reply: Message, path: tuple[str, ...], count: int) -> None:
        self._reply, self._path, self._count = reply, path, count

    @cached_property
    def _merged(self) -> Any:
        twin = _twin(self._reply.DESCRIPTOR, self._path)
        return attrgetter(".".join(self._path))(twin.FromString(self._reply.SerializeToString()))

    def values(self, name: str, absent: object) -> Sequence[Any]:
        column: Sequence[Any] = getattr(self._merged, name)
        if len(column) == self._count:
            return column
        if not column:
            return [absent] * self._count
        # The wire leaves out defaults, and only the rows themselves tell where the gaps are.
        rows: Any = [self._reply]
        for step in self._path:
            rows = chain.from_iterable(map(attrgetter(step), rows))
        if isinstance(absent, float) and np.isnan(absent):
            return [getattr(row, name) if row.HasField(name) else absent for row in rows]
        return list(map(attrgetter(name), rows))

    def numbers(self, name: str, dtype: type, absent: float) -> NDArray[Any]:
        """`absent` is NaN for an optional field, and otherwise zero."""
        return np.array(self.values(name, absent), dtype)

    def strings(self, name: str) -> list[str]:
        return self.values(name, "")[:]  # type: ignore[return-value]

    def payloads(self) -> list[dict[str, Any]]:
        objects = ",".join([payload or "{}" for payload in self.strings("payload")])
        return json.loads(f"[{objects}]")  # type: ignore[no-any-return]

    def matrix(self, name: str) -> NDArray[np.float32]:
        """One vector a row. It has no columns if vectors were not asked for."""
        rows = getattr(self._merged, name)
        values = np.frombuffer(bytearray().join(rows), "<f4")
        return values.reshape(self._count, -1 if rows else 0)
