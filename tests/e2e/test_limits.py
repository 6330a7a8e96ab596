"""The stated limits, the memory budget and overload, on servers with little memory."""

import json
import re
from pathlib import Path

import grpc
import numpy as np
import pytest

from support.client import Api, as_records, eventually, fails
from support.data import cone
from support.http import Http
from support.load import slow_search
from support.programs import PATIENCE_SECONDS
from support.stubs import pb

MIB = 2**20

pytestmark = pytest.mark.release_build


def peak_memory(server):
    """The most that the process has held, less the pages of its libraries."""
    status = Path(f"/proc/{server.pid}/status").read_text()
    peak, of_files = (re.search(rf"{name}:\s*(\d+)", status)[1] for name in ("VmHWM", "RssFile"))
    return (int(peak) - int(of_files)) * 1024


@pytest.fixture
def capped(start_server):
    """`capped(mib)` is a server with that budget, which must stay within the container that would
    give it that budget by default.
    """
    started = []

    def start(mib):
        server = start_server("--memory", f"{mib}MiB", "--threads", 2, "--http", "127.0.0.1:0")
        started.append((server, mib * MIB / 0.8))
        return Api(server), Http(server.http_address)

    yield start
    for server, cap in started:
        assert peak_memory(server) < cap


def test_each_limit_is_named_and_costs_little_memory(capped, rng):
    api, http = capped(256)
    collection = api.load(cone(rng, 300, 4))

    def upsert(**fields):
        collection.Upsert(records=[{"id": "a", "vector": [1] * 4} | fields])

    nested = {"condition": {"field": "a", "exists": True}}
    for _ in range(40):
        nested = {"negated": nested}
    one = [{"id": "0"}]
    for limit, attempt in [
        (8192, lambda: api.create(8193)),
        (16384, lambda: collection.Search(queries=one, k=16385)),
        (16384, lambda: collection.Search(queries=one * 16385)),
        (4194304, lambda: collection.Search(queries=one * 16384, k=300)),
        (1024, lambda: upsert(id="i" * 1025)),
        (MIB, lambda: upsert(text="t" * (MIB + 1))),
        (MIB, lambda: upsert(payload=f'{{"a": "{"p" * MIB}"}}')),
        (64, lambda: upsert(payload='{"a":' * 70 + "1" + "}" * 70)),
        (32, lambda: collection.Count(filter=nested)),
        (64 * MIB, lambda: upsert(text="t" * 64 * MIB)),
    ]:
        with pytest.raises(grpc.RpcError, match=rf"details = .*\b{limit}\b"):
            attempt()
    for body in b" " * (64 * MIB + 1), iter([b" " * MIB] * 65):  # With a length, and in chunks.
        reply = http.post("Count", body)
        assert (reply.status, str(64 * MIB) in reply.json["message"]) == (413, True)
    assert collection.Count().count == 300


def test_the_limits_on_versions_and_jobs_cost_little_memory(capped, rng):
    api, _ = capped(256)
    collection = api.load(cone(rng, 20, 2))
    for _ in range(255):
        collection.fit("center")
    with fails("RESOURCE_EXHAUSTED", "versions", 256):
        collection.Fit(spec="center")

    busy = api.load(cone(rng, 100, 512))
    with fails("RESOURCE_EXHAUSTED", "jobs", 64):
        for _ in range(200):
            busy.Fit(spec="zca")


def test_a_small_request_that_would_unfold_past_the_budget_is_refused_unparsed(capped):
    api, http = capped(128)
    search = api.channel.unary_unary("/isotrope.v1.SearchService/Search")
    with fails("RESOURCE_EXHAUSTED", "memory budget", "128 MiB"):
        search(b"\x12\x00" * 8_000_000, timeout=PATIENCE_SECONDS)  # Empty queries.
    reply = http.post("Search", '{"queries": [' + "{}," * 5_000_000 + "{}]}")
    assert (reply.status, "memory budget" in reply.json["message"]) == (429, True)


def test_large_requests_at_once_stay_within_the_budget(capped):
    api, _ = capped(640)
    request = pb.GetRequest(collection="none", ids=["i" * 1000] * 30_000).SerializeToString()
    get = api.channel.unary_unary("/isotrope.v1.RecordService/Get")
    calls = [get.future(request, timeout=PATIENCE_SECONDS) for _ in range(36)]
    codes = {call.code().name for call in calls}
    assert codes <= {"NOT_FOUND", "RESOURCE_EXHAUSTED", "UNAVAILABLE"}
    eventually(lambda: get.future(b"", timeout=PATIENCE_SECONDS).code().name == "NOT_FOUND")


def test_a_full_server_refuses_growth_but_answers_and_lets_room_be_made(capped, rng):
    api, http = capped(160)
    small = api.load(cone(rng, 100, 600))  # Its matrices take megabytes.
    unloaded = small.fit("zca")
    small.UnloadVersion(version=unloaded)
    large = api.create(2)

    def grow(start, count):
        ids = range(start, start + count)
        large.Upsert(records=[{"id": str(i), "vector": [1, i], "text": "t" * 50_000} for i in ids])

    written = 0
    with fails("RESOURCE_EXHAUSTED", "memory budget", "160 MiB"):
        for _ in range(200):
            grow(written, 20)
            written += 20
    assert large.Count().count == written > 500  # Nothing of a refused batch is kept.

    for attempt in (
        lambda: small.Fit(spec="zca"),
        lambda: small.LoadVersion(version=unloaded),
        lambda: small.Promote(version=unloaded),
        lambda: large.UpdatePayload(ids=list(map(str, range(400))), payload='{"a": 1}'),
        lambda: large.Search(queries=[{"id": "0"}], k=500, with_text=True),
    ):
        with fails("RESOURCE_EXHAUSTED", "memory budget"):
            attempt()
    assert http.metric("isotrope_refusals_total", reason="memory") == 6
    assert len(small.search_one("0").hits) == 10
    assert large.Delete(ids=["0"]).deleted == 1

    large.DropCollection()
    eventually(lambda: http.metric("isotrope_memory_reserved_bytes") == 0)
    eventually(lambda: http.post("Fit", {"collection": small.name, "spec": "zca"}).status == 200)


def test_a_fit_that_would_not_fit_is_refused_before_it_is_a_job(capped):
    api, _ = capped(256)
    wide = api.create(8192)
    with fails("RESOURCE_EXHAUSTED", "memory budget"):
        wide.Upsert(records=as_records(np.ones((1, 8192))))
    with fails("RESOURCE_EXHAUSTED", "job", "memory budget"):
        wide.Fit(spec="zca")
    assert not wide.ListJobs().jobs


@pytest.fixture
def busy(start_server, rng):
    """A server of one thread and three places in each queue, and a search that occupies it."""
    server = start_server("--threads", 1, "--queue", 3, "--http", "127.0.0.1:0")
    api = Api(server)
    search = api.channel.unary_unary("/isotrope.v1.SearchService/Search")
    fields = slow_search(api, rng)
    request = pb.SearchRequest(**fields).SerializeToString()
    return api, Http(server.http_address), fields, lambda timeout: search.future(request, timeout)


def test_a_full_queue_refuses_on_both_ports_and_cancelled_calls_free_it(busy):
    api, http, _, search = busy
    calls = [search(PATIENCE_SECONDS) for _ in range(4)]
    eventually(lambda: http.metric("isotrope_requests_in_flight", lane="quick") == 4)
    with fails("RESOURCE_EXHAUSTED", "overloaded"):
        api.ListCollections()
    assert http.post("ListCollections", {}).status == 429
    assert http.metric("isotrope_refusals_total", reason="queue") == 2
    api.create(1)  # Writes have a queue of their own.

    for call in reversed(calls):
        call.cancel()
    eventually(
        lambda: http.metric("isotrope_requests_total", method="Search", code="CANCELLED") == 4
    )
    assert api.ListCollections().collections


def test_an_expired_call_stops_computing(busy):
    _, http, _, search = busy
    assert search(0.1).code().name == "DEADLINE_EXCEEDED"
    eventually(lambda: http.metric("isotrope_requests_total", method="Search"))
    assert http.metric("isotrope_requests_total", method="Search", code="OK") is None


def test_an_http_call_stops_computing_when_its_client_leaves(busy):
    _, http, fields, _ = busy
    with http.connect() as connection:
        connection.request(
            "POST", "/v1/Search", json.dumps(fields), {"Content-Type": "application/json"}
        )
        eventually(lambda: http.metric("isotrope_requests_in_flight", lane="quick") == 1)
    eventually(lambda: http.metric("isotrope_requests_total", method="Search", code="CANCELLED"))


def test_a_call_that_would_expire_in_the_queue_is_refused_at_once(busy):
    api, http, _, search = busy
    search(PATIENCE_SECONDS).result()  # So that the server knows how long calls take.
    took = http.metric("isotrope_request_duration_seconds_sum", method="Search")
    calls = [search(PATIENCE_SECONDS) for _ in range(3)]
    eventually(lambda: http.metric("isotrope_requests_in_flight", lane="quick") == 3)
    listing = api.channel.unary_unary("/isotrope.v1.CollectionService/ListCollections")
    with fails("RESOURCE_EXHAUSTED", "deadline"):
        listing(b"", timeout=took / 5)
    for call in calls:
        call.cancel()
