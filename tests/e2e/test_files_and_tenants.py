"""`load` and `export` in collections with tenants, and with filters."""

import json

import pytest

from support.files import npy, refusal, stored, writer

ROWS = [
    {"id": "docs/1", "vector": [1, 2], "user": "ann", "year": 2019},
    {"id": "docs/2", "vector": [3, 4], "user": "ann", "year": 2021},
    {"id": "docs/1", "vector": [5, 6], "user": 7, "year": 2022},
]


@pytest.fixture
def write(tmp_path):
    return writer(tmp_path)


def test_ids_are_scoped_to_their_tenant(cli, name, write):
    path = write("r.json", json.dumps(ROWS))
    assert "used by an earlier row" in refusal(cli, name, path)
    assert cli.json("load", name, path, "--tenant-field", "user")[0]["inserted"] == 3
    assert cli.json("load", name, path)[0]["unchanged"] == 3
    assert stored(cli, name, "--tenant", 7)["docs/1"]["vector"] == [5, 6]


def test_each_tenant_has_its_own_made_up_ids(cli, name, write):
    cli("load", name, write("m.npy", npy([1.0, 2])), "--tenant-field", "user", "--tenant", "ann")
    other = write("m.npy", npy([3.0, 4]))
    assert "--id-prefix" in refusal(cli, name, other, "--tenant", "ann")
    cli("load", name, other, "--tenant", "bob")
    assert stored(cli, name, "--tenant", "bob")["0"]["payload"] == {"user": "bob"}


@pytest.mark.parametrize(
    ("last_row", "flags", "cause"),
    [
        ({}, "--tenant-field user", "r.jsonl:2: the row names no tenant"),
        ({"user": "a/b"}, "--tenant-field user", "r.jsonl:2: a tenant has"),
        ({"user": 1.5}, "--tenant-field user", "string or an integer"),
        ({"user": "bob"}, "--tenant-field user --tenant ann", '"bob", but --tenant is "ann"'),
        ({}, "--tenant-field user --tenant a/b", "no '/'"),
        ({}, "--tenant ann", "create one with --tenant-field"),
    ],
)
def test_a_bad_tenant_creates_nothing(cli, name, write, last_row, flags, cause):
    path = write("r.jsonl", json.dumps(ROWS[0]) + "\n" + json.dumps({"vector": [1, 1]} | last_row))
    assert cause in refusal(cli, name, path, *flags.split())
    assert name not in cli("list")


def test_a_tenant_field_cannot_be_added_later(cli, name, write):
    path = write("r.json", json.dumps(ROWS[:2]))
    cli("load", name, path)
    assert "no tenant field" in refusal(cli, name, path, "--tenant-field", "user")


def test_export_by_tenant_and_filter(cli, name, write, tmp_path):
    cli("load", name, write("r.json", json.dumps(ROWS)), "--tenant-field", "user")

    def exported(*flags):
        cli("export", name, path := tmp_path / "out.jsonl", "--overwrite", *flags)
        return sorted(json.loads(row)["payload"]["year"] for row in path.read_text().splitlines())

    recent = ["--filter", '{"year": {"$gte": 2020}}']
    assert exported("--tenant", "ann") == [2019, 2021]
    assert exported(*recent) == [2021, 2022]
    assert exported(*recent, "--tenant", "ann", "--version", 1) == [2021]

    cli("export", name, path := tmp_path / "all.parquet")
    cli("load", name + "-copy", path, "--tenant-field", "user")
    for tenant in ("ann", 7):
        assert stored(cli, name + "-copy", "--tenant", tenant) == stored(
            cli, name, "--tenant", tenant
        )
