"""Labelled collections, and the jobs that judge them."""

import json

import numpy as np

from support.client import JobError, as_records
from support.data import ROWS_PER_TOPIC, synthetic
from support.stubs import pb

BY_TOPIC = {"label_field": "topic"}


def with_payloads(vectors, ids=None, **fields):
    """Records whose payloads take each field's values in turn."""
    records = as_records(vectors, ids)
    for i, record in enumerate(records):
        record.payload = json.dumps({name: values[i] for name, values in fields.items()})
    return records


def load(api, records):
    collection = api.create(len(records[0].vector))
    collection.Upsert(records=records)
    return collection


def topics(api, name):
    """One of the synthetic corpora, with each row's topic in its payload."""
    vectors = synthetic(name)
    topic = (np.arange(len(vectors)) // ROWS_PER_TOPIC).tolist()
    return load(api, with_payloads(vectors, topic=topic))


def questions(vectors, answers):
    """A set in which query i is answered by the record `answers[i]`."""
    return {
        "queries": as_records(vectors, [f"q{i}" for i in range(len(vectors))]),
        "judgements": [
            {"query": f"q{i}", "document": str(answer), "grade": 1}
            for i, answer in enumerate(answers)
        ],
    }


def _finish(collection, job):
    job = collection.wait(job)
    if job.state != pb.JOB_STATE_SUCCEEDED:
        raise JobError(job)
    return str(job.version), collection.GetReport(job=job.id).report


def evaluate(collection, *variants, study=None, **options):
    """A variant is a version's number, or else a spec."""
    variants = [{"version" if name.isdigit() else "spec": name} for name in variants]
    return _finish(collection, collection.Evaluate(variants=variants, study=study, **options).job)[
        1
    ]


def tune(collection, study=None, **options):
    """The chosen version, and the report."""
    return _finish(collection, collection.Tune(study=study, **options).job)


def change_in(variant, metric=pb.METRIC_NDCG):
    (difference,) = (one for one in variant.differences if one.metric == metric)
    return difference
