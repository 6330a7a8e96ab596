"""`isotrope export` writes whole files that other tools read, and that load back equal."""

import json
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np
import pyarrow.parquet as pq
import pytest

from support.data import cone
from support.files import npy, refusal, writer
from support.paths import BIN

FORMATS = ["parquet", "jsonl", "npy"]


@pytest.fixture
def write(tmp_path_factory):
    """Inputs have a folder of their own, so that `tmp_path` holds only what was exported."""
    return writer(tmp_path_factory.mktemp("inputs"))


def load_back(cli, name, path, *flags):
    side = ["--records", path.with_suffix(".records.jsonl")] if path.suffix == ".npy" else []
    return cli.json("load", name, path, *side, *flags)[0]


def read_vectors(path):
    """By other programs than ours."""
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".parquet":
        return np.array(pq.read_table(path)["vector"].to_pylist(), np.float32)
    return np.array([json.loads(row)["vector"] for row in path.read_text().splitlines()], "f4")


@pytest.mark.parametrize("extension", FORMATS)
def test_it_loads_back_equal(cli, api, name, tmp_path, extension):
    records = [
        {"id": "007", "vector": [7.038531e-26, -0.0, 1], "payload": '{"id": 1, "text": "t"}'},
        {"id": ' "\n北', "vector": [1e-45, 0.1, 3e14], "text": "a\r\n\\\x00", "payload": "{}"},
        {
            "id": "c",
            "vector": [1, 2, 3],
            "payload": '{"n":18446744073709551615,"payload":{"a":1.0}}',
        },
        {"id": "d", "vector": [1, 2, 4], "text": "12"},
    ]
    api.CreateCollection(collection=name, dimension=3)
    api.Upsert(collection=name, records=records)
    path = tmp_path / f"out.{extension}"
    assert cli.json("export", name, path)[0]["rows"] == 4
    load_back(cli, name + "-copy", path)
    original, copy = (api.Scroll(collection=c, with_vector=True) for c in (name, name + "-copy"))
    assert copy.SerializeToString() == original.SerializeToString()


@pytest.mark.parametrize("extension", FORMATS)
def test_several_pages_raw_and_transformed(cli, name, write, tmp_path, rng, extension):
    matrix = cone(rng, 60, 16)
    rows = [{"id": f"{i:02}", "text": "t" * 80_000} for i in range(len(matrix))]
    side = write("r.json", json.dumps(rows))
    cli("load", name, write("m.npy", npy(matrix)), "--records", side, "--encoder", "e5")
    cli("fit", name, "pca:dims=4")
    cli("promote", name, 2, "--force")

    cli("export", name, raw := tmp_path / f"raw.{extension}")
    np.testing.assert_array_equal(read_vectors(raw), matrix)
    path = tmp_path / f"live.{extension}"
    (result,) = cli.json("export", name, path, "--version", "live")
    assert (result["version"], result["dimension"]) == (2, 4)
    applied = cli.json("apply", name, write("m.npy", npy(matrix)), "--encoder", "e5")
    np.testing.assert_allclose(read_vectors(path), [row["vector"] for row in applied], atol=1e-6)


def test_parquet_of_several_row_groups(cli, name, write, tmp_path, rng):
    matrix = rng.normal(size=(2200, 2048)).astype(np.float32)
    cli("load", name, write("m.npy", npy(matrix)))
    cli("export", name, path := tmp_path / "out.parquet")
    assert pq.read_metadata(path).num_row_groups > 1
    assert load_back(cli, name, path)["unchanged"] == 2200


def test_a_file_is_replaced_only_when_asked(cli, name, write, tmp_path):
    cli("load", name, write("m.npy", npy(np.eye(2))))
    side = tmp_path / "out.records.jsonl"
    side.write_text("mine")
    side.chmod(0o600)
    assert "--overwrite" in refusal(cli, name, tmp_path / "out.npy", command="export")
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(side, "mine")]

    cli("export", name, tmp_path / "out.npy", "--overwrite")
    assert side.read_text() == '{"id":"0"}\n{"id":"1"}\n'
    assert side.stat().st_mode & 0o777 == 0o600
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("extension", FORMATS)
def test_a_failed_write_leaves_the_old_file(cli, name, write, tmp_path, rng, extension):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    cli("load", name, write("m.npy", npy(rng.normal(size=(100, 64)))))
    path = tmp_path / f"out.{extension}"
    path.write_text("old")
    error = refusal(cli, name, path, "--overwrite", command="export", preexec_fn=limit_file_size)
    assert "too large" in error
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_an_interrupted_export_leaves_nothing(start_server, tmp_path):
    server = start_server()
    server._process.send_signal(signal.SIGSTOP)  # So that the export waits.
    command = [BIN / "isotrope", "--server", server.address, "export", "c", tmp_path / "out.npy"]
    with subprocess.Popen(command) as export:
        while export.poll() is None and len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.01)
        time.sleep(0.05)
        export.terminate()
    assert export.returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_exported(cli, name, tmp_path):
    cli("create", name, "--dimension", 2)
    for args, cause in [
        ((name, tmp_path / "out.csv"), ".parquet, .jsonl or .npy"),
        ((name, tmp_path / "out.jsonl"), "no records"),
        ((name, tmp_path / "absent" / "out.jsonl"), "No such file"),
        ((name, tmp_path / "out.jsonl", "--records", tmp_path / "r.jsonl"), "--records"),
        (("absent", tmp_path / "out.npy"), "absent"),
    ]:
        assert cause in refusal(cli, *args, command="export")
    assert not list(tmp_path.iterdir())


@contextmanager
def between_pages(server, act):
    """The address of a relay to `server`, which calls `act` before it passes on a second page."""
    methods = []

    class Relay(grpc.GenericRpcHandler):
        def service(self, call):
            methods.append(call.method)
            if call.method.endswith("/Scroll") and methods.count(call.method) == 2:
                act()
            forward = channel.unary_unary(call.method)
            return grpc.unary_unary_rpc_method_handler(lambda request, _: forward(request))

    options = [("grpc.max_receive_message_length", -1)]
    with grpc.insecure_channel(server.address, options) as channel, ThreadPoolExecutor(1) as pool:
        relay = grpc.server(pool, [Relay()])
        port = relay.add_insecure_port("127.0.0.1:0")
        relay.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            relay.stop(0).wait()


@pytest.mark.parametrize("change", ["moved from", "made anew"])
@pytest.mark.parametrize("command", ["export", "scroll"])
def test_pages_never_come_from_two_collections(server, api, name, tmp_path, command, change):
    def fill(collection, text):
        api.CreateCollection(collection=collection, dimension=2)
        for start in range(0, 60, 20):
            ids = map(str, range(start, start + 20))
            records = [{"id": id, "vector": [1, 2], "text": text * 20_000} for id in ids]
            api.Upsert(collection=collection, records=records)

    def act():
        if change == "made anew":
            api.DropCollection(collection=name)
            fill(name, "new ")
        else:
            fill(name + "-new", "new ")
            api.SetAlias(alias=read, collection=name + "-new")

    fill(name, "old ")
    read = name if change == "made anew" else name + "-alias"
    if read != name:
        api.SetAlias(alias=read, collection=name)
    rest = [tmp_path / "out.npy"] if command == "export" else ["--all", "--json"]
    with between_pages(server, act) as address:
        arguments = [BIN / "isotrope", "--server", address, command, read, *rest]
        result = subprocess.run(arguments, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1
    assert change in result.stderr
    assert "new new" not in result.stdout
    assert not list(tmp_path.iterdir())
