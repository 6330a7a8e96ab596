"""Bad input gets its status, names the culprit and the cause, and changes nothing."""

from math import inf, nan

import pytest

from support.client import as_queries, as_records, as_vectors, fails
from support.data import cone

DIMENSION = 13
GOOD = [1.0] * DIMENSION
BAD_VECTORS = {
    "too few": (GOOD[:11], ["11", "13"]),
    "too many": (GOOD * 2, ["26", "13"]),
    "missing": ([], ["13"]),
    "nan": ([*GOOD[1:], nan], ["nan"]),
    "infinity": ([inf, *GOOD[1:]], ["infinity"]),
    "minus infinity": ([-inf, *GOOD[1:]], ["infinity"]),
    "zero": ([0.0] * DIMENSION, ["zeros"]),
    "tiny": ([1e-30] * DIMENSION, ["short"]),
    "huge": ([1e30] * DIMENSION, ["long"]),
}
bad_vectors = pytest.mark.parametrize(("vector", "cause"), BAD_VECTORS.values(), ids=BAD_VECTORS)

# Every call that takes vectors, given some.
CALLS = {
    "Upsert": lambda rows: {"records": [{"id": str(i), "vector": v} for i, v in enumerate(rows)]},
    "Search": lambda rows: {"queries": as_queries(rows)},
    "Apply": lambda rows: {"vectors": [{"values": row} for row in rows]},
    "PutReferenceSet": lambda rows: {"name": "set", **CALLS["Apply"](rows)},
    "GetStatistics": lambda rows: {"query": as_queries(rows)[-1]},
    "ConvertThreshold": lambda rows: {"z": 1, "query": as_queries(rows)[-1]},
    "RecommendThreshold": lambda rows: {
        "real_queries": as_queries(rows[:1]),
        "off_topic_queries": as_queries(rows),
    },
}


@pytest.fixture
def collection(api, rng):
    """A collection that the test must leave as it was."""
    collection = api.load(cone(rng, 40, DIMENSION))
    before = collection.stored(), collection.Count()
    yield collection
    assert (collection.stored(), collection.Count()) == before


def upsert_among_good_records(collection, record):
    replacement, newcomer = as_records([GOOD, GOOD], ["0", "new"])
    collection.Upsert(records=[replacement, newcomer, record])


@bad_vectors
def test_a_bad_vector_spoils_its_batch(collection, vector, cause):
    with fails("INVALID_ARGUMENT", "culprit", *cause):
        upsert_among_good_records(collection, {"id": "culprit", "vector": vector})


@pytest.mark.parametrize("id_", ["", "x" * 1025], ids=["empty", "long"])
def test_a_bad_id_is_named_by_its_place(collection, id_):
    with fails("INVALID_ARGUMENT", "id", "2"):
        upsert_among_good_records(collection, {"id": id_, "vector": GOOD})


@pytest.mark.parametrize("payload", ["{", "[1]", "3", '{"a": 1} x', '{"a": nan}'])
def test_a_payload_must_be_a_json_object(collection, payload):
    with fails("INVALID_ARGUMENT", "culprit", "payload"):
        upsert_among_good_records(collection, {"id": "culprit", "vector": GOOD, "payload": payload})


@bad_vectors
@pytest.mark.parametrize("rpc", CALLS)
def test_every_call_refuses_a_bad_vector(collection, rpc, vector, cause):
    with fails("INVALID_ARGUMENT", *cause):
        getattr(collection, rpc)(**CALLS[rpc]([GOOD, vector]))


@pytest.mark.parametrize("rpc", CALLS)
def test_every_call_must_name_the_encoder(api, rng, rpc):
    call = getattr(api.load(cone(rng, 40, DIMENSION), encoder="e5-small"), rpc)
    request = CALLS[rpc]([GOOD])
    with fails("INVALID_ARGUMENT", "e5-small", "minilm"):
        call(encoder="minilm", **request)
    with fails("INVALID_ARGUMENT", "e5-small"):
        call(**request)
    call(encoder="e5-small", **request)


@pytest.mark.parametrize("version", ["99", "canary"])
@pytest.mark.parametrize(
    ("rpc", "request_"),
    [
        *((rpc, CALLS[rpc]([GOOD])) for rpc in CALLS if rpc not in ("Upsert", "PutReferenceSet")),
        *((f"{verb}Version", {}) for verb in ("Describe", "Delete", "Unload", "Load", "Export")),
        ("Diagnose", {}),
        ("Promote", {}),
        ("SetLabel", {"label": "other"}),
    ],
)
def test_an_unknown_version_is_not_found(collection, rpc, request_, version):
    with fails("NOT_FOUND", version):
        getattr(collection, rpc)(version=version, **request_)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("", "spec"),
        ("whiten", "whiten"),
        ("zca:powr=1", "powr"),
        ("zca:power", "power"),
        ("zca:power=lots", "lots"),
        ("zca:power=nan", "power"),
        ("zca:power=-1", "power"),
        ("zca:power=1,power=0", "power"),
        ("zca:shrinkage=2", "shrinkage"),
        ("zca:floor=-1", "floor"),
        ("zca:ridge=-1", "ridge"),
        ("zca:normalize=maybe", "normalize"),
        ("center:k=3", "k"),
        ("abtt:k=1.5", "1.5"),
        ("abtt:k=13", "13"),
        ("pca:dims=0", "dims"),
        ("pca:dims=14", "14"),
    ],
)
def test_a_bad_spec_starts_no_job(collection, spec, cause):
    with fails("INVALID_ARGUMENT", cause):
        collection.Fit(spec=spec)


@pytest.mark.parametrize(
    ("rpc", "request_", "cause"),
    [
        ("Search", {}, "queries"),
        ("Search", {"queries": [{}]}, "query"),
        ("Search", {"queries": [{"id": "0"}], "k": 0}, "k"),
        ("Search", {"queries": [{"id": "0"}], "k": 16385}, "16385"),
        ("Search", {"queries": [{"id": "0"}], "min_z": nan}, "min_z"),
        ("Search", {"queries": [{"id": "0"}], "min_cosine": nan}, "min_cosine"),
        ("Search", {"queries": [{"id": "0"}], "baseline": {"kind": 99}}, "baseline"),
        ("GetStatistics", {"quantiles": [1.5]}, "quantile"),
        ("GetStatistics", {"quantiles": [nan]}, "quantile"),
        ("GetStatistics", {"bins": 0}, "bins"),
        ("GetStatistics", {"bins": 1001}, "bins"),
        ("GetStatistics", {"sampling": {"records": 1}}, "records"),
        ("GetStatistics", {"sampling": {"records": 32769}}, "records"),
        ("GetStatistics", {"baseline": {"kind": "BASELINE_KIND_QUERY"}}, "query"),
        ("GetStatistics", {"baseline": {"kind": "BASELINE_KIND_REFERENCE_SET"}}, "reference"),
        ("ConvertThreshold", {}, "threshold"),
        ("ConvertThreshold", {"z": nan}, "z"),
        ("ConvertThreshold", {"cosine": 1.5}, "cosine"),
        ("ConvertThreshold", {"share": 0}, "share"),
        ("ConvertThreshold", {"share": 1.5}, "share"),
        ("ConvertThreshold", {"chance_matches": -1}, "chance_matches"),
        ("RecommendThreshold", {"real_queries": [{"id": "0"}]}, "topic"),
        ("PutReferenceSet", {"name": "set"}, "vectors"),
        ("PutReferenceSet", {"name": "a set", "vectors": as_vectors([GOOD])}, "name"),
        ("SetLabel", {"label": "7", "version": "1"}, "label"),
        ("Fit", {"spec": "zca", "index": {"recall_target": 1}}, "recall_target"),
        ("Fit", {"spec": "zca", "index": {"kind": "Nonsense32"}}, "Nonsense32"),
    ],
)
def test_a_bad_option_is_named(collection, rpc, request_, cause):
    with fails("INVALID_ARGUMENT", cause):
        getattr(collection, rpc)(**request_)
