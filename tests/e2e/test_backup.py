"""`isotrope backup` and `isotrope-server --restore`."""

import subprocess

import numpy as np
import pytest

from support.background import repeating
from support.client import Api, Collection, eventually
from support.data import cone
from support.programs import PATIENCE_SECONDS, Cli, server_command
from support.stored import everything, furnish


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def backup(server, tmp_path):
    furnish(Api(server))
    Cli(server)("backup", tmp_path / "backup")
    return tmp_path / "backup"


def refusal(data, backup):
    command = server_command(data, "--restore", backup)
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert result.returncode == 1
    return result.stderr


def test_a_restore_brings_everything_back(server, start_server, tmp_path):
    api, file = Api(server), tmp_path / "backup"
    docs = furnish(api)
    api.SetAlias(alias="search", collection="docs")
    api.CreateCollection(collection="tenants", dimension=3, encoder="e5", tenant_field="owner")
    gone = furnish(api, "gone")
    last_revision = gone.Count().revision
    gone.DropCollection()
    (saved,) = Cli(server).json("backup", file)
    assert saved == {"file": str(file), "bytes": file.stat().st_size, "left_out": 0}
    assert file.stat().st_mode & 0o077 == 0

    restored = Api(start_server("--restore", file))
    assert everything(Collection(restored, "search")) == everything(docs)
    assert restored.ListCollections() == api.ListCollections()
    assert restored.ListAliases() == api.ListAliases()
    assert (
        restored.CreateCollection(collection="gone", dimension=1).collection.revision
        > last_revision
    )
    assert Collection(restored, "docs").fit("center") == "4"


def test_a_backup_under_load_is_of_one_moment(server, start_server, rng, tmp_path):
    api = Api(server)
    first, last = (api.load(cone(rng, 2000, 256)) for _ in range(2))
    turns = []

    def write(turn):
        """Stamps both ends of each collection, the first before the last."""
        for collection in (first, last):
            collection.upsert(np.full((2, 256), turn + 1), ["0", "1999"])
        turns.append(turn + 1)

    with repeating(write):
        acknowledged = eventually(lambda: turns and turns[-1])
        Cli(server)("backup", tmp_path / "backup")

    restored = Api(start_server("--restore", tmp_path / "backup"))
    stamps = []
    for collection in (first, last):
        assert restored.Count(collection=collection.name).count == 2000
        reply = restored.Get(collection=collection.name, ids=["0", "1999"], with_vector=True)
        (stamp,) = {record.vector[0] for record in reply.records}
        stamps.append(stamp)
    assert acknowledged <= stamps[1] <= stamps[0] <= stamps[1] + 1


def test_a_restore_never_replaces_data(server, backup):
    assert "in use" in refusal(server.data, backup)
    server.stop()
    before = (server.data / "isotrope.sqlite").read_bytes()
    assert "already holds data" in refusal(server.data, backup)
    assert (server.data / "isotrope.sqlite").read_bytes() == before


def test_a_bad_file_is_refused_and_leaves_nothing(backup, tmp_path):
    whole = backup.read_bytes()
    for contents, cause in [
        (whole[:-100], "cut short"),
        (whole.replace(b"text of 07", b"text of 08"), "damaged"),
        (whole.replace(b"backup 1", b"backup 2"), "newer format"),
        (b"", "not made by"),
    ]:
        backup.write_bytes(contents)
        assert cause in refusal(tmp_path / "data", backup)
    assert "No such file" in refusal(tmp_path / "data", tmp_path / "missing")
    assert not (tmp_path / "data").exists()


def test_a_failed_backup_keeps_the_older_one(server, backup):
    before = backup.read_bytes()
    cli = Cli(server)
    assert "not a regular file" in cli.run("backup", backup.parent).stderr
    assert "not a backup" in cli.run("backup", server.data / "isotrope.sqlite").stderr
    server.stop()
    assert cli.run("backup", backup).returncode == 1
    assert [file.read_bytes() for file in backup.parent.iterdir()] == [before]
