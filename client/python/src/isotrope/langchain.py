"""Isotrope as a LangChain vector store and retriever.

store = IsotropeVectorStore("docs", embeddings, min_z=4)
store.add_documents(documents)
retriever = store.as_retriever(k=5, filter={"year": {"$gte": 2020}})
"""

import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore, VectorStoreRetriever

from isotrope._adapters import relevance, scoped, search, to_collection, unless_absent
from isotrope._steps import Steps, arun, either, run
from isotrope.client import AsyncCollection, Collection
from isotrope.results import Record

Metadatas = list[dict[str, Any]] | None
Scored = list[tuple[Document, float]]


def _document(record: Record) -> Document:
    return Document(id=record.id, page_content=record.text, metadata=record.payload)


def _documents(scored: Scored) -> list[Document]:
    return [document for document, _ in scored]


def _mmr(k: int, fetch_k: int, lambda_mult: float) -> dict[str, Any]:
    return {"k": k, "candidates": max(k, fetch_k), "diversity": 1 - lambda_mult}


class IsotropeVectorStore(VectorStore):
    """A document's content is a record's text, and its metadata is the payload.

    Searches take `hybrid`, `tenant`, and the options of Collection.search, such as `min_z` and
    `filter`. The constructor's `min_z` and `hybrid` are their defaults. Every score is a relevance
    from 0 to 1, where higher is better.
    """

    def __init__(
        self,
        collection: str | Collection | AsyncCollection,
        embedding: Embeddings,
        *,
        min_z: float | None = None,
        hybrid: bool = False,
    ) -> None:
        self.collection = to_collection(collection)
        self._embedding = embedding
        self._defaults = {"min_z": min_z, "hybrid": hybrid}

    @property
    def embeddings(self) -> Embeddings:
        return self._embedding

    def as_retriever(self, **kwargs: Any) -> "IsotropeRetriever":
        tags = kwargs.pop("tags", None) or self._get_retriever_tags()
        return IsotropeRetriever(vectorstore=self, tags=tags, **kwargs)

    def _add(
        self,
        texts: Iterable[str],
        metadatas: Metadatas,
        ids: Sequence[str | None] | None,
        batch_size: int | None = None,  # Sent by langchain_core.indexing; upsert has its own.
        **options: Any,
    ) -> Steps[list[str]]:
        collection, contents = scoped(self.collection, options), list(texts)
        chosen = [
            id or str(uuid.uuid4()) for id in ([None] * len(contents) if ids is None else ids)
        ]
        if contents or chosen:
            vectors = yield from either(
                lambda: self._embedding.embed_documents(contents),
                lambda: self._embedding.aembed_documents(contents),
            )
            payloads = metadatas or None
            yield from Collection.upsert(collection, chosen, vectors, contents, payloads, **options)
        return chosen

    def _get(self, ids: Sequence[str]) -> Steps[list[Document]]:
        records = yield from unless_absent(self.collection, Collection.get(self.collection, ids))
        return list(map(_document, records or ()))

    def _delete(self, ids: list[str] | None, **options: Any) -> Steps[bool]:
        collection = scoped(self.collection, options)
        yield from unless_absent(collection, Collection.delete(collection, ids, **options))
        return True

    def _search(self, query: str | list[float], k: int, **options: Any) -> Steps[Scored]:
        options = self._defaults | options
        collection, hybrid = scoped(self.collection, options), options.pop("hybrid")
        vector = query
        if isinstance(query, str):
            vector = yield from either(
                lambda: self._embedding.embed_query(query),
                lambda: self._embedding.aembed_query(query),
            )
            if hybrid:
                options["text"] = query
        hits = yield from search(collection, vector=vector, k=k, **options)
        constant = options.get("rank_constant")
        return [(_document(hit), relevance(hit, rank_constant=constant)) for hit in hits or ()]

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return float  # Scores are relevances already.

    # The rest is LangChain's interface to the steps above, blocking and then for asyncio.

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: Metadatas = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        store = cls(embedding=embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: Metadatas = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        return run(self._add(texts, metadatas, ids, **kwargs))

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return run(self._get(ids))

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Takes ids, `filter`, or `all=True`."""
        return run(self._delete(ids, **kwargs))

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return _documents(run(self._search(query, k, **kwargs)))

    def similarity_search_with_score(self, query: str, k: int = 4, **kwargs: Any) -> Scored:
        return run(self._search(query, k, **kwargs))

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return _documents(run(self._search(embedding, k, **kwargs)))

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        return self.similarity_search(query, **_mmr(k, fetch_k, lambda_mult) | kwargs)

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        return self.similarity_search_by_vector(embedding, **_mmr(k, fetch_k, lambda_mult) | kwargs)

    @classmethod
    async def afrom_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: Metadatas = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        store = cls(embedding=embedding, **kwargs)
        await store.aadd_texts(texts, metadatas, ids=ids)
        return store

    async def aadd_texts(
        self,
        texts: Iterable[str],
        metadatas: Metadatas = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        return await arun(self._add(texts, metadatas, ids, **kwargs))

    async def aget_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return await arun(self._get(ids))

    async def adelete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        return await arun(self._delete(ids, **kwargs))

    async def asimilarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return _documents(await arun(self._search(query, k, **kwargs)))

    async def asimilarity_search_with_score(self, query: str, k: int = 4, **kwargs: Any) -> Scored:
        return await arun(self._search(query, k, **kwargs))

    async def asimilarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return _documents(await arun(self._search(embedding, k, **kwargs)))

    async def amax_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        return await self.asimilarity_search(query, **_mmr(k, fetch_k, lambda_mult) | kwargs)

    async def amax_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        options = _mmr(k, fetch_k, lambda_mult) | kwargs
        return await self.asimilarity_search_by_vector(embedding, **options)


class IsotropeRetriever(VectorStoreRetriever):
    """Takes search options, such as `k`, `min_z` and `filter`, directly or in `search_kwargs`."""

    def __init__(self, **kwargs: Any) -> None:
        # The base class would ignore them, and with them a threshold or a tenant.
        options = {
            name: kwargs.pop(name) for name in kwargs.keys() - type(self).model_fields.keys()
        }
        kwargs["search_kwargs"] = kwargs.get("search_kwargs", {}) | options
        super().__init__(**kwargs)
