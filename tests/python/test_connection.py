import pickle
import signal
import socket
import subprocess
import sys
import time

import grpc
import numpy as np
import pytest
import trustme

import isotrope
from isotrope import _connection, v1


class Restartable:
    """A server that keeps its address and its data."""

    def __init__(self, folder):
        self.address = "127.0.0.1:0"
        self._data = folder / "data"
        self.start()

    def start(self):
        binary = isotrope.local.from_environment("SERVER_BINARY")
        command = [binary, "--data", self._data, "--listen", self.address]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split()[-1]

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def restartable(tmp_path):
    server = Restartable(tmp_path)
    yield server
    if server.process.returncode is None:
        server.kill()


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between attempts."""
    seen, sleep = [], _connection.sleep
    monkeypatch.setattr(
        _connection, "sleep", lambda seconds: seen.append(seconds) or sleep(seconds)
    )
    return seen


def test_only_what_is_safe_is_repeated(restartable, pauses):
    restartable.kill()
    with isotrope.Client(restartable.address, retries=2) as client:
        with pytest.raises(isotrope.UnavailableError, match=f"{client.server} is unavailable"):
            client.collection("docs").rollback()
        assert not pauses
        with pytest.raises(ConnectionError):
            client.collection("docs").count()
        assert len(pauses) == 2


def test_an_upload_survives_a_crash(restartable, monkeypatch, pauses, rng):
    receive, received = _connection.Stream.receive, []

    def crash_once(stream):
        received.append(stream)
        if len(received) == 2:
            restartable.kill()
            restartable.start()
        return receive(stream)

    monkeypatch.setattr(_connection.Stream, "receive", crash_once)
    vectors = rng.normal(size=(4000, 8)).astype(np.float32)
    with isotrope.Client(restartable.address, retries=10) as client:
        docs = client.collection("docs")
        result = docs.upsert(range(4000), vectors, ["x" * 5000] * 4000)
        assert pauses
        assert result.inserted + result.unchanged == 4000
        np.testing.assert_array_equal(docs.get(range(4000), with_vector=True).vectors, vectors)


def test_a_stalled_server_times_out(restartable):
    with isotrope.Client(restartable.address, timeout=0.2) as client:
        restartable.process.send_signal(signal.SIGSTOP)
        with pytest.raises(isotrope.DeadlineExceededError, match=r"within 0\.2 s"):
            client.collections()
        stream = _connection.Stream(client._connection, v1.StreamUpsertRequest)
        with pytest.raises(TimeoutError):
            isotrope._steps.run(stream.receive())
        stream.close()


def test_reads_ask_for_the_newest_revision_seen(client, docs, name):
    revision = docs.upsert("a", [1, 2]).revision
    request = v1.CountRequest(collection=name)
    assert v1.CountRequest.FromString(client._connection.revisions.stamped(request)) == (
        v1.CountRequest(collection=name, min_revision=revision)
    )
    client._connection.retries = 0
    with pytest.raises(isotrope.UnavailableError, match=r"^collection .*min_revision"):
        docs.search([1, 2], min_revision=revision + 1000)


def test_reads_follow_what_another_client_swaps_in(server, client, docs, name):
    client._connection.retries = 1
    for row in range(10):
        docs.upsert(row, [1, 2])
    server.collection(name).drop()
    server.collection(name).upsert("new", [1, 2])
    assert docs.count() == 1


def test_reads_follow_an_alias_that_another_client_moves(server, client, name):
    new, old, alias = (f"{name}-{part}" for part in ("new", "old", "alias"))
    server.collection(new).upsert("a", [1, 2])
    for row in range(10):
        server.collection(old).upsert(row, [1, 2])
    for target, count in [(old, 10), (new, 1), (old, 10), (new, 1)]:
        server.set_alias(alias, target)
        assert client.collection(alias).count() == count


def test_errors_have_a_class_a_code_and_the_cause(docs, name):
    with pytest.raises(isotrope.NotFoundError, match=name) as failure:
        docs.count()
    assert pickle.loads(pickle.dumps(failure.value)).code == grpc.StatusCode.NOT_FOUND


@pytest.mark.parametrize("host", ["db.invalid", "127.0.0.1.invalid", "192.0.2.1"])
def test_a_key_leaves_loopback_only_encrypted(host):
    # Settings open no channel, so nothing here is ever dialled.
    settings = {"server": f"{host}:50051", "api_key": "secret"}
    with pytest.raises(isotrope.InvalidArgumentError, match="unencrypted"):
        _connection.Settings(**settings)
    assert "secret" not in repr(_connection.Settings(**settings, tls=True))


def test_the_environment_names_the_server_and_the_key(server, collection, monkeypatch):
    collection.create(2)
    monkeypatch.setenv("ISOTROPE_SERVER", server.server)
    with isotrope.Client() as stranger, pytest.raises(isotrope.UnauthenticatedError):
        stranger.collections()
    monkeypatch.setenv("ISOTROPE_API_KEY", f"{server.api_key}\n")
    with isotrope.Client() as client:
        assert client.collection(collection.name).exists()


def test_mutual_tls(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca")
    for side, host in [("server", "127.0.0.1"), ("client", "client.invalid")]:
        issued = authority.issue_cert(host)
        issued.cert_chain_pems[0].write_to_path(tmp_path / f"{side}.pem")
        issued.private_key_pem.write_to_path(tmp_path / f"{side}.key")
    monkeypatch.chdir(tmp_path)
    flags = ["--tls-cert", "server.pem", "--tls-key", "server.key", "--tls-client-ca", "ca"]
    with isotrope.LocalServer(flags=flags) as server:

        def collections():
            with isotrope.Client(server.server, api_key=server.api_key, retries=0) as client:
                return client.collections()

        with pytest.raises(isotrope.UnavailableError, match="ISOTROPE_TLS=1"):
            collections()
        monkeypatch.setenv("ISOTROPE_CA_FILE", "ca")
        with pytest.raises(isotrope.UnavailableError):
            collections()
        monkeypatch.setenv("ISOTROPE_CERT_FILE", "client.pem")
        monkeypatch.setenv("ISOTROPE_KEY_FILE", "client.key")
        assert collections() == []


@pytest.mark.parametrize("progress", [True, None])
def test_progress_bars_stay_out_of_logs_unless_asked_for(server, name, capsys, rng, progress):
    with isotrope.Client(server.server, api_key=server.api_key, progress=progress) as client:
        client.collection(name).upsert(range(700), rng.normal(size=(700, 4)), ["x" * 5000] * 700)
        client.collection(name).fit("zca")
    shown = capsys.readouterr().err
    assert ("700/700" in shown and "fit zca" in shown) if progress else not shown


def test_a_local_server_keeps_data_only_where_asked(tmp_path):
    with isotrope.LocalServer(tmp_path) as first:
        first.collection("docs").upsert("a", [1, 2])
        with pytest.raises(isotrope.UnavailableError, match=r"did not start: .+"):
            isotrope.LocalServer(tmp_path)
    with isotrope.LocalServer(tmp_path) as second:
        assert second.collection("docs").count() == 1
    with pytest.raises(FileNotFoundError, match="ISOTROPE_SERVER_BINARY"):
        isotrope.LocalServer(binary=tmp_path / "absent")


def test_a_local_server_does_not_outlive_a_crash(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = "import isotrope, os; s = isotrope.LocalServer(); print(s.server); os._exit(0)"
    address = subprocess.check_output([sys.executable, "-uc", script], text=True).strip()
    for _ in range(3000):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", int(address.rpartition(":")[2]))):
                return
        time.sleep(0.01)
    pytest.fail("it is still listening")
