"""The server as a process: starting, stopping, and gRPC's standard services."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.client import Api, Collection
from support.data import cone
from support.programs import PATIENCE_SECONDS, server_command
from support.stubs import SERVICES


def refusal(*args, **options):
    """The one line with which a server declines to start."""
    command = server_command(*args, **options)
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert result.returncode > 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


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


def test_a_second_server_on_a_directory_is_refused(server, api):
    collection = api.load([[1, 0]])
    assert str(server.data) in refusal(server.data)
    assert collection.upsert([[0, 1]], ["after"]).inserted == 1


def test_a_port_in_use_is_refused(server, tmp_path):
    assert server.address in refusal(tmp_path, listen=server.address)


def test_a_file_is_no_data_directory(tmp_path):
    (tmp_path / "file").touch()
    assert str(tmp_path / "file") in refusal(tmp_path / "file")


@pytest.mark.parametrize("flags", [("--shards", 0), ("--threads", "many"), ("--colour",)], ids=str)
def test_a_bad_flag_is_named(tmp_path, flags):
    assert flags[0] in refusal(tmp_path, *flags)


def test_sigterm_during_a_fit_exits_cleanly_and_keeps_the_data(start_server, rng):
    server = start_server()
    collection = Api(server).load(cone(rng, 1000, 512))
    collection.Fit(spec="zca")
    assert server.stop() == 0
    server.start()
    assert Collection(Api(server), collection.name).Count().count == 1000
