"""The server as a process: starting, stopping, and gRPC's standard services."""

import contextlib
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.client import Api, Collection, eventually
from support.data import cone
from support.http import Http
from support.load import slow_search
from support.paths import BIN, ROOT
from support.programs import PATIENCE_SECONDS, Cli, Server, refusal, server_command
from support.stubs import SERVICES


def grpcurl(*args):
    command = [Path(sys.prefix) / "bin" / "grpcurl", "-plaintext", *args]
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS)


def test_health_says_serving(api):
    check = api.channel.unary_unary("/grpc.health.v1.Health/Check")
    assert check(b"", timeout=PATIENCE_SECONDS) == b"\x08\x01"  # status: SERVING


def test_reflection_lets_a_client_work_without_the_protos(server, api):
    assert {service.full_name for service in SERVICES} <= set(
        grpcurl(server.address, "list").split()
    )
    request = f'{{"collection": "{api.load([[1], [2], [3]]).name}"}}'
    reply = grpcurl("-d", request, server.address, "isotrope.v1.RecordService/Count")
    assert '"count": "3"' in reply


def test_a_second_server_on_a_directory_is_refused(start_server):
    server = start_server()
    collection = Api(server).load([[1, 0]])
    assert str(server.data) in refusal(server.data)
    assert collection.upsert([[0, 1]], ["after"]).inserted == 1


def test_a_port_in_use_is_refused(server, tmp_path):
    assert server.address in refusal(tmp_path, listen=server.address)


def test_a_file_is_no_data_directory(tmp_path):
    (tmp_path / "file").touch()
    assert str(tmp_path / "file") in refusal(tmp_path / "file")


@pytest.mark.parametrize(
    "flags",
    [
        ("--shards", 0),
        ("--threads", "many"),
        ("--colour",),
        ("--memory", 512),
        ("--http", 80),
        ("--keys", ""),
    ],
    ids=str,
)
def test_a_bad_flag_is_named(tmp_path, flags):
    assert flags[0] in refusal(tmp_path, *flags)


def test_sigterm_during_a_fit_exits_cleanly_and_keeps_the_data(start_server, rng):
    server = start_server()
    collection = Api(server).load(cone(rng, 1000, 512))
    collection.Fit(spec="zca")
    assert server.stop() == 0
    server.start()
    assert Collection(Api(server), collection.name).Count().count == 1000


def test_an_http_port_in_use_is_refused(start_server, tmp_path):
    taken = start_server("--http", "127.0.0.1:0").http_address
    assert taken in refusal(tmp_path, "--http", taken)


def test_a_flag_wins_over_the_environment_and_that_over_the_file(tmp_path):
    file = tmp_path / "isotrope.toml"
    file.write_bytes(b'\xef\xbb\xbfthreads = 3\r\n# A note\r\nmemory = "1GiB"\r\n')
    for variables, flags, threads in [
        ({}, [], 3),
        ({"ISOTROPE_THREADS": "4"}, [], 4),
        ({"ISOTROPE_THREADS": "4"}, ["--threads", 5], 5),
    ]:
        env = os.environ | variables | {"ISOTROPE_CONFIG": str(file)}
        server = Server(tmp_path / "data", "--http", "127.0.0.1:0", *flags, env=env)
        try:
            http = Http(server.http_address)
            assert http.metric("isotrope_threads") == threads
            assert http.metric("isotrope_memory_budget_bytes") == 2**30
        finally:
            server.kill()


def test_a_bad_setting_is_named_wherever_it_is(tmp_path):
    file = tmp_path / "isotrope.toml"
    assert str(file) in refusal(tmp_path, "--config", file)
    file.write_text('kyes = "keys.txt"')
    assert "unknown setting: kyes" in refusal(tmp_path, "--config", file)
    assert "--shards" in refusal(tmp_path, env=os.environ | {"ISOTROPE_SHARDS": "0"})


def test_the_docs_list_every_setting():
    shown = subprocess.check_output([BIN / "isotrope-server", "--help"], text=True)
    flags = set(re.findall(r"--[a-z-]+", shown)) - {"--help", "--version"}
    page = (ROOT / "docs/configuration.md").read_text()
    assert flags == set(re.findall(r"^\| `(--[a-z-]+)", page, re.MULTILINE))


def test_liveness_answers_while_readiness_waits_for_the_data(start_server, rng):
    server = start_server()
    name = Api(server).load(cone(rng, 10, 4)).name
    assert server.stop() == 0
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    http = Http(address)

    def alive():
        with contextlib.suppress(ConnectionError):
            return http.get("/healthz").status == 200

    # Holding the database keeps the server loading for as long as the test needs.
    with contextlib.closing(sqlite3.connect(server.data / "isotrope.sqlite")) as database:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("BEGIN EXCLUSIVE")
        process = subprocess.Popen(server_command(server.data, "--http", address))
        try:
            eventually(alive)
            assert http.get("/readyz").status == 503
            assert http.metric("isotrope_ready") == 0
            assert http.post("Count", {"collection": name}).json["code"] == "UNAVAILABLE"
            database.close()
            eventually(lambda: http.get("/readyz").status == 200)
            assert http.Count(collection=name)["count"] == "10"
        finally:
            process.kill()
            process.wait()


@pytest.mark.parametrize(("drain", "outcome"), [(60, "OK"), (0, "UNAVAILABLE")])
def test_sigterm_refuses_new_calls_and_drains_the_others(start_server, rng, drain, outcome):
    server = start_server("--http", "127.0.0.1:0", "--threads", 1, "--drain-seconds", drain)
    http = Http(server.http_address)
    request = slow_search(Api(server), rng)
    with ThreadPoolExecutor() as pool:
        search = pool.submit(http.post, "Search", request)
        eventually(lambda: http.metric("isotrope_requests_in_flight", lane="quick") == 1)
        os.kill(server.pid, signal.SIGTERM)
        if outcome == "OK":
            eventually(lambda: http.get("/readyz").status == 503)
            assert http.post("ListCollections", {}).json["code"] == "UNAVAILABLE"
            assert http.get("/healthz").status == 200
        assert search.result().json.get("code", "OK") == outcome
    assert server.stop() == 0


def test_restore_fills_an_empty_directory_and_then_serves(start_server, tmp_path, rng):
    first = start_server()
    collection = Api(first).load(cone(rng, 50, 4))
    Cli(first)("backup", tmp_path / "backup")
    restored = start_server("--restore", tmp_path / "backup")
    assert Collection(Api(restored), collection.name).stored() == collection.stored()
    assert restored.stop() == 0
    assert str(restored.data) in refusal(restored.data, "--restore", tmp_path / "backup")
