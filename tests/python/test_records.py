import datetime as dt
import uuid

import numpy as np
import pandas as pd
import pytest

import isotrope
from isotrope import v1
from support import watch


def test_records_come_back_as_written(docs, rng):
    # Lengths on both sides of each step in the size of a varint.
    texts = ["", None, "北京 😀", *("x" * size for size in (127, 128, 16383, 16384))]
    ids = [f"é{row}" for row in range(len(texts))]
    payloads = [None, {}, {"big": 2**63 + 1}, {"a": {"b": [1, None]}}, {"q": '"\\'}, {}, {}]
    vectors = rng.normal(size=(len(ids), 33)).astype(np.float32)
    assert docs.upsert(ids, vectors, texts, payloads).inserted == len(ids)

    # Protobuf's own parser is the oracle for ours.
    plain = docs.call(v1.GetRequest(ids=ids, with_vector=True)).records
    np.testing.assert_array_equal([list(record.vector) for record in plain], vectors)
    records = docs.get([*ids, "absent"], with_vector=True)
    assert records.ids == ids
    assert records.missing_ids == ["absent"]
    assert records.texts == [record.text for record in records] == [text or "" for text in texts]
    assert records.payloads == [r.payload for r in records] == [each or {} for each in payloads]
    np.testing.assert_array_equal(records.vectors, vectors)
    np.testing.assert_array_equal(records[-1].vector, vectors[-1])
    assert docs.get(ids[0])[0].vector is None


@pytest.mark.parametrize(
    "convert",
    [
        np.float16,
        np.float64,
        np.int8,
        np.asfortranarray,
        np.ndarray.tolist,
        lambda rows: rows.astype(">f4"),
        lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
        lambda rows: pd.Series(list(rows)),
        pd.DataFrame,
    ],
)
def test_any_layout_of_vectors(collection, convert):
    rows = np.arange(1, 13, dtype=np.float32).reshape(4, 3)
    collection.upsert(np.arange(4), convert(rows))
    np.testing.assert_array_equal(collection.get(range(4), with_vector=True).vectors, rows)


def test_one_record_needs_no_lists(collection):
    collection.upsert("abc", [1, 2], "text", {"a": 1})
    assert list(collection.get("abc")) == [isotrope.Record("abc", "text", {"a": 1}, None)]
    assert collection.delete("abc") == 1


def test_a_dataframe_gives_every_column(collection):
    frame = pd.DataFrame({"text": ["a", "b"], "n": [2**60 + 1, 2], "score": [0.5, None]})
    collection.upsert(frame.index, np.eye(2), frame["text"], frame[["n", "score"]])
    records = collection.get([0, 1])
    assert records.texts == ["a", "b"]
    assert records.payloads == [{"n": 2**60 + 1, "score": 0.5}, {"n": 2, "score": None}]


def test_payloads_take_numpy_and_times(collection):
    key = uuid.UUID(int=1)
    noon = dt.datetime(2020, 1, 2, 12, tzinfo=dt.UTC)
    written = [np.int64(2**60 + 1), np.float32(0.1), np.True_, np.arange(2), key, noon, noon.date()]
    times = [np.datetime64("2020-01-02T12:00:00.000000001"), np.datetime64("2020-01-02T12")]
    collection.upsert(key, [1, 2], payloads={"values": written, "times": times})
    assert collection.get(key).payloads[0] == {
        "values": [
            2**60 + 1,
            0.1,
            True,
            [0, 1],
            str(key),
            "2020-01-02T12:00:00+00:00",
            "2020-01-02",
        ],
        "times": ["2020-01-02T12:00:00.000000001Z", "2020-01-02T12:00:00Z"],
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["a"], [[1, 2], [3, 4]]), "1 ids for 2 vectors"),
        ((["a", "b"], [[1, 2], [3]]), "same length"),
        ((["a", "b"], [[1, 2], [3, 4]], ["t"]), "1 texts for 2 vectors"),
        ((["a"], [["x", "y"]]), "real numbers"),
        ((["a"], np.ones((1, 2, 2))), r"shape \(1, 2, 2\)"),
        (([None], [[1, 2]]), "not NoneType"),
        (([1.0], [[1, 2]]), "not float"),
        ((["a"], [[1, 2]], ["\ud800"]), "valid Unicode"),
        ((["a"], [[1, 2]], None, [{"x": float("nan")}]), "payload 0"),
        ((["a"], [[1, 2]], None, [{"x": dt.datetime(2020, 1, 1)}]), "no time zone"),
        ((["a"], [[1, 2]], None, ["{}"]), "must be a dict"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(collection, arguments, cause):
    with pytest.raises(isotrope.InvalidArgumentError, match=cause):
        collection.upsert(*arguments)
    assert not collection.exists()


def test_a_large_upload_is_streamed_in_order(client, docs, rng):
    vectors = rng.normal(size=(3000, 8)).astype(np.float32)
    ids, texts = [*range(2999), 0], ["x" * 5000] * 3000
    called = watch(client)
    result = docs.upsert(ids, vectors, texts)
    assert called.count("StreamUpsert") == 1
    assert (result.inserted, result.replaced) == (2999, 1)
    records = docs.get(range(2999), with_vector=True)
    np.testing.assert_array_equal(records.vectors, vectors[[2999, *range(1, 2999)]])
    pages = list(docs.scroll(with_text=False))
    assert len(pages) == 3
    assert [id for page in pages for id in page.ids] == sorted(map(str, range(2999)))


@pytest.mark.parametrize("fault", ["nan", "zero", "huge", "empty id", "long text"])
def test_a_bad_row_late_in_an_upload_stores_nothing(collection, rng, fault):
    ids, vectors, texts = list(range(900)), rng.normal(size=(900, 8)), ["x" * 5000] * 900
    vectors[888] *= {"nan": np.nan, "zero": 0, "huge": 1e300}.get(fault, 1)
    ids[888] = "" if fault == "empty id" else 888
    texts[888] *= 300 if fault == "long text" else 1
    with pytest.raises(isotrope.InvalidArgumentError, match=r"^record 888 "):
        collection.upsert(ids, vectors, texts)
    assert collection.count() == 0


def test_a_failed_upload_says_how_much_is_stored(docs, rng):
    docs.upsert(1500, np.ones(8))
    with pytest.raises(isotrope.AlreadyExistsError, match="1500") as failure:
        docs.upsert(range(3000), rng.normal(size=(3000, 8)), ["x" * 5000] * 3000, keep_vectors=True)
    assert docs.count() > 1
    assert failure.value.__notes__ == [f"The first {docs.count() - 1} records are stored."]


def test_filters_take_numpy_and_times(docs, rng):
    start = dt.datetime(2020, 1, 1, tzinfo=dt.UTC)
    payloads = [{"n": 2**60 + n, "at": start + dt.timedelta(hours=n)} for n in range(10)]
    docs.upsert(range(10), rng.normal(size=(10, 4)), payloads=payloads)
    in_paris = dt.datetime(2020, 1, 1, 4, tzinfo=dt.timezone(dt.timedelta(hours=1)))
    assert docs.count({"at": {"$lt": in_paris}}) == 3
    assert docs.count({"at": {"$gte": np.datetime64("2020-01-01T08")}}) == 2
    assert docs.count({"n": {"$in": 2**60 + np.array([1, 5, 50])}}) == 2
    assert docs.delete(filter={"n": {"$gt": np.int64(2**60 + 5)}}) == 4
    with pytest.raises(isotrope.InvalidArgumentError, match=r"\$near"):
        docs.count({"n": {"$near": 1}})


def test_no_ids_choose_no_records(docs):
    docs.upsert("a", [1, 2], payloads={"n": 1})
    assert docs.delete([], filter={"n": 1}) == 0
    assert docs.update_payload({"n": 2}, [], filter={"n": 1}).updated == 0
    for nothing_chosen in ({}, {"filter": {}}):
        with pytest.raises(isotrope.InvalidArgumentError):
            docs.delete(**nothing_chosen)
    assert docs.get("a").payloads == [{"n": 1}]


def test_replace_and_update_payload(docs):
    docs.replace({"doc": 1}, ["a", "b"], np.eye(2), payloads=[{"doc": 1}] * 2)
    assert docs.replace({"doc": 1}, "c", [1, 1], "new", {"doc": 1, "old": True}).deleted == 2
    docs.update_payload({"old": None, "seen": 3}, "c")
    assert docs.get(["a", "b", "c"]).payloads == [{"doc": 1, "seen": 3}]
    assert docs.replace({"doc": 1}, [], []).deleted == 1


def test_tenants_see_only_their_own(docs):
    acme, other = docs.for_tenant("acme"), docs.for_tenant(7)
    acme.upsert("a", [1, 0], "acme's")
    other.upsert("a", [0, 1], "other's")
    assert acme.search([0, 1]).texts == ["acme's"]
    assert (docs.count(), acme.delete(all=True), other.get("a").texts) == (2, 1, ["other's"])
    for nobody in ("", None):
        with pytest.raises(isotrope.InvalidArgumentError, match="tenant"):
            docs.for_tenant(nobody)
    with pytest.raises(isotrope.InvalidArgumentError, match="every tenant"):
        acme.drop()


def test_a_tenant_is_refused_what_concerns_others(docs, rng):
    acme = docs.for_tenant("acme")
    assert not acme.exists()
    acme.upsert(["a", "b", "c"], [[1, 0], [1, 0.01], [0, 1]])
    docs.for_tenant("other").upsert(range(9), rng.normal(size=(9, 2)))
    version = docs.fit("center", tenant="other")
    for operation, *args in [
        *((name,) for name in ("describe", "drift", "unusual_queries", "jobs", "versions")),
        ("report", docs.jobs()[-1]),
        ("evaluate", isotrope.evaluation_set(label_field="tenant")),
        ("fit", "center"),
        ("promote", version),
        ("call", v1.ListCollectionsRequest()),
    ]:
        with pytest.raises(isotrope.InvalidArgumentError, match="every tenant"):
            getattr(acme, operation)(*args)
    with pytest.raises(isotrope.InvalidArgumentError, match="not 'other'"):
        acme.for_tenant("other")
    with pytest.raises(isotrope.InvalidArgumentError, match="not 'other'"):
        acme.call(v1.CountRequest(tenant="other"))

    assert docs.describe().live_version == 1
    assert acme.exists()
    assert [page.ids for page in acme.for_tenant("acme").scroll(page_size=2)] == [["a", "b"], ["c"]]
    (pair,) = acme.find_duplicates(min_cosine=0.99).pairs
    assert {pair.first, pair.second} == {"a", "b"}


@pytest.mark.parametrize("bad", [{"org": "a/b"}, {"org": 1.255}, {"gro": "abc"}])
def test_a_bad_tenant_in_a_late_row_stores_nothing(collection, bad):
    collection.create(384, tenant_field="org")
    payloads = [bad if row == 2400 else {"org": f"{row:03x}"} for row in range(2500)]
    with pytest.raises(isotrope.InvalidArgumentError, match="record 2400"):
        collection.upsert(range(2500), np.ones((2500, 384)), payloads=payloads)
    assert collection.count() == 0


def test_pages_never_come_from_two_collections(server, name):
    old, new = server.collection(f"{name}-old"), server.collection(f"{name}-new")
    for each in (old, new):
        each.upsert(range(4), np.eye(4))
    server.set_alias(name, old.name)
    pages = server.collection(name).scroll(page_size=2)
    next(pages)
    server.set_alias(name, new.name)
    with pytest.raises(isotrope.AbortedError, match=f"from {old.name} to {new.name}"):
        next(pages)

    pages = old.scroll(page_size=2)
    next(pages)
    old.drop()
    old.upsert(range(4), np.eye(4))
    with pytest.raises(isotrope.AbortedError, match="made anew"):
        next(pages)


def test_every_evaluation_query_can_name_its_tenant():
    labels = isotrope.evaluation_set(
        [[1, 0]], payloads={"org": "a"}, unanswerable=[[0, 1]], unanswerable_payloads={"org": "b"}
    )
    payloads = [query.payload for query in (*labels.queries, *labels.unanswerable)]
    assert payloads == ['{"org":"a"}', '{"org":"b"}']
