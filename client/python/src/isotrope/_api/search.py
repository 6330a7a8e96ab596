"""Finds nearest neighbours."""

from collections.abc import Iterator, Sequence
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from isotrope import _wire, v1
from isotrope._api.base import (
    READ_BYTES,
    BaselineName,
    VersionName,
    baseline_choice,
    numbered_as,
    one_of,
    version_name,
)
from isotrope._api.jobs import JobApi
from isotrope._inputs import Id, Ids, QueryColumns, Texts, as_list
from isotrope._json import Filter, to_filter
from isotrope._steps import Steps, operation, paged
from isotrope.errors import AbortedError
from isotrope.results import Hits, Results

# What a hit may add to a reply, so that the server's limit on one is never near.
_HIT_BYTES, _CONTENT_BYTES = 32, 512


class HitOptions(TypedDict, total=False):
    """Which records may be hits, and what comes back. See v1.SearchRequest."""

    min_z: float | None
    min_cosine: float | None
    filter: Filter | None
    version: VersionName
    baseline: BaselineName | None
    with_text: bool  # True by default.
    with_payload: bool  # True by default.
    payload_fields: Sequence[str]
    min_revision: int


class SearchOptions(HitOptions, total=False):
    """Also how hits are ranked. See v1.SearchRequest, v1.Fusion and v1.Grouping."""

    min_probability: float | None
    no_default_threshold: bool
    exact: bool
    with_vector: bool
    text_weight: float | None
    rank_constant: float | None
    text_skips_threshold: bool
    group_by: str | None
    hits_per_group: int | None
    diversity: float
    candidates: int | None
    experiment_key: str
    allow_partial: bool


def _request_fields(options: HitOptions, known: Any) -> dict[str, Any]:
    if unknown := options.keys() - known.__optional_keys__:
        names = ", ".join(sorted(known.__optional_keys__))
        raise TypeError(f"unknown search option {min(unknown)!r}; the options are {names}")
    fields: dict[str, Any] = {"with_text": True, "with_payload": True, **options}
    fields = {name: value for name, value in fields.items() if value is not None}
    converters: dict[str, Any] = {
        "filter": to_filter,
        "version": version_name,
        "baseline": baseline_choice,
        "payload_fields": as_list,
    }
    for name in converters.keys() & fields.keys():
        fields[name] = converters[name](fields[name])
    for name in v1.Fusion.DESCRIPTOR.fields_by_name.keys() & fields.keys():
        fields.setdefault("fusion", {})[name] = fields.pop(name)
    for name, field in (("group_by", "field"), ("hits_per_group", "hits_per_group")):
        if name in fields:
            fields.setdefault("grouping", {})[field] = fields.pop(name)
    return fields


class SearchApi(JobApi):
    @operation
    def search(
        self,
        vector: ArrayLike | None = None,
        k: int = 10,
        *,
        text: str | None = None,
        id: Id | None = None,
        **options: Unpack[SearchOptions],
    ) -> Steps[Hits]:
        """The best k hits for a vector, or for the stored record `id`.

        `text` ranks by BM25. With a vector or an id as well, the two rankings are fused.
        """
        reply = yield from self._search(QueryColumns(vector, text, id).single(), k, options)
        return Hits(reply.results[0], reply.version, reply.experiment, reply.missing_shards)

    @operation
    def search_batch(
        self,
        vectors: ArrayLike | None = None,
        k: int = 10,
        *,
        texts: Texts | None = None,
        ids: Ids | None = None,
        **options: Unpack[SearchOptions],
    ) -> Steps[Results]:
        """Like `search`, for any number of queries. One version answers them all."""
        return Results((yield from self._search(QueryColumns(vectors, texts, ids), k, options)), k)

    @paged
    def search_above(
        self,
        vector: ArrayLike | None = None,
        *,
        id: Id | None = None,
        page_size: int | None = None,
        **options: Unpack[HitOptions],
    ) -> Iterator[Steps[Hits]]:
        """Every record at or above `min_z` or `min_cosine`, best first, a page at a time."""
        request = v1.SearchAboveRequest(limit=page_size, **_request_fields(options, HitOptions))
        query = QueryColumns(vector, ids=id).single().encode(request.QUERY_FIELD_NUMBER)

        def page() -> Steps[Hits]:
            reply = yield from self._call(request, query)
            request.page = reply.next_page
            return Hits(reply.result, reply.version)

        yield page()
        while request.page:
            yield page()

    @operation
    def find_duplicates(
        self,
        *,
        min_z: float | None = None,
        min_cosine: float | None = None,
        filter: Filter | None = None,
        version: VersionName = "",
        limit: int | None = None,
        exact: bool = False,
    ) -> Steps[v1.Duplicates]:
        """The pairs of records at or above a threshold, closest first."""
        request = v1.FindDuplicatesRequest(
            **one_of(min_z=min_z, min_cosine=min_cosine),
            filter=to_filter(filter),
            version=version_name(version),
            limit=limit,
            exact=exact,
        )
        started = yield from self._call(request)
        return (yield from JobApi.report(self._whole(), started.job)).duplicates

    def _search(
        self, queries: QueryColumns, k: int, options: SearchOptions
    ) -> Steps[v1.SearchResponse]:
        request = v1.SearchRequest(k=k, **_request_fields(options, SearchOptions))
        content = request.with_text or request.with_payload or request.with_vector
        hit_bytes = _CONTENT_BYTES if content or request.payload_fields else _HIT_BYTES
        reply_bytes = k * max(request.grouping.hits_per_group, 1) * hit_bytes

        joined = v1.SearchResponse()
        for rows in _wire.batches(np.maximum(queries.sizes, reply_bytes), READ_BYTES):
            with numbered_as(range(rows.start, rows.stop)):
                encoded = queries.encode(request.QUERIES_FIELD_NUMBER, rows)
                reply = yield from self._call(request, encoded)
            if rows.start == 0:
                joined = reply
            elif reply.version == joined.version:
                joined.MergeFrom(reply)
            else:
                raise AbortedError("the experiment ended in the middle of the batch; try again")
            # Naming the version would leave an experiment, whose key pins it anyway.
            if not reply.experiment:
                request.version = str(reply.version)
        return joined
