"""Damaged bytes are reported and never served, and the rest of the server goes on."""

import contextlib
import json
import sqlite3

import pytest

from support.client import Api, Collection, fails, ids_of
from support.data import cone
from support.programs import Cli
from support.stored import everything, furnish

PAGE = 16384


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def api(server):
    return Api(server)


@pytest.fixture
def cli(server):
    return Cli(server)


@contextlib.contextmanager
def stopped(server, api):
    """Yields the store's file, which then holds everything."""
    assert server.stop() == 0
    yield server.data / "isotrope.sqlite"
    server.start()
    api.connect()


def execute(file, sql, *parameters):
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as db:
        return db.execute(sql, parameters).fetchall()


def damage(cli):
    result = cli.run("check", "--json")
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == (1 if found else 0)
    return [(item["kind"], item["key"]) for item in found]


@pytest.mark.parametrize("remedy", ["write it again", "delete it", "repair"])
@pytest.mark.parametrize("part", [b"text of 07", b"record-07"], ids=["text", "id"])
def test_a_damaged_record_is_left_out_and_named(server, api, cli, tmp_path, part, remedy):
    docs = furnish(api)
    record = docs.stored()["record-07"]
    with stopped(server, api) as file:
        data = bytearray(file.read_bytes())
        row = data.index(b"text of 07")
        data[data.rindex(part, 0, row + len(part))] ^= 1
        file.write_bytes(data)

    assert docs.Count().count == 58
    assert len(ids_of(docs.search_one(list(record.vector), k=100))) == 58
    assert ("record", "record-07") in damage(cli)
    for call in (
        docs.stored,
        lambda: docs.Get(ids=["record-06", "record-07"]),
        lambda: docs.search_one("record-07"),
        lambda: docs.UpdatePayload(ids=["record-07"], payload="{}"),
        lambda: docs.Delete(filter={"json": '{"absent": 1}'}),
        lambda: docs.Replace(filter={"json": '{"absent": 1}'}),
    ):
        with fails("DATA_LOSS", "record-07"):
            call()
    assert docs.Get(ids=["record-06", "record-59"]).missing_ids == ["record-59"]
    assert "record-07" in cli.run("backup", tmp_path / "backup").stderr
    assert list(tmp_path.iterdir()) == []

    if remedy == "repair":
        cli("repair")
    elif remedy == "delete it":
        assert docs.Delete(ids=["record-07"]).deleted == 1
    else:
        docs.Upsert(records=[record])
    assert damage(cli) == []
    assert docs.stored().get("record-07") == (record if remedy == "write it again" else None)
    docs.Delete(ids=["record-07"])
    assert len(docs.stored()) == 58


def test_a_damaged_record_is_not_another_tenants_of_the_same_id(server, api):
    docs = api.create(2, tenant_field="owner")
    docs.upsert([[1, 0]], ["a"], tenant="ada")
    with stopped(server, api) as file:
        execute(file, "UPDATE records SET text = '?'")
    with fails("DATA_LOSS"):
        docs.Get(ids=["a"], tenant="ada")
    assert docs.Get(ids=["a"], tenant="bob").missing_ids == ["a"]
    assert docs.Delete(all=True, tenant="bob").deleted == 0
    assert docs.Delete(all=True, tenant="ada").deleted == 1
    assert docs.Get(ids=["a"], tenant="ada").missing_ids == ["a"]


def test_damage_while_serving_is_repaired_from_memory(server, api, cli):
    docs = furnish(api)
    before = docs.stored()
    execute(server.data / "isotrope.sqlite", "UPDATE records SET text = '?' WHERE id = 'record-07'")
    (repaired,) = cli.json("repair")
    assert (repaired["key"], repaired["in_memory"]) == ("record-07", True)
    with stopped(server, api):
        pass
    assert docs.stored() == before


@pytest.mark.parametrize(
    ("key", "versions", "live"),
    [
        ("transform/2", [1, 3], 1),
        ("version/3", [1, 2], 2),
        ("version/1", [1, 2, 3], 2),
        ("label/live", [1, 2, 3], 1),
        ("counters", [1, 2, 3], 2),
        ("evaluation/dev", [1, 2, 3], 2),
    ],
)
def test_a_damaged_entry_closes_its_collection_until_repair(server, api, cli, key, versions, live):
    docs, other = furnish(api), furnish(api, "other")
    records, untouched = docs.stored(), everything(other)
    with stopped(server, api) as file:
        execute(file, "UPDATE entries SET value = x'' WHERE collection = 1 AND key = ?", key)

    assert everything(other) == untouched
    assert [kind for kind, _ in damage(cli)] == ["entry", "closed"]
    assert api.ListCollections().collections[0].live_spec == "damaged"
    with fails("DATA_LOSS", key):
        docs.search_one("record-00")
    with fails("DATA_LOSS", key):
        docs.Count()
    with fails("DATA_LOSS", key):
        docs.Delete(ids=["record-00"])

    cli("repair")
    for _ in ("at once", "after a restart"):
        assert damage(cli) == []
        assert docs.stored() == records
        assert [version.number for version in docs.ListVersions().versions] == versions
        assert docs.search(["record-00"], experiment_key="a").version in (live, 3)
        assert docs.search(["record-00"]).version == live
        with stopped(server, api):
            pass
    assert docs.fit("center") == "4"


def test_a_refused_deletion_keeps_the_feedback(server, api):
    docs = furnish(api)
    docs.RecordRelevance(version="1", hits=[{"query": "q", "id": "a", "z": 1}])
    with stopped(server, api) as file:
        execute(file, "UPDATE entries SET value = x'' WHERE key = 'evaluation/dev'")
    with fails("DATA_LOSS"):
        docs.DeleteProbability(version="1")
    assert execute(file, "SELECT count(*) FROM notes WHERE key LIKE 'relevance/%'") == [(1,)]


def test_a_lost_page_costs_only_its_records(start_server, server, api, cli, rng, tmp_path):
    vectors = cone(rng, 200, 384)
    docs = api.load(vectors)
    with stopped(server, api) as file:
        data = bytearray(file.read_bytes())
        start = data.index(vectors[100].tobytes()) // PAGE * PAGE
        lost = {str(i) for i, row in enumerate(vectors) if row.tobytes() in data[start:][:PAGE]}
        data[start : start + PAGE] = bytes(PAGE)
        file.write_bytes(data)

    assert docs.Count().count == 200 - len(lost)
    assert {key for kind, key in damage(cli) if kind == "record"} == lost
    assert "--skip-damaged" in cli.run("repair").stderr

    (saved,) = cli.json("backup", tmp_path / "backup", "--skip-damaged")
    assert saved["left_out"] == len(lost)
    restored = start_server("--restore", tmp_path / "backup")
    assert damage(Cli(restored)) == []
    assert Collection(Api(restored), docs.name).stored().keys() == set(map(str, range(200))) - lost
