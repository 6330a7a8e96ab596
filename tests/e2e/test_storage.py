"""What the data directory promises: to crashes, a full disk, other users and later releases."""

import json
import resource
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.client import Api, Collection, eventually, fails, scored_hits
from support.crashes import survive_kills
from support.data import cone
from support.oracle import near
from support.paths import ROOT
from support.programs import Server
from support.stored import everything, furnish

RELEASES = ROOT / "tests" / "data" / "releases"


def test_random_writes_survive_kills(start_server):
    assert survive_kills(start_server(), seed=100, kills=10)["acknowledged"] > 0


def test_a_disk_that_refuses_writes_leaves_reads_and_then_resumes(start_server, monkeypatch, rng):
    # Python ignores SIGXFSZ. So must the server, to get an error instead.
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    popen = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: popen(*a, **k, restore_signals=False))
    server = start_server()
    api = Api(server)
    docs = furnish(api)
    before = everything(docs)

    def limit_files_to(size):
        resource.prlimit(server._process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files_to((server.data / "isotrope.sqlite-wal").stat().st_size + 50_000)
    vectors = cone(rng, 5000, 8)
    with fails("UNAVAILABLE", "storage", "too large"):
        docs.upsert(vectors)
    assert everything(docs) == before

    limit_files_to(resource.RLIM_INFINITY)
    assert docs.upsert(vectors).inserted == 5000
    server.kill()
    server.start()
    api.connect()
    assert docs.Count().count == 5059


def test_everything_is_private_and_a_drop_leaves_nothing(start_server, rng):
    server = start_server()
    api = Api(server)
    vectors = cone(rng, 17_000, 4)
    docs = api.load(vectors)
    eventually(lambda: list(server.data.glob("cache/*/*")))

    def open_to_others():
        return [
            path for path in (server.data, *server.data.rglob("*")) if path.stat().st_mode & 0o77
        ]

    eventually(lambda: not open_to_others())
    server.kill()
    for path in (server.data, *server.data.iterdir()):  # As after a careless copy.
        path.chmod(0o755)
    server.start()
    api.connect()
    assert open_to_others() == []

    def holders():
        files = filter(lambda path: path.is_file(), server.data.rglob("*"))
        return [file for file in files if vectors[9000].tobytes() in file.read_bytes()]

    assert holders()
    docs.DropCollection()
    assert holders() == []
    assert list(server.data.glob("cache/*")) == []


def test_a_directory_with_other_files_keeps_its_mode(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    Server(tmp_path).kill()
    assert tmp_path.stat().st_mode & 0o777 == 0o755
    assert (tmp_path / "isotrope.sqlite").stat().st_mode & 0o777 == 0o600


def assert_holds(found, expected):
    """Later releases may add fields, and other processors round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for one, other in zip(found, expected, strict=True):
            assert_holds(one, other)
    else:
        assert found == (near(expected) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("name", ["format2", "backup1"])
def test_what_earlier_releases_wrote_still_opens(start_server, tmp_path, name):
    with tarfile.open(RELEASES / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    if name.startswith("backup"):
        server = start_server("--restore", tmp_path / "backup")
    else:
        server = start_server()
        server.stop()
        shutil.rmtree(server.data)
        (tmp_path / "data").rename(server.data)
        server.start()
    api = Api(server)
    docs = Collection(api, "docs")
    assert_holds(everything(docs), json.loads((tmp_path / "answers.json").read_text()))
    assert not api.CheckStore().damage
    assert docs.fit("abtt:k=1") == "4"


def test_vectors_beyond_their_memory_are_mapped_from_files_and_answer_the_same(start_server, rng):
    vectors = rng.normal(size=(40_000, 64))
    servers = [start_server(), start_server("--vector-memory", "5MiB")]
    twins = [Api(server).load(vectors) for server in servers]
    mapped = [Path(f"/proc/{server.pid}/maps").read_text() for server in servers]
    assert [text.count(f"{s.data}/#") for text, s in zip(mapped, servers, strict=True)] == [0, 1]
    one, other = (scored_hits(docs.search(vectors[::997], exact=True)) for docs in twins)
    assert other == one
    twins[1].DropCollection()
    eventually(
        lambda: f"{servers[1].data}/#" not in Path(f"/proc/{servers[1].pid}/maps").read_text()
    )
