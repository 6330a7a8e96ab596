"""What the LangChain and LlamaIndex stores share."""

import logging
from typing import Any, TypeVar

from isotrope._steps import Steps
from isotrope.client import BaseCollection, Client, Collection
from isotrope.errors import NotFoundError
from isotrope.results import Hit, Hits

T = TypeVar("T")

# Filters see only payloads, so a LlamaIndex node's id is kept there too.
NODE_ID = "_node_id"
NODE_CONTENT = "_node_content"  # Where LlamaIndex keeps the node itself, as JSON.

_DEFAULT_RANK_CONSTANT = 60  # See v1.Fusion.


def to_collection(collection: str | BaseCollection) -> Collection:
    """A name stands for that collection on the server that the environment names."""
    if isinstance(collection, str):
        return Client().collection(collection)
    return Collection(
        collection._connection, collection.name, collection.encoder, collection.tenant
    )


def scoped(collection: Collection, options: dict[str, object]) -> Collection:
    """Takes "tenant" out of a call's options. A store that has a tenant refuses any other."""
    if "tenant" not in options:
        return collection
    return collection.for_tenant(options.pop("tenant"))  # type: ignore[arg-type]


def unless_absent(collection: Collection, steps: Steps[T]) -> Steps[T | None]:
    """Both frameworks expect a store to be empty, not missing, before its first write."""
    try:
        return (yield from steps)
    except NotFoundError:
        if (yield from Collection.exists(collection)):
            raise
        return None


def search(collection: Collection, **options: Any) -> Steps[Hits | None]:
    """Logs missing shards, since neither framework's results have a place for them."""
    hits = yield from unless_absent(collection, Collection.search(collection, **options))
    if hits is not None and hits.missing_shards:
        logging.getLogger("isotrope").warning(
            "a search of %s left out shards %s", collection.name, hits.missing_shards
        )
    return hits


def relevance(hit: Hit, *, text_only: bool = False, rank_constant: float | None = None) -> float:
    """The score that ranked a hit, from 0 to 1."""
    if text_only:
        return hit.bm25 / (1 + hit.bm25) if hit.bm25 else 0.0
    score = hit.cosine
    if hit.fused is not None:  # As a share of what first place in both rankings scores.
        constant = _DEFAULT_RANK_CONSTANT if rank_constant is None else rank_constant
        score = hit.fused * (constant + 1)
    return min(max(score, 0.0), 1.0)
