"""The HTTP port, against gRPC and protobuf's own JSON mapping."""

import base64
import json
import os
import re
import subprocess

import jsonschema
import openapi_spec_validator
import pytest
from google.protobuf.json_format import MessageToDict

from support.client import Api, as_queries
from support.data import cone
from support.http import Http
from support.paths import ROOT
from support.programs import PATIENCE_SECONDS, Server
from support.stubs import SERVICES

UNARY = [m.name for service in SERVICES for m in service.methods if not m.client_streaming]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = "--http", "127.0.0.1:0", "--http-names", "search.example"
    server = Server(tmp_path_factory.mktemp("data"), *flags)
    yield server
    assert server.stop() == 0


@pytest.fixture(scope="module")
def api(server):
    return Api(server)


@pytest.fixture(scope="module")
def http(server):
    return Http(server.http_address)


@pytest.fixture(scope="module")
def openapi(http):
    return http.get("/openapi.json").json


def by_protobuf(message):
    """The standard mapping, but for an empty payload."""
    fields = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return json.dumps(fields).replace('"payload": ""', '"payload": {}')


def rounded(text):
    return json.loads(text, parse_float=lambda digits: pytest.approx(float(digits), rel=1e-6))


def test_replies_are_protobufs_mapping_and_fit_the_openapi_document(api, http, openapi, rng):
    collection = api.load(cone(rng, 200, 8))
    collection.fit("zca")
    for method, fields in {
        "Search": {"queries": [{"id": "3"}], "version": "2", "k": 3},
        "DescribeCollection": {},
        "ListVersions": {},
        "ListJobs": {},
        "Diagnose": {},
        "GetStatistics": {"baseline": {"kind": "BASELINE_KIND_CORPUS"}},
        "Scroll": {"limit": 2, "with_vector": True},
        "ExportVersion": {"version": "2"},
    }.items():
        reply = getattr(http, method)(collection=collection.name, **fields)
        assert reply == rounded(by_protobuf(getattr(collection, method)(**fields))), method
        schema = {"$ref": f"#/components/schemas/{method}Response"}
        jsonschema.validate(reply, schema | {"components": openapi["components"]})


def test_vectors_are_bare_arrays_and_lose_no_bit(api, http, rng):
    rows = cone(rng, 50, 33).astype("float32")
    collection = api.create(33)
    records = [{"id": str(i), "vector": row} for i, row in enumerate(rows.tolist())]
    http.Upsert(collection=collection.name, records=records)
    assert list(collection.stored()["7"].vector) == rows[7].tolist()
    (record,) = http.Get(collection=collection.name, ids=["7"], with_vector=True)["records"]
    assert (rows[7].dtype.type(record["vector"]) == rows[7]).all()

    reply = http.Search(collection=collection.name, queries=[{"vector": rows[0].tolist()}])
    assert reply == rounded(by_protobuf(collection.Search(queries=as_queries(rows[:1]))))
    (applied,) = http.Apply(collection=collection.name, vectors=[rows[0].tolist()])["vectors"]
    assert applied == pytest.approx(collection.apply(rows[:1])[0])


def test_payloads_and_text_come_back_exactly(api, http):
    collection = api.create(1)
    payload = '{"big": 18446744073709551615, "odd":9007199254740993, "n": {"x": [1.10, "}"]}}'
    text = 'a "quote", a \\, \x00\x1f\n, é and 🙂'
    record = f'{{"id": "a", "vector": [1], "text": {json.dumps(text)}, "payload": {payload} }}'
    body = f'{{"collection": "{collection.name}", "records": [{record}]}}'
    assert http.post("Upsert", "\ufeff" + body + "\r\n").status == 200
    assert collection.stored()["a"].payload == payload
    reply = http.post("Get", {"collection": collection.name, "ids": ["a"]})
    assert payload in reply.text
    assert reply.json["records"][0]["text"] == text


def test_bytes_are_base64(api, http, rng):
    collection = api.load(cone(rng, 50, 4))
    exported = collection.ExportVersion(version=collection.fit("zca")).safetensors
    encoded = base64.b64encode(exported).decode()
    http.ImportVersion(collection=collection.name, safetensors=encoded)
    imported = collection.version_made_by(collection.ListJobs().jobs[-1])
    assert collection.version(imported).spec == collection.version("2").spec


@pytest.mark.parametrize("revision", [2**64 - 1, str(2**64 - 1)])
def test_a_64_bit_integer_is_read_exactly(api, http, revision):
    reply = http.post("Count", {"collection": api.create(1).name, "minRevision": revision})
    assert (reply.status, reply.json["code"]) == (503, "UNAVAILABLE")
    assert str(revision) in reply.json["message"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"colection": "a"}', 'the request has no field "colection"'),
        ('{"queries": [{}, {"vectr": []}]}', 'queries[1] has no field "vectr"'),
        ('{"queries": [{"vector": [1, "x"]}]}', "queries[0].vector[1] must be a number"),
        ('{"queries": [{"vector": [NaN]}]}', "queries[0].vector[0] must be a number"),
        ('{"queries": [{"vector": [1], "id": "a"}]}', "not both"),
        ('{"queries": {}}', "queries must be an array"),
        ('{"k": -1}', "k must be a whole number from 0 to 4294967295"),
        ('{"k": 1.5}', "k must be a whole number"),
        ('{"k": [1]}', "k must be a whole number"),
        ('{"k": 1, "k": 2}', 'has "k" twice'),
        ('{"exact": "yes"}', "exact must be true or false"),
        ('{"baseline": {"kind": "query"}}', "baseline.kind must be one of BASELINE_KIND_"),
        ('{"filter": "year"}', "filter must be an object"),
        ('{"collection": "\\ud800"}', "collection must be a string of valid Unicode"),
        (b'{"collection": "\xff"}', "not valid JSON"),
        ('{"collection": "a"', "not valid JSON"),
        ('{"collection": "a" "k": 1}', "not valid JSON"),
        ('{"collection": "a"} {}', "not valid JSON"),
        ("[]", "must be a JSON object"),
    ],
)
def test_a_bad_body_names_its_fault(http, body, message):
    reply = http.post("Search", body)
    assert (reply.status, reply.json["code"]) == (400, "INVALID_ARGUMENT")
    assert message in reply.json["message"]


def test_errors_carry_the_grpc_code_and_message(api, http):
    missing = http.post("Count", {"collection": "nowhere", "filter": None})
    assert (missing.status, missing.json["code"]) == (404, "NOT_FOUND")
    assert '"nowhere"' in missing.json["message"]
    taken = http.post("CreateCollection", {"collection": api.create(1).name, "dimension": 1})
    assert (taken.status, taken.json["code"]) == (409, "ALREADY_EXISTS")
    assert http.post("Serch", {}).json["code"] == "NOT_FOUND"
    assert http.get("/v1/ListCollections").status == 405
    assert http.get("/nothing").json["code"] == "NOT_FOUND"


def test_the_openapi_document_is_valid_and_complete(http, openapi):
    openapi_spec_validator.validate(openapi)
    assert set(openapi["paths"]) == {f"/v1/{method}" for method in UNARY}
    schemas = openapi["components"]["schemas"]
    assert schemas["SearchRequest"]["properties"]["k"]["description"].startswith("The most hits")
    for schema in schemas.values():
        assert all(field["description"] for field in schema.get("properties", {}).values())


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example:80"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({"Content-Type": "application/json; charset=utf-8"}, 200),
        ({"Host": "localhost:8080", "Origin": "http://localhost:8080"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "search.example", "Origin": "https://search.example"}, 200),
    ],
    ids=str,
)
def test_only_the_servers_own_pages_may_call_it(api, http, headers, status):
    name = api.create(1).name
    reply = http.post("DropCollection", {"collection": name}, headers)
    assert reply.status == status
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert (name in [c.name for c in api.ListCollections().collections]) == (status != 200)


def test_the_page_may_run_only_its_own_scripts(http):
    page = http.get("/")
    assert page.headers["Content-Type"].startswith("text/html")
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    assert http.get("/metrics", {"Host": "rebound.example"}).status == 403
    assert http.get("/healthz").status == http.get("/readyz").status == 200


def test_the_curl_examples_in_the_docs_run(server):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.DOTALL)
    script = "\n".join(block for block in blocks if "call " in block)
    output = subprocess.check_output(
        ["bash", "-ec", script.replace("127.0.0.1:8080", server.http_address)],
        env={"PATH": os.environ["PATH"]},  # Without any proxy settings.
        timeout=PATIENCE_SECONDS,
    )
    _, upserted, filtered, _, job, centred = map(json.loads, output.splitlines())
    assert upserted["inserted"] == "3"
    hits = filtered["results"][0]["hits"]
    assert [(hit["id"], hit["payload"]["year"]) for hit in hits] == [("a", 2021), ("c", 2024)]
    assert job["job"]["state"] == "JOB_STATE_SUCCEEDED"
    assert centred["version"] == 2
