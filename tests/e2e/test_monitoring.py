"""Metrics and the log, against what the API itself says."""

import json
import re
from types import SimpleNamespace

import grpc
import pytest

from support.client import Api, eventually, fails
from support.data import cone
from support.http import Http
from support.paths import ROOT
from support.programs import PATIENCE_SECONDS, Server


@pytest.fixture
def start(tmp_path):
    servers = []

    def start(*flags):
        with (tmp_path / "log").open("w") as log:
            servers.append(Server(tmp_path / "data", "--http", "127.0.0.1:0", *flags, stderr=log))
        return SimpleNamespace(
            api=Api(servers[0]),
            http=Http(servers[0].http_address),
            log=lambda: [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()],
        )

    yield start
    assert servers[0].stop() == 0


def test_metrics_agree_with_the_api_and_the_docs(start, rng):
    site = start()
    docs = site.api.load(cone(rng, 9000, 16))
    docs.Promote(version=docs.fit("zca", index={"kind": "scan"}))
    docs.search(["1", "2", "3"])
    site.http.Search(collection=docs.name, queries=[{"id": "1"}], min_cosine=1)
    with fails("NOT_FOUND"):
        docs.search(["nobody"])

    def of_docs(name, **labels):
        return site.http.metric(f"isotrope_{name}", collection=docs.name, **labels)

    def of_search(name, **labels):
        return site.http.metric(f"isotrope_{name}", method="Search", **labels)

    assert (
        of_search("requests_total", code="OK") == of_search("requests_total", transport="grpc") == 2
    )
    assert of_search("request_duration_seconds_count") == 3
    assert (of_docs("search_queries_total"), of_docs("search_empty_results_total")) == (4, 1)
    assert (of_docs("collection_records"), of_docs("live_version")) == (9000, 2)
    assert (of_docs("jobs", state="succeeded"), of_docs("jobs")) == (1, 1)
    baseline = docs.search_one("1").baseline
    assert of_docs("baseline_mean") == pytest.approx(baseline.mean)
    assert of_docs("baseline_stddev") == pytest.approx(baseline.stddev)
    assert of_docs("recall_measured") == pytest.approx(docs.version().plan.measured_recall)
    eventually(lambda: docs.search_one("1") and of_docs("recall_sampled"))

    docs.upsert(cone(rng, 1000, 16)[:, ::-1], range(9000, 10000))
    eventually(lambda: of_docs("drift_detected", of="records"))
    assert of_docs("drift_p_value", of="records") == docs.GetDrift().records.p_value

    page = (ROOT / "docs/monitoring.md").read_text()
    served = set(re.findall(r"# TYPE (\w+)", site.http.get("/metrics").text))
    of_nodes = {"isotrope_store_up"}
    assert served | of_nodes == set(re.findall(r"`((?:isotrope|process)_\w+)`", page))


def test_labels_hold_only_collections_that_exist(start):
    site = start()
    gone = site.api.load([[1, 0], [0, 1]])
    gone.search(["0"])
    assert gone.name in site.http.get("/metrics").text
    gone.DropCollection()
    site.http.post("Search", {"collection": "made-up"})
    site.http.post("MadeUp", {})
    assert not re.search(f"{gone.name}|made.?up", site.http.get("/metrics").text, re.IGNORECASE)


def test_slow_calls_are_logged_by_shape_with_no_content(start):
    site = start("--slow-query-ms", 0)
    docs = site.api.create(2)
    record = {"id": "secret", "vector": [0.4242, 1], "text": "secret", "payload": {"secret": 1}}
    site.http.Upsert(collection=docs.name, records=[record])
    query = {"queries": [{"vector": [0.4242, 1]}] * 3, "k": 7, "experiment_key": "secret"}
    reply = site.http.post("Search", {"collection": docs.name} | query, {"X-Request-Id": "mine-1"})
    assert reply.headers["X-Request-Id"] == "mine-1"
    site.http.post("Search", {"secret": 1}, {"X-Request-Id": 'a "secret"'})
    site.http.post("Search", {"collection": docs.name, "queries": [{"id": "secret 2"}]})
    site.http.post("Count", {"collection": "a secret\n"})

    (line,) = (line for line in site.log() if line.get("request_id") == "mine-1")
    assert (line["event"], line["method"], line["collection"]) == ("slow_call", "Search", docs.name)
    assert line["shape"] == {"queries": 3, "k": 7, "experiment_key": True}
    assert line["ms"] >= line["queued_ms"] >= 0
    assert not re.search("secret|0.4242", json.dumps(site.log()))


def test_by_default_changes_and_failures_are_logged_under_the_id_that_the_client_got(start):
    site = start("--slow-query-ms", 1e9)
    site.api.load([[1, 0]]).Count()
    count = site.api.channel.unary_unary("/isotrope.v1.RecordService/Count")
    with pytest.raises(grpc.RpcError) as caught:
        count(b"", timeout=PATIENCE_SECONDS)
    started, created, failed = site.log()
    assert (started["event"], created["method"]) == ("started", "CreateCollection")
    assert failed["code"] == "NOT_FOUND"
    assert failed["request_id"] == dict(caught.value.trailing_metadata())["x-request-id"]
