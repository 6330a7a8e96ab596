"""A collection with one of everything, and all that a server says about it."""

import json

import numpy as np
from google.protobuf.json_format import MessageToDict

from support.client import Collection, as_records, as_vectors, scored_hits
from support.data import cone
from support.labelled import BY_TOPIC, evaluate


def furnish(api, name="docs"):
    """Version 2 is live and under test against version 3, which is labelled `canary`."""
    api.CreateCollection(collection=name, dimension=8)
    docs = Collection(api, name)
    vectors = cone(np.random.default_rng(1), 60, 8)
    records = as_records(vectors, [f"record-{i:02}" for i in range(60)])
    for i, record in enumerate(records):
        record.text, record.payload = f"text of {i:02}", json.dumps({"topic": i % 6})
    docs.Upsert(records=records)
    docs.Delete(ids=["record-59"])
    docs.PutReferenceSet(name="asked", vectors=as_vectors(vectors[:5]))
    docs.PutEvaluationSet(name="dev", labels=BY_TOPIC)
    docs.Promote(version=docs.fit("center"), force=True)
    docs.SetLabel(label="canary", version=docs.fit("zca"))
    evaluate(docs, "2", "3")
    docs.StartExperiment(name="trial", challengers=[{"version": "3"}])
    for key in range(10):
        result = docs.search_one("record-00", experiment_key=str(key))
        docs.RecordFeedback(reply_id=result.reply_id, clicked=key % 2 == 0, rating=key / 10)
    return docs


def everything(docs):
    """As plain values, which can be compared or saved."""
    replies = {
        "collection": docs.DescribeCollection(),
        "records": docs.Scroll(limit=1000, with_vector=True),
        "versions": docs.ListVersions(),
        "jobs": docs.ListJobs(),
        "reference_sets": docs.ListReferenceSets(),
        "evaluation_sets": docs.ListEvaluationSets(),
        "experiment": docs.GetExperiment(name="trial"),
    }
    hits = {v: scored_hits(docs.search(["record-07"], version=v)) for v in ("1", "live", "canary")}
    return {key: MessageToDict(reply) for key, reply in replies.items()} | {"hits": hits}
