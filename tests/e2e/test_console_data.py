"""The figures that the console draws, against NumPy."""

import numpy as np
import pytest

from support import labelled, oracle
from support.client import fails
from support.data import cone


@pytest.mark.parametrize("centred", [False, True])
def test_the_projection_is_on_the_top_singular_vectors(api, rng, centred):
    vectors = cone(rng, 300, 24)
    docs = api.load(vectors)
    version = docs.fit("abtt:k=1")
    for name, rows in (
        ("1", oracle.unit(vectors)),
        (version, oracle.fit(vectors, "abtt", k=1)(vectors)),
    ):
        reply = docs.Project(version=name, centred=centred)
        rows = rows - centred * rows.mean(axis=0)
        left, singular, _ = np.linalg.svd(rows, full_matrices=False)
        expected = (left * singular)[[int(record.id) for record in reply.records], :2]
        points = np.array([(record.x, record.y) for record in reply.records])
        assert len(points) == 300
        signs = np.sign((points * expected).sum(axis=0))
        assert points == oracle.near(expected * signs, 5e-3)  # Power iteration stops early.
        shares = singular[:2] ** 2 / (singular**2).sum()
        assert [reply.x_share, reply.y_share] == oracle.near(shares, 1e-4)


def test_the_projection_samples_filters_and_shortens(api, rng):
    records = labelled.with_payloads(cone(rng, 100, 4), parity=[i % 2 for i in range(100)])
    for record in records:
        record.text = "€" * 100
    docs = labelled.load(api, records)
    drawn = docs.Project(records=20, group_field="parity").records
    assert len(drawn) == 20
    assert [record.group for record in drawn] == [str(int(record.id) % 2) for record in drawn]
    assert {record.text for record in drawn} == {"€" * 53}
    odd = docs.Project(filter={"json": '{"parity": 1}'}).records
    assert sorted(int(record.id) for record in odd) == list(range(1, 100, 2))
    with fails("INVALID_ARGUMENT", "records"):
        docs.Project(records=0)


def test_records_without_spread_project_to_finite_points(api):
    docs = api.create(1)
    with fails("FAILED_PRECONDITION", "record"):
        docs.Project()
    docs.upsert([[2.0], [3.0]])
    for centred, x in ((False, 1), (True, 0)):
        assert [(point.x, point.y) for point in docs.Project(centred=centred).records] == [
            (x, 0)
        ] * 2


def assert_histogram(reply, cosines):
    counts, edges = np.histogram(cosines, 40)
    assert reply.pairs == len(cosines)
    assert (reply.histogram.low, reply.histogram.high) == oracle.near((edges[0], edges[-1]))
    assert list(reply.histogram.counts) == counts.tolist()


def test_relevant_pairs_are_those_of_each_kind_of_set(api, rng):
    vectors, queries = cone(rng, 120, 8), cone(rng, 60, 8)
    fields = {"twin": [i // 2 for i in range(120)], "doc": [1000 + i for i in range(120)]}
    docs = labelled.load(api, labelled.with_payloads(vectors, **fields))
    version, transform = docs.fit("center"), oracle.fit(vectors, "center")
    rows, asked = transform(vectors), transform(queries)

    def pairs_of(labels):
        docs.PutEvaluationSet(name="set", labels=labels)
        return docs.GetRelevantPairs(version=version)

    twins = (rows[::2] * rows[1::2]).sum(axis=1)
    assert_histogram(pairs_of({"label_field": "twin"}), np.repeat(twins, 2))
    answers = (asked * rows[:60]).sum(axis=1)
    judged = labelled.questions(queries, range(60))
    judged["judgements"].append({"query": "q0", "document": "99", "grade": 0})
    assert_histogram(pairs_of(judged), answers)
    by_document = labelled.questions(queries, range(1000, 1060))
    assert_histogram(pairs_of(by_document | {"id_field": "doc"}), answers)
    with_labels = labelled.with_payloads(queries, doc=fields["doc"])
    assert_histogram(pairs_of({"label_field": "doc", "queries": with_labels}), answers)


def test_a_version_that_learned_is_shown_on_the_held_out_half(api):
    docs = labelled.topics(api, "noise_on_top")
    docs.PutEvaluationSet(name="topics", labels=labelled.BY_TOPIC)
    version = docs.fit("within")
    raw, learned = docs.GetRelevantPairs(), docs.GetRelevantPairs(version=version)
    assert (raw.held_out, raw.pairs) == (False, 4000)
    assert (learned.held_out, learned.pairs) == (True, labelled.evaluate(docs, version).queries)


def test_thresholds_must_be_given_and_finite(api, rng):
    docs = api.load(cone(rng, 10, 4))
    for z in ([], [float("nan")]):
        with fails("INVALID_ARGUMENT"):
            docs.MeasureThresholds(z=z)
