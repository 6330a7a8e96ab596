"""Copies a collection in from another store, a page at a time, through that store's own client.

Ids are kept, so an interrupted copy can simply be run again. The source is only read. Unless it
is named, a row's text is found by its usual names, among its fields or in its metadata.
"""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from isotrope._adapters import NODE_CONTENT, NODE_ID
from isotrope._progress import progress_bar
from isotrope.client import Collection
from isotrope.errors import InvalidArgumentError

if TYPE_CHECKING:
    import chromadb
    import psycopg
    import qdrant_client

_PAGE_ROWS = 2000
_TEXT_NAMES = ("text", "page_content", "content", "document")  # As for `isotrope load`.


class Copied(NamedTuple):
    """`skipped` counts the rows that had no vector."""

    copied: int
    skipped: int


class _Row(NamedTuple):
    id: Any
    vector: Any
    text: str | None
    payload: Mapping[str, Any] | None


def copy_from_pgvector(
    connection: "psycopg.Connection[Any]",
    table: str,
    into: Collection,
    *,
    id_column: str = "id",
    vector_column: str = "embedding",
    text_column: str | None = None,
    metadata_column: str | None = None,
    where: Mapping[str, Any] | None = None,
) -> Copied:
    """Copies a table or a view, which may be "schema.table", as of one moment.

    The other columns become the payload, together with the fields of the JSON `metadata_column`.
    `where` keeps the rows whose columns have these values.
    """
    from psycopg import rows, sql

    tests = [sql.SQL("{} = {}").format(sql.Identifier(c), v) for c, v in (where or {}).items()]
    query = sql.SQL(
        "SELECT source.{}::text, vector_send(source.{}::vector), to_jsonb(source.*) - {} - {} "
        "FROM {} AS source WHERE {}"
    ).format(
        sql.Identifier(id_column),
        sql.Identifier(vector_column),
        id_column,
        vector_column,
        sql.Identifier(*table.split(".")),
        sql.SQL(" AND ").join([sql.SQL("true"), *tests]),
    )

    def row(id: str, packed: bytes | None, columns: dict[str, Any]) -> _Row:
        # Four bytes of header, then big-endian floats.
        vector = None if packed is None else np.frombuffer(packed, ">f4", offset=4)
        return _Row(id, vector, *_split(id, columns, text_column, metadata_column))

    with (
        connection.transaction(),
        connection.cursor("isotrope_copy", binary=True, row_factory=rows.tuple_row) as cursor,
    ):
        cursor.execute(query)
        pages = iter(lambda: [row(*values) for values in cursor.fetchmany(_PAGE_ROWS)], [])
        return _copy(pages, into, total=None)


def copy_from_qdrant(
    client: "qdrant_client.QdrantClient",
    collection: str,
    into: Collection,
    *,
    vector_name: str | None = None,
    text_field: str | None = None,
    metadata_field: str | None = None,
) -> Copied:
    """Copies points. `vector_name` is needed only where they have several dense vectors.

    `text_field` becomes the text, and the fields of `metadata_field` move to the payload's top.
    """
    dense = client.get_collection(collection).config.params.vectors or {}
    names = list(dense) if isinstance(dense, dict) else [""]
    name = names[0] if vector_name is None and len(names) == 1 else vector_name
    if name is None or name not in names:
        raise InvalidArgumentError(f"vector_name must be one of the dense vectors {names}")

    def row(point: Any) -> _Row:
        vector = point.vector.get(name) if isinstance(point.vector, dict) else point.vector
        text, payload = _split(point.id, dict(point.payload or {}), text_field, metadata_field)
        return _Row(point.id, vector, text, payload)

    def pages() -> Iterator[list[_Row]]:
        offset = None
        while True:
            points, offset = client.scroll(
                collection, limit=_PAGE_ROWS, offset=offset, with_vectors=[name] if name else True
            )
            yield list(map(row, points))
            if offset is None:
                return

    return _copy(pages(), into, client.count(collection).count)


def copy_from_chroma(collection: "chromadb.Collection", into: Collection) -> Copied:
    """Copies documents, metadata and embeddings. Chroma pages by position, so pause its writers."""

    def page(offset: int) -> list[_Row]:
        got: Any = collection.get(
            include=["embeddings", "documents", "metadatas"], limit=_PAGE_ROWS, offset=offset
        )
        return list(map(_Row, got["ids"], got["embeddings"], got["documents"], got["metadatas"]))

    total = collection.count()
    return _copy(map(page, range(0, total, _PAGE_ROWS)), into, total)


def _split(
    id: object, fields: dict[str, Any], text_field: str | None, metadata_field: str | None
) -> tuple[str | None, dict[str, Any]]:
    """A row's text and payload."""
    if metadata_field is not None and metadata_field not in fields:
        raise InvalidArgumentError(f"row {id} has no {metadata_field!r}, only {sorted(fields)}")
    if text_field is None:
        text = _take_usual_text(fields, metadata_field or "metadata")
    else:
        text = _take_text(id, fields, text_field) if text_field else None
    metadata = (fields.pop(metadata_field) if metadata_field else None) or {}
    if not isinstance(metadata, dict):
        raise InvalidArgumentError(f"{metadata_field!r} of row {id} is not a JSON object")
    for name in fields.keys() & metadata.keys():
        if fields[name] != metadata[name]:
            raise InvalidArgumentError(f"row {id} has {name!r} in and beside {metadata_field!r}")
    payload = fields | metadata
    if text is None and text_field is None:
        text = _node_in(payload).get("text")
    return text, payload


def _take_text(id: object, fields: dict[str, Any], name: str) -> Any:
    """A field leaves the payload. What a dotted name leads to stays in its object."""
    if name in fields:
        return fields.pop(name)
    value: Any = fields
    for step in name.split("."):
        if not isinstance(value, dict) or step not in value:
            raise InvalidArgumentError(f"row {id} has no {name!r}, only {sorted(fields)}")
        value = value[step]
    return value


def _take_usual_text(fields: dict[str, Any], metadata_field: str) -> str | None:
    metadata = fields.get(metadata_field)
    for place in (fields, dict(metadata) if isinstance(metadata, dict) else {}):
        names = {name.lower(): name for name, value in place.items() if isinstance(value, str)}
        for usual in _TEXT_NAMES:
            if usual in names:
                return str(place.pop(names[usual]))
    return None


def _node_in(payload: Mapping[str, Any] | None) -> dict[str, Any]:
    """The node that LlamaIndex put there, if it did."""
    node: dict[str, Any] = json.loads((payload or {}).get(NODE_CONTENT) or "{}")
    return node


def _with_node_id(row: _Row) -> _Row:
    id = _node_in(row.payload).get("id_")
    return row._replace(payload={**(row.payload or {}), NODE_ID: id}) if id else row


def _copy(pages: Iterator[list[_Row]], into: Collection, total: int | None) -> Copied:
    copied = skipped = 0
    with progress_bar(into._connection.progress, "copy", total=total, unit=" records") as bar:
        for page in pages:
            if rows := [_with_node_id(row) for row in page if row.vector is not None]:
                into.upsert(*zip(*rows, strict=True))
            copied += len(rows)
            skipped += len(page) - len(rows)
            bar.update(len(page))
    return Copied(copied, skipped)
