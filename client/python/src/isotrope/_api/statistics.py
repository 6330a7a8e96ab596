"""Measures a collection's geometry, and what a score means in it."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from isotrope import _wire, v1
from isotrope._api.base import (
    BaselineName,
    Scope,
    VersionName,
    baseline_choice,
    one_of,
    version_name,
)
from isotrope._inputs import Id, QueryColumns, as_matrix, vector_field
from isotrope._json import Filter, to_filter
from isotrope._steps import Steps, operation


class PairOptions(TypedDict, total=False):
    """Which random pairs to measure. See v1.GetStatisticsRequest and v1.Sampling."""

    version: VersionName
    baseline: BaselineName | None
    filter: Filter | None
    vector: ArrayLike | None  # This or `id` measures one query against the records.
    id: Id | None
    sample: int | None
    seed: int
    skip_same_field: str


def _pair_fields(
    version: VersionName = "",
    baseline: BaselineName | None = None,
    filter: Filter | None = None,
    vector: ArrayLike | None = None,
    id: Id | None = None,
    sample: int | None = None,
    seed: int = 0,
    skip_same_field: str = "",
) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "version": version_name(version),
        "baseline": baseline_choice(baseline),
        "filter": to_filter(filter),
        "sampling": v1.Sampling(records=sample, seed=seed, skip_same_field=skip_same_field),
    }
    if vector is not None or id is not None:
        fields["query"] = QueryColumns(vector, ids=id).single().message()
    return fields


class StatisticsApi(Scope):
    @operation
    def diagnose(
        self, version: VersionName = "", *, filter: Filter | None = None
    ) -> Steps[v1.DiagnoseResponse]:
        """How the vectors crowd, and why. Without a version, the vectors as stored."""
        request = v1.DiagnoseRequest(version=version_name(version), filter=to_filter(filter))
        return self._call(request)

    @operation
    def statistics(
        self,
        *,
        quantiles: Sequence[float] = (),
        bins: int | None = None,
        **options: Unpack[PairOptions],
    ) -> Steps[v1.GetStatisticsResponse]:
        """The distribution of the cosine between unrelated vectors."""
        fields = _pair_fields(**options)
        return self._call(v1.GetStatisticsRequest(quantiles=quantiles, bins=bins, **fields))

    @operation
    def threshold(
        self,
        *,
        z: float | None = None,
        cosine: float | None = None,
        share: float | None = None,
        chance_matches: float | None = None,
        **options: Unpack[PairOptions],
    ) -> Steps[v1.ConvertThresholdResponse]:
        """Takes a threshold in one unit, and states it in all four."""
        given = one_of(z=z, cosine=cosine, share=share, chance_matches=chance_matches)
        return self._call(v1.ConvertThresholdRequest(**given, **_pair_fields(**options)))

    @operation
    def recommend_threshold(
        self,
        real_queries: ArrayLike,
        off_topic_queries: ArrayLike,
        *,
        version: VersionName = "",
        baseline: BaselineName | None = None,
        filter: Filter | None = None,
    ) -> Steps[v1.RecommendThresholdResponse]:
        """The z that best tells the two kinds of query vector apart."""
        request = v1.RecommendThresholdRequest(
            version=version_name(version),
            baseline=baseline_choice(baseline),
            filter=to_filter(filter),
        )
        real = QueryColumns(real_queries).encode(request.REAL_QUERIES_FIELD_NUMBER)
        off_topic = QueryColumns(off_topic_queries).encode(request.OFF_TOPIC_QUERIES_FIELD_NUMBER)
        return self._call(request, real + off_topic)

    @operation
    def put_reference_set(self, name: str, vectors: ArrayLike) -> Steps[v1.ReferenceSet]:
        """Stores vectors to measure z against. Pass the result as `baseline`."""
        request = v1.PutReferenceSetRequest(name=name)
        encoded = _wire.join(vector_field(request.VECTORS_FIELD_NUMBER, as_matrix(vectors)))
        return (yield from self._call(request, encoded)).reference_set

    @operation
    def reference_sets(self) -> Steps[list[v1.ReferenceSet]]:
        return list((yield from self._call(v1.ListReferenceSetsRequest())).reference_sets)

    @operation
    def delete_reference_set(self, name: str) -> Steps[None]:
        yield from self._call(v1.DeleteReferenceSetRequest(name=name))
