"""Builds the labelled queries that `evaluate`, `tune` and the promotion gate judge by."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from isotrope import v1
from isotrope._api.base import enum_value
from isotrope._inputs import Id, Ids, Payloads, RecordColumns, Texts, as_ids, as_matrix
from isotrope.errors import InvalidArgumentError


def to_measure(measure: str | None) -> v1.Measure | None:
    if measure is None:
        return None
    metric, at, k = measure.lower().partition("@")
    if at and not k.isdecimal():
        raise InvalidArgumentError(f'a measure looks like "ndcg" or "recall@5", not {measure!r}')
    return v1.Measure(metric=enum_value(v1.Metric, metric), k=int(k) if at else None)


def evaluation_set(
    queries: ArrayLike | None = None,
    relevant: Mapping[Any, Ids | Mapping[Any, int]] | None = None,
    *,
    ids: Ids | None = None,
    texts: Texts | None = None,
    payloads: Payloads | None = None,
    unanswerable: ArrayLike | None = None,
    unanswerable_payloads: Payloads | None = None,
    pairs: Iterable[tuple[Id, Id, float]] = (),
    id_field: str = "",
    label_field: str = "",
    no_answer_label: str = "",
    sample: int | None = None,
    measure: str | None = None,
    max_loss: float | None = None,
) -> v1.EvaluationSet:
    """See v1.EvaluationSet.

    `queries` has a vector for each of `ids`, which are the row numbers by default. `relevant` maps
    a query's id to its documents, or to a grade for each. `measure` is such as "ndcg@10".

    In a collection with tenants each query's payload names its tenant, and `relevant` has that
    tenant's plain ids.
    """
    labels = v1.EvaluationSet(
        id_field=id_field,
        label_field=label_field,
        no_answer_label=no_answer_label,
        sample=sample,
        measure=to_measure(measure),
        max_loss=max_loss,
    )
    if queries is not None:
        rows = as_matrix(queries)
        records = RecordColumns(range(len(rows)) if ids is None else ids, rows, texts, payloads)
        labels.MergeFromString(records.encode(labels.QUERIES_FIELD_NUMBER))
    if unanswerable is not None:
        rows = as_matrix(unanswerable)
        names = [f"unanswerable-{row}" for row in range(len(rows))]
        records = RecordColumns(names, rows, payloads=unanswerable_payloads)
        labels.MergeFromString(records.encode(labels.UNANSWERABLE_FIELD_NUMBER))
    for query, documents in (relevant or {}).items():
        grades = (
            documents if isinstance(documents, Mapping) else dict.fromkeys(as_ids(documents), 1)
        )
        for document, grade in grades.items():
            labels.judgements.add(query=str(query), document=str(document), grade=grade)
    for first, second, score in pairs:
        labels.pairs.add(first=str(first), second=str(second), score=score)
    return labels
