"""Fixtures that run the real programs from build/bin.

`./run test` runs everything. For a part: `.cache/check-env/bin/pytest -k NAME`.
"""

import re
import zlib
from pathlib import Path

import numpy as np
import pytest

pytest.register_assert_rewrite("support")

from support.client import Api  # noqa: E402
from support.cluster import Cluster, Postgres  # noqa: E402
from support.programs import Cli, Server  # noqa: E402


def pytest_addoption(parser):
    parser.addoption(
        "--vector-files",
        type=Path,
        metavar="DIR",
        help="also check the files in DIR against the table in its SOURCE.md",
    )
    parser.addoption(
        "--on-cluster",
        action="store_true",
        help="let a cluster of three shards stand in for the server that tests share",
    )


@pytest.fixture(scope="session")
def postgres():
    """A PostgreSQL that tests share. Each keeps to its own database."""
    postgres = Postgres()
    yield postgres
    postgres.remove()


@pytest.fixture
def start_cluster(postgres, tmp_path_factory):
    """`start_cluster(shards, replicas, *flags)` gives a test its own, on a new database."""
    clusters = []

    def start(*args, uri=None):
        folder = tmp_path_factory.mktemp("nodes")
        clusters.append(Cluster(uri or postgres.new_database(), folder, *args))
        return clusters[-1]

    yield start
    for cluster in clusters:
        cluster.kill()


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    """The server that tests share. Each keeps to its own collections."""
    folder = tmp_path_factory.mktemp("data")
    if request.config.getoption("--on-cluster"):
        server = Cluster(request.getfixturevalue("postgres").new_database(), folder, 3)
    else:
        server = Server(folder)
    yield server
    assert server.stop() == 0, "the shared server crashed or did not shut down cleanly"


@pytest.fixture
def start_server(tmp_path_factory):
    """`start_server(*flags)` gives a test its own server, on an empty directory."""
    servers = []

    def start(*flags):
        servers.append(Server(tmp_path_factory.mktemp("data"), *flags))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def api(server):
    return Api(server)


@pytest.fixture(scope="session")
def cli(server):
    return Cli(server)


@pytest.fixture
def name(request):
    """A collection name that no other test uses."""
    readable = re.sub(r"[^A-Za-z0-9]+", "-", request.node.name)[:64]
    return f"{readable}-{zlib.crc32(request.node.nodeid.encode()):x}"


@pytest.fixture
def rng():
    return np.random.default_rng(1)
