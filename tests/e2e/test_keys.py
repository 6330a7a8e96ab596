"""API keys: who may call what, over gRPC and HTTP alike."""

import hashlib
import json
import os
import queue
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest

from support.client import Api, Collection, as_records, eventually, fails
from support.data import cone
from support.http import Http
from support.paths import BIN
from support.programs import PATIENCE_SECONDS, Cli, Server, add_key, refusal, server_command
from support.stubs import SERVICES, pb

METHODS = [method for service in SERVICES for method in service.methods]
ROLES = ["read", "write", "admin"]
REFUSALS = {"UNAUTHENTICATED", "PERMISSION_DENIED"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    file = folder / "keys"
    keys = {role: add_key(file, role, role) for role in ROLES}
    keys["team"] = add_key(file, "team", "admin", "ours", "our-alias")
    with (folder / "log").open("w") as log:
        flags = "--keys", file, "--http", "127.0.0.1:0", "--log-level", "debug"
        server = Server(folder / "data", *flags, stderr=log)
    yield SimpleNamespace(server=server, file=file, keys=keys, log=folder / "log")
    assert server.stop() == 0


@pytest.fixture(scope="module")
def admin(site):
    api = Api(site.server, site.keys["admin"])
    for name in "ours", "theirs":
        api.CreateCollection(collection=name, dimension=2)
    return api


def codes(site, key):
    """A function that gives the status codes of a request on each port that has its method."""
    api, http = Api(site.server, key), Http(site.server.http_address, key)

    def call(method, fields):
        try:
            if method.client_streaming:
                list(
                    getattr(api, method.name)(iter([getattr(pb, method.input_type.name)(**fields)]))
                )
            else:
                getattr(api, method.name)(**fields)
            seen = {"OK"}
        except grpc.RpcError as error:
            seen = {error.code().name}
        if not method.client_streaming:
            seen.add(http.post(method.name, fields).json.get("code", "OK"))
        return seen

    return call


def requests_naming(message, name, seen=()):
    """For each field at any depth that names a collection, a request with `name` there."""
    for field in message.fields:
        if field.message_type and field.message_type not in seen:
            values = requests_naming(field.message_type, name, (*seen, message))
        elif field.name in ("collection", "alias") or field.name.endswith("_collection"):
            values = [name]
        else:
            continue
        yield from ({field.name: [value] if field.is_repeated else value} for value in values)


@pytest.mark.parametrize("key", [None, "iso_wrong"])
def test_every_method_needs_a_key(site, key):
    call = codes(site, key)
    for method in METHODS:
        assert call(method, {}) == {"UNAUTHENTICATED"}, method.name


@pytest.mark.parametrize("role", ROLES)
def test_every_method_needs_its_role_and_no_more(site, role):
    call = codes(site, site.keys[role])
    for method in METHODS:
        needed = next(v for field, v in method.GetOptions().ListFields() if field.name == "role")
        if needed > pb.Role.Value(f"ROLE_{role.upper()}"):
            assert call(method, {}) == {"PERMISSION_DENIED"}, method.name
        else:
            assert not call(method, {}) & REFUSALS, method.name


def test_a_limited_key_is_refused_every_field_that_names_another_collection(site, admin):
    call = codes(site, site.keys["team"])
    for method in METHODS:
        if method.name not in ("ListCollections", "ListAliases"):
            assert call(method, {}) == {"PERMISSION_DENIED"}, method.name
        own = {"collection": "ours"} if "collection" in method.input_type.fields_by_name else {}
        for other in requests_naming(method.input_type, "theirs"):
            assert call(method, own | other) == {"PERMISSION_DENIED"}, (method.name, other)
    assert {"ours", "theirs"} <= {each.name for each in admin.ListCollections().collections}


def test_a_limited_key_works_on_its_own_and_sees_no_others(site, admin):
    team = Api(site.server, site.keys["team"])
    batch = pb.UpsertRequest(collection="ours", records=as_records([[1, 0]]))
    (reply,) = team.StreamUpsert(iter([pb.StreamUpsertRequest(batch=batch)]))
    assert reply.result.inserted == 1
    team.SetAlias(alias="our-alias", collection="ours")
    admin.SetAlias(alias="their-alias", collection="theirs")
    assert team.Count(collection="our-alias").count == 1
    assert [each.name for each in team.ListCollections().collections] == ["ours"]
    assert [each.name for each in team.ListAliases().aliases] == ["our-alias"]
    admin.SetAlias(alias="our-alias", collection="theirs", reason="secret")
    team.SetAlias(alias="our-alias", collection="ours")
    assert not re.search("theirs|secret", str(team.ListAliases()))
    with fails("PERMISSION_DENIED", "alias"):
        team.RollbackAlias(alias="our-alias")


def test_health_and_the_console_are_open_but_metrics_are_not(site):
    anyone = Http(site.server.http_address)
    for path in "/", "/healthz", "/readyz", "/openapi.json":
        assert anyone.get(path, {"Host": "any.example"}).status == 200
    assert anyone.get("/metrics").headers["WWW-Authenticate"] == "Bearer"
    assert Http(site.server.http_address, site.keys["team"]).get("/metrics").status == 403
    assert Http(site.server.http_address, site.keys["read"]).metric("isotrope_ready") == 1
    check = Api(site.server).channel.unary_unary("/grpc.health.v1.Health/Check")
    assert check(b"", timeout=PATIENCE_SECONDS) == b"\x08\x01"


def test_reflection_needs_a_key(site):
    def listing(*flags):
        command = [Path(sys.prefix) / "bin/grpcurl", "-plaintext", *flags, site.server.address]
        return subprocess.run(
            [*command, "list"], capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )

    assert "SearchService" in listing("-H", f"authorization: Bearer {site.keys['read']}").stdout
    refused = listing()
    assert (refused.stdout, "Unauthenticated" in refused.stderr) == ("", True)


def test_the_history_names_the_key(site, admin, rng):
    collection = admin.load(cone(rng, 50, 4))
    collection.Promote(version=collection.fit("zca"), caller="nightly")
    collection.Rollback()
    assert [move.caller for move in collection.ListLabelMoves().moves] == [
        "admin (nightly)",
        "admin",
    ]


def test_keys_are_added_and_revoked_while_serving_even_in_a_stream(site, admin):
    before = site.file.read_text()
    key = add_key(site.file, "visitor", "write")
    http = Http(site.server.http_address, key)
    eventually(lambda: http.post("ListCollections", {}).status == 200)
    batches = queue.Queue()
    stream = Api(site.server, key).StreamUpsert(iter(batches.get, None))
    batch = {"collection": "theirs", "records": as_records([[1, 0]])}
    batches.put(pb.StreamUpsertRequest(batch=batch))
    assert next(stream).result.inserted == 1

    site.file.write_text(f"{before}visitor write {key}\n")
    eventually(lambda: '"keys_kept"' in site.log.read_text())
    assert http.post("ListCollections", {}).status == 200

    site.file.write_bytes(f"\ufeff# Saved on Windows\n{before}".replace("\n", "\r\n").encode())
    eventually(lambda: http.post("ListCollections", {}).status == 401)
    batches.put(pb.StreamUpsertRequest(batch=batch))
    with fails("UNAUTHENTICATED"):
        next(stream)
    batches.put(None)
    assert Collection(admin, "theirs").Count().count == 1
    assert key not in site.log.read_text()


def test_secrets_are_neither_stored_nor_logged(site, admin):
    stored, log = site.file.read_text(), site.log.read_text()
    assert site.file.stat().st_mode & 0o777 == 0o600
    assert "admin" in {json.loads(line).get("key") for line in log.splitlines()}
    for secret in site.keys.values():
        assert hashlib.sha256(secret.encode()).hexdigest() in stored
        assert secret[4:] not in stored + log


def test_the_cli_takes_its_key_from_the_environment(site, tmp_path):
    cli, rows = Cli(site.server), tmp_path / "rows.jsonl"
    rows.write_text('{"id": "a", "vector": [1, 2]}')
    assert "ISOTROPE_API_KEY" in cli.run("load", "by-cli", rows).stderr
    env = os.environ | {"ISOTROPE_API_KEY": site.keys["admin"] + "\r\n"}
    cli("load", "by-cli", rows, env=env)
    assert cli.json("info", "by-cli", env=env)[0]["count"] == 1


def test_the_cli_keeps_a_key_from_what_it_cannot_tell_is_loopback(site, admin):
    command = [BIN / "isotrope", "--server", f"ipv4:{site.server.address}", "info", "ours"]
    options = {"env": {"ISOTROPE_API_KEY": site.keys["read"]}, "capture_output": True, "text": True}
    assert "unencrypted" in subprocess.run(command, **options).stderr
    assert subprocess.run([*command, "--allow-plaintext-key"], **options).returncode == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ada admin", "expected NAME ROLE"),
        (f"ada root sha256:{'0' * 64}", "read, write or admin"),
        (f"ada admin sha256:{'0' * 62}", "64 hex digits"),
        (f"ada admin sha256:{'0' * 64} docs,*", "word 5"),
        (f"first admin sha256:{'0' * 64}", "same name"),
    ],
)
def test_a_bad_keys_file_is_refused_by_line(tmp_path, line, cause):
    file = tmp_path / "keys"
    assert str(file) in refusal(tmp_path / "data", "--keys", file)
    add_key(file, "first", "read")
    file.write_text(file.read_text() + line)
    message = refusal(tmp_path / "data", "--keys", file)
    assert "line 2" in message
    assert cause in message


def test_add_key_refuses_a_taken_name_and_an_empty_limit(tmp_path):
    file = tmp_path / "keys"
    add_key(file, "ada", "read")
    before = file.read_text()
    for arguments in ("ada", "admin"), ("bob", "read", ""), ("bob", "read", "", ""):
        with pytest.raises(subprocess.CalledProcessError):
            add_key(file, *arguments)
    assert file.read_text() == before


@pytest.mark.parametrize("variable", ["KEYS", "TLS_CLIENT_CA", "CONFIG"])
def test_an_empty_variable_does_not_turn_a_guard_off(tmp_path, variable):
    environment = {f"ISOTROPE_{variable}": ""}
    result = subprocess.run(
        server_command(tmp_path), env=environment, capture_output=True, timeout=60
    )
    assert result.returncode == 1
    assert b"names no file" in result.stderr
