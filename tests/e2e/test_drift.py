"""Drift of records and queries, and the policy that refits."""

import contextlib
import sqlite3

import numpy as np
import pytest

from support import oracle
from support.client import Api, Collection, as_records, eventually, fails
from support.data import cone, synthetic, wordnet
from support.labelled import BY_TOPIC, load, tune, with_payloads
from support.stubs import pb


def ids(prefix, count):
    return [f"{prefix}{i}" for i in range(count)]


def foreign(rng, rows, dimension=16):
    return cone(rng, rows, dimension) - np.resize(np.float32([0, 1.5]), dimension)


def fitted(api, vectors, spec="center"):
    collection = api.load(vectors)
    collection.Promote(version=collection.fit(spec))
    return collection


def drift(collection, **options):
    return collection.MeasureDrift(**options).drift


def test_a_tenth_of_foreign_records_is_caught_and_listed(api, rng):
    collection = fitted(api, cone(rng, 3000, 16))
    collection.upsert(cone(rng, 900, 16), ids("usual", 900))
    assert not drift(collection).drifted
    collection.upsert(foreign(rng, 100), ids("foreign", 100))
    found = drift(collection, examples=20)
    assert found.drifted
    assert (found.reference_count, found.new_count, found.version) == (3000, 1000, 2)
    assert [example.id[:7] for example in found.examples] == ["foreign"] * 20
    everyone = drift(collection, examples=1000).examples
    assert np.mean([example.score for example in everyone]) == pytest.approx(1, abs=1e-3)


def test_the_figures_equal_those_of_every_pair(api, rng):
    a, b = cone(rng, 700, 16), np.vstack([cone(rng, 300, 16), foreign(rng, 212)])
    collection = fitted(api, a, "zca")
    found = drift(collection, other_collection=api.load(b).name)

    def discrepancy(kernel, x, y):
        def within(rows):
            products = kernel(rows @ rows.T)
            return (products.sum() - products.trace()) / (len(rows) * (len(rows) - 1))

        return within(x) + within(y) - 2 * kernel(x @ y.T).mean(), within(x)

    both = oracle.unit(np.vstack([a, b]))
    distances = np.sqrt(2 - 2 * (both @ both.T)[np.triu_indices(len(both), 1)])
    assert found.test.width == pytest.approx(np.median(distances), rel=0.15)
    squared, alike = discrepancy(
        lambda dots: np.exp((dots - 1) / found.test.width**2), oracle.unit(a), oracle.unit(b)
    )
    assert found.squared_mmd == pytest.approx(squared, rel=0.2)  # 256 frequencies.
    assert found.effect == pytest.approx(np.sqrt(squared / (1 - alike)), rel=0.1)

    x, y = collection.apply(a), collection.apply(b)
    assert found.shift.mean**2 == pytest.approx(discrepancy(lambda dots: dots, x, y)[0], rel=1e-4)
    squared, size = discrepancy(np.square, x - x.mean(axis=0), y - y.mean(axis=0))
    assert found.shift.covariance**2 == pytest.approx(squared / size, rel=1e-4)
    cosines = (y @ y.T)[np.triu_indices(len(y), 1)]
    assert found.shift.new_baseline.mean == oracle.near(cosines.mean())
    assert found.shift.new_baseline.stddev == oracle.near(cosines.std())


def test_whitening_few_real_rows_alarms_only_by_chance(api, rng):
    alarms = 0
    for _ in range(5):
        later, first = wordnet(rng, 600)
        collection = fitted(api, first, "zca")
        collection.upsert(later[:600], ids("later", 600))
        alarms += drift(collection).drifted
    assert alarms <= 1


def test_a_significant_but_slight_change_raises_no_alarm(api, rng):
    collection = api.load(cone(rng, 30_000, 4))
    other = api.load(cone(rng, 30_000, 4) + np.float32([0, 0, 0, 0.035]))
    found = drift(collection, other_collection=other.name)
    assert found.p_value <= 0.01
    assert not found.drifted
    assert drift(collection, other_collection=other.name, test={"min_effect": 0}).drifted


def test_chunks_alarm_by_row_and_not_by_document_even_once_the_fitted_ones_are_gone(api, rng):
    def chunks(prefix, documents):
        vectors = np.repeat(cone(rng, documents, 16), 20, axis=0)
        vectors += 0.05 * rng.standard_normal(vectors.shape)
        meta = [{"doc": f"{prefix}{i // 20}"} for i in range(len(vectors))]
        return with_payloads(vectors, ids(prefix, len(vectors)), meta=meta)

    by_row = by_document = 0
    for _ in range(10):
        collection = load(api, chunks("old", 20))
        collection.fit("center")
        collection.Delete(ids=ids("old", 400))
        collection.Upsert(records=chunks("new", 60))
        by_row += drift(collection).drifted
        by_document += drift(collection, test={"group_field": "meta.doc"}).drifted
    assert by_row == 10
    assert by_document <= 1


def test_a_deleted_vector_goes_once_every_version_has_accepted_drift(start_server, rng):
    server = start_server()
    vectors = cone(rng, 100, 16)
    vectors[7] = 1
    direction = np.full(16, round(32767 / 4), "<i2").tobytes()
    collection = fitted(Api(server), vectors)

    def holders():
        with contextlib.closing(sqlite3.connect(server.data / "isotrope.sqlite")) as db:
            found = db.execute("SELECT key FROM entries WHERE instr(value, ?)", [direction])
            return {key for (key,) in found}

    collection.Delete(ids=["7"])
    assert holders() == {"origin/1", "origin/2"}
    for version in ("1", "2"):
        collection.AcceptDrift(version=version)
    assert holders() == set()


def test_only_changed_vectors_are_new_and_a_restart_changes_nothing(start_server, rng):
    server = start_server()
    api = Api(server)
    vectors = cone(rng, 4000, 16)
    collection = fitted(api, vectors)
    collection.Delete(ids=[str(i) for i in range(500)])
    collection.Upsert(records=with_payloads(vectors, seen=[True] * 4000))
    with fails("FAILED_PRECONDITION", "too few new records", "there are 0"):
        drift(collection)

    collection.upsert(foreign(rng, 4000))  # Every fitted row is replaced.
    before = drift(collection)
    assert before.drifted
    assert before.new_count == 4000
    server.kill()
    server.start()
    api.connect()
    after = eventually(lambda: Collection(api, collection.name).GetDrift().records.ListFields())
    for field, value in after:
        assert field.name in ("time", "revision") or value == getattr(before, field.name)


def test_the_latest_result_follows_writes_and_ends_when_accepted(api, rng):
    collection = fitted(api, cone(rng, 500, 16))
    assert not collection.GetDrift().HasField("records")
    collection.upsert(foreign(rng, 200), ids("new", 200))
    eventually(lambda: collection.GetDrift().records.drifted)
    collection.AcceptDrift()
    assert not collection.GetDrift().HasField("records")
    with fails("FAILED_PRECONDITION", "too few new records"):
        drift(collection)


def test_raw_compares_by_age_until_there_is_a_fit(api, rng):
    collection = api.load(cone(rng, 1000, 16))
    with fails("FAILED_PRECONDITION", "no fit", "too few"):
        drift(collection)
    collection.upsert(foreign(rng, 100), ids("a", 100))
    found = drift(collection)
    assert found.comparison == pb.DRIFT_COMPARISON_LATEST_RECORDS
    assert (found.drifted, found.reference_count, found.new_count) == (True, 1000, 100)

    collection.fit("center")
    collection.upsert(foreign(rng, 60), ids("b", 60))
    found = drift(collection)
    assert (found.version, found.reference_version, found.new_count) == (1, 1, 60)


def test_tuning_that_keeps_raw_counts_as_its_fit(api, rng):
    vectors = np.repeat(np.eye(8), 20, axis=0) + 0.01 * rng.standard_normal((160, 8))
    collection = load(api, with_payloads(vectors, topic=[i // 20 for i in range(160)]))
    assert tune(collection, {"labels": BY_TOPIC})[0] == "1"
    collection.upsert(cone(rng, 70, 8), ids("new", 70))
    found = drift(collection)
    assert (found.reference_version, found.new_count) == (1, 70)


def test_copies_of_one_vector_do_not_drift(api):
    vectors = np.tile([0.3, 0.7, 0.1], (200, 1))
    collection = api.load(vectors)
    collection.AcceptDrift()
    collection.upsert(vectors, ids("new", 200))
    assert not drift(collection).drifted


def test_queries_are_kept_as_sums_unless_asked_for(start_server, rng):
    server = start_server()
    api = Api(server)
    collection = api.load(cone(rng, 300, 16))
    with fails("FAILED_PRECONDITION", "too few queries"):
        drift(collection, queries=True)
    usual = cone(rng, 1024, 16)
    collection.search(usual, k=1)
    assert not drift(collection, queries=True).drifted
    with fails("FAILED_PRECONDITION", "keep_queries"):
        collection.ListUnusualQueries()

    collection.SetDriftPolicy(policy={"keep_queries": 1000})
    odd = foreign(rng, 200)
    collection.search(rng.permutation(np.vstack([cone(rng, 824, 16), odd])), k=1)
    assert server.stop() == 0
    stored = b"".join(file.read_bytes() for file in server.data.glob("isotrope.sqlite*"))
    assert any(query.tobytes() in stored for query in odd)
    assert not any(query.tobytes() in stored for query in usual)

    server.start()
    api.connect()
    collection = Collection(api, collection.name)
    found = drift(collection, queries=True)
    assert (found.drifted, found.reference_count, found.new_count) == (True, 1024, 1024)
    assert collection.GetDrift().queries.drifted
    listed = collection.ListUnusualQueries().queries
    assert [list(query.vector) in odd.tolist() for query in listed] == [True] * 10
    collection.AcceptDrift(queries=True)
    with fails("FAILED_PRECONDITION", "too few queries"):
        drift(collection, queries=True)


def with_half_of(api, name):
    """A collection of each topic's even rows, and the records that would complete it."""
    vectors = synthetic(name)
    records = with_payloads(vectors, topic=[i // 20 for i in range(len(vectors))])
    collection = load(api, records[::2])
    collection.PutEvaluationSet(name="dev", labels=BY_TOPIC | {"sample": 600})
    return collection, records[1::2]


@pytest.mark.parametrize(("name", "helps"), [("noise_on_top", True), ("signal_on_top", False)])
def test_a_policy_refits_on_growth_and_promotes_only_on_a_pass(api, name, helps):
    collection, rest = with_half_of(api, name)
    collection.SetDriftPolicy(policy={"refit_on_growth": 2, "spec": "zca"})
    collection.Upsert(records=rest)
    (refit,) = eventually(lambda: collection.GetDriftPolicy().refits)
    assert "2000 to 4000" in refit.reason
    assert refit.verdict == (pb.VERDICT_PASS if helps else pb.VERDICT_FAIL)
    assert (refit.promoted, collection.version().number) == (helps, 2 if helps else 1)


def test_a_policy_refits_on_drift_and_keeps_few_versions(api, rng):
    collection, _ = with_half_of(api, "noise_on_top")
    collection.Promote(version=collection.fit("zca"))
    collection.SetDriftPolicy(policy={"refit_on_drift": True, "min_interval_seconds": 0})
    for count in range(1, 5):
        batch = rng.standard_normal((60, 64)) + rng.standard_normal(64)
        collection.Upsert(records=as_records(batch, ids(f"{count}-", 60)))
        drift(collection)  # Spares the wait for the next look.
        eventually(lambda count=count: len(collection.GetDriftPolicy().refits) == count)
    assert "drifted" in collection.GetDriftPolicy().refits[0].reason
    kept = {version.number for version in collection.ListVersions().versions}
    assert kept == {1, 2, 4, 5, 6}


def test_refusals(api, rng):
    collection = fitted(api, cone(rng, 200, 16))
    collection.Upsert(records=with_payloads(cone(rng, 60, 16), ids("n", 60), doc=[0, 1, 2] * 20))
    for width in (0, -1, float("nan")):
        with fails("INVALID_ARGUMENT", "width", "above zero"):
            drift(collection, test={"width": width})
    with fails("FAILED_PRECONDITION", "too few groups", "3 values"):
        drift(collection, test={"group_field": "doc"})
    with fails("INVALID_ARGUMENT", "group field", "dco"):
        drift(collection, test={"group_field": "dco"})
    with fails("INVALID_ARGUMENT", "dimension 4"):
        drift(collection, other_collection=api.create(4).name)
    with fails("FAILED_PRECONDITION", "evaluation set"):
        collection.SetDriftPolicy(policy={"refit_on_drift": True})
    with fails("INVALID_ARGUMENT", "above 1"):
        collection.SetDriftPolicy(policy={"refit_on_growth": 1})


def test_the_commands(api, cli, rng):
    collection = fitted(api, cone(rng, 300, 16))
    collection.upsert(foreign(rng, 100), ids("odd", 100))
    (line,) = cli.json("drift", collection.name, "--version", 2)
    assert (line["drifted"], line["p_value"], line["comparison"]) == (True, 0.001, "since_fit")
    assert cli("drift", collection.name).startswith("Drifted: 100 new records")

    cli("drift-policy", collection.name, "--min-effect", 9)
    assert cli.json("drift-policy", collection.name)[0]["policy"]["test"]["min_effect"] == 9
    assert cli("drift", collection.name).startswith("No drift")
    assert "No drift policy" in cli("drift-policy", collection.name, "--clear")
    cli("accept-drift", collection.name)
    assert "too few new records" in cli.run("drift", collection.name).stderr


def test_a_fit_that_is_not_promoted_does_not_end_an_alarm(api, rng):
    collection = api.load(cone(rng, 500, 16))
    collection.fit("center")
    collection.upsert(foreign(rng, 200), ids("new", 200))
    collection.fit("center")
    assert drift(collection).drifted


def test_a_fit_on_another_collection_keeps_none_of_its_vectors(api, rng):
    collection, other = api.load(cone(rng, 500, 16)), api.load(foreign(rng, 500))
    collection.Promote(version=collection.fit("center", source_collection=other.name))
    collection.upsert(cone(rng, 200, 16), ids("new", 200))
    assert not drift(collection).drifted
    with fails("INVALID_ARGUMENT", "docid"):
        collection.SetDriftPolicy(policy={"test": {"group_field": "docid"}})
