"""Isotrope as a LlamaIndex vector store.

index = VectorStoreIndex.from_vector_store(IsotropeVectorStore("docs", min_z=4))
index.insert_nodes(nodes)
retriever = index.as_retriever(similarity_top_k=5, vector_store_query_mode="hybrid")
"""

from collections.abc import Sequence
from typing import Any

from llama_index.core.schema import BaseNode, MetadataMode, TextNode
from llama_index.core.vector_stores.types import (
    BasePydanticVectorStore,
    FilterCondition,
    FilterOperator,
    MetadataFilter,
    MetadataFilters,
    VectorStoreQuery,
    VectorStoreQueryResult,
)
from llama_index.core.vector_stores.types import VectorStoreQueryMode as Mode
from llama_index.core.vector_stores.utils import metadata_dict_to_node, node_to_metadata_dict
from pydantic import PrivateAttr

from isotrope._adapters import (
    NODE_CONTENT,
    NODE_ID,
    relevance,
    scoped,
    search,
    to_collection,
    unless_absent,
)
from isotrope._steps import Steps, arun, run
from isotrope.client import AsyncCollection, Collection
from isotrope.errors import InvalidArgumentError
from isotrope.results import Record

_DOCUMENT_ID = "ref_doc_id"
_NOTHING: dict[str, Any] = {"$not": {}}
_TEXT_MODES = (Mode.SPARSE, Mode.TEXT_SEARCH)
_JOINS = {FilterCondition.AND: "$and", FilterCondition.OR: "$or", FilterCondition.NOT: "$nor"}
_OPERATORS = {
    FilterOperator.EQ: "$eq",
    FilterOperator.NE: "$ne",
    FilterOperator.GT: "$gt",
    FilterOperator.GTE: "$gte",
    FilterOperator.LT: "$lt",
    FilterOperator.LTE: "$lte",
    FilterOperator.IN: "$in",
    FilterOperator.NIN: "$nin",
    FilterOperator.ANY: "$in",
    FilterOperator.ALL: "$all",
    FilterOperator.CONTAINS: "$contains",
}


def _condition(test: MetadataFilter | MetadataFilters) -> dict[str, Any]:
    if isinstance(test, MetadataFilters):
        if not test.filters and test.condition == FilterCondition.OR:
            return _NOTHING  # Such as one test for each of no permissions.
        # A group without a condition is left out, or it would make an "or" match everything.
        parts = list(filter(None, map(_condition, test.filters)))
        return {_JOINS[test.condition or FilterCondition.AND]: parts} if parts else {}
    if test.operator == FilterOperator.IS_EMPTY:
        return {"$or": [{test.key: {"$exists": False}}, {test.key: ""}]}
    if test.operator not in _OPERATORS:
        raise InvalidArgumentError(f"no filter does {test.operator.value}; use the hybrid mode")
    return {test.key: {_OPERATORS[test.operator]: test.value}}


def _filter(filters: MetadataFilters | None, *more: Any, **among: Any) -> dict[str, Any] | None:
    parts = [filters and _condition(filters), *more]
    parts += [{field: {"$in": values}} for field, values in among.items() if values]
    return {"$and": list(filter(None, parts))} if any(parts) else None


def _has_empty_group(filters: MetadataFilters) -> bool:
    groups = (test for test in filters.filters if isinstance(test, MetadataFilters))
    return any(not group.filters or _has_empty_group(group) for group in groups)


def _filter_to_delete(filters: MetadataFilters | None) -> dict[str, Any] | None:
    if filters is not None and _has_empty_group(filters):
        raise InvalidArgumentError("an empty MetadataFilters leaves it unclear what to delete")
    return _filter(filters)


def _payload(node: BaseNode) -> dict[str, Any]:
    fields = node_to_metadata_dict(node, remove_text=True) | {NODE_ID: node.node_id}
    # So that `is_empty` finds an empty list. The node itself keeps it.
    return {name: value for name, value in fields.items() if value != []}


def _node(record: Record) -> BaseNode:
    if NODE_CONTENT in record.payload:
        node = metadata_dict_to_node(record.payload, record.text or None)
    else:  # Written by something other than LlamaIndex.
        node = TextNode(id_=record.id, text=record.text, metadata=record.payload)
    if record.vector is not None:
        node.embedding = record.vector.tolist()
    return node


def _ranking(query: VectorStoreQuery, mmr_threshold: float | None) -> dict[str, Any]:
    """The arguments of Collection.search for a query's mode."""
    ranking = {"vector": query.query_embedding, "k": query.similarity_top_k}
    if query.mode == Mode.DEFAULT:
        return ranking
    if query.mode == Mode.MMR:
        weight = query.mmr_threshold if mmr_threshold is None else mmr_threshold
        return ranking | {"diversity": 0.5 if weight is None else 1 - weight}
    if query.mode in _TEXT_MODES:  # Without a vector there is no z.
        k = query.sparse_top_k or query.similarity_top_k
        return {"text": query.query_str, "k": k, "min_z": None}
    if query.mode == Mode.HYBRID:
        return {
            "vector": query.query_embedding,
            "text": query.query_str,
            "k": query.hybrid_top_k or query.similarity_top_k,
            "text_weight": None if query.alpha is None else 1 - query.alpha,
        }
    raise InvalidArgumentError(f"the query mode {Mode(query.mode).value} is not supported")


def _require_tenant(collection: Collection) -> Steps[None]:
    """The server lists every tenant's records to a caller who names none."""
    if not collection.tenant and (yield from Collection.describe(collection)).tenant_field:
        raise InvalidArgumentError(
            f"{collection.name} has tenants; make the store from collection.for_tenant(...)"
        )


class IsotropeVectorStore(BasePydanticVectorStore):
    """Holds whole nodes, so an index needs no other store.

    A retriever's `vector_store_kwargs` takes `tenant` and the options of Collection.search, such
    as `min_z`. Every score is a relevance from 0 to 1, where higher is better.
    """

    stores_text: bool = True
    min_z: float | None = None
    _collection: Collection = PrivateAttr()

    def __init__(
        self, collection: str | Collection | AsyncCollection, *, min_z: float | None = None
    ) -> None:
        super().__init__(stores_text=True)
        self.min_z = min_z
        self._collection = to_collection(collection)

    @classmethod
    def class_name(cls) -> str:
        return "IsotropeVectorStore"

    @property
    def client(self) -> Collection:
        return self._collection

    def _add(self, nodes: Sequence[BaseNode], options: dict[str, Any]) -> Steps[list[str]]:
        ids = [node.node_id for node in nodes]
        yield from Collection.upsert(
            scoped(self._collection, options),
            ids,
            [node.get_embedding() for node in nodes],
            [node.get_content(MetadataMode.NONE) for node in nodes],
            map(_payload, nodes),
        )
        return ids

    def _delete(self, options: dict[str, Any], **which: Any) -> Steps[None]:
        collection = scoped(self._collection, options)
        yield from unless_absent(collection, Collection.delete(collection, **which))

    def _get(self, ids: list[str] | None, filters: MetadataFilters | None) -> Steps[list[BaseNode]]:
        def read() -> Steps[list[Record]]:
            yield from _require_tenant(self._collection)
            if ids is not None and not (ids and filters):
                return list((yield from Collection.get(self._collection, ids, with_vector=True)))
            records: list[Record] = []
            chosen = _filter(filters, **{NODE_ID: ids})
            for page in Collection.scroll(self._collection, chosen, with_vector=True):
                records += yield from page
            return records

        return list(map(_node, (yield from unless_absent(self._collection, read())) or ()))

    def _query(self, query: VectorStoreQuery, **options: Any) -> Steps[VectorStoreQueryResult]:
        collection = scoped(self._collection, options)
        ranking = _ranking(query, options.pop("mmr_threshold", None))
        # Not so for node_ids: as_retriever passes an empty list of those to mean any node.
        if query.doc_ids is not None and not query.doc_ids:
            return VectorStoreQueryResult(nodes=[], similarities=[], ids=[])
        among = {NODE_ID: query.node_ids, _DOCUMENT_ID: query.doc_ids}
        options["filter"] = _filter(query.filters, options.get("filter"), **among)
        options = {"min_z": self.min_z} | ranking | options
        hits = yield from search(collection, **options)
        found, text_only = list(hits or ()), query.mode in _TEXT_MODES
        constant = options.get("rank_constant")
        return VectorStoreQueryResult(
            nodes=list(map(_node, found)),
            similarities=[
                relevance(hit, text_only=text_only, rank_constant=constant) for hit in found
            ],
            ids=[hit.id for hit in found],
        )

    # The rest is LlamaIndex's interface to the steps above, blocking and then for asyncio.

    def add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return run(self._add(nodes, kwargs))

    def delete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        run(self._delete(delete_kwargs, filter={_DOCUMENT_ID: ref_doc_id}))

    def delete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **delete_kwargs: Any,
    ) -> None:
        run(self._delete(delete_kwargs, ids=node_ids, filter=_filter_to_delete(filters)))

    def clear(self) -> None:
        run(self._delete({}, all=True))

    def get_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return run(self._get(node_ids, filters))

    def query(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return run(self._query(query, **kwargs))

    async def async_add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return await arun(self._add(nodes, kwargs))

    async def adelete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        await arun(self._delete(delete_kwargs, filter={_DOCUMENT_ID: ref_doc_id}))

    async def adelete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **delete_kwargs: Any,
    ) -> None:
        await arun(self._delete(delete_kwargs, ids=node_ids, filter=_filter_to_delete(filters)))

    async def aclear(self) -> None:
        await arun(self._delete({}, all=True))

    async def aget_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return await arun(self._get(node_ids, filters))

    async def aquery(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return await arun(self._query(query, **kwargs))
