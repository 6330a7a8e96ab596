import asyncio
import inspect
import itertools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import isotrope

ROOT = Path(__file__).resolve().parents[2]

# The developer's own settings must not point a test at another server.
BINARY = os.environ.get("ISOTROPE_SERVER_BINARY", ROOT / "build/bin/isotrope-server")
for _name in [name for name in os.environ if name.startswith("ISOTROPE_")]:
    del os.environ[_name]
os.environ.update(
    ISOTROPE_SERVER_BINARY=str(Path(BINARY).resolve()),
    ANONYMIZED_TELEMETRY="False",
    LANGSMITH_TRACING="false",
)

_numbers = itertools.count()


class Awaited:
    """Gives an asyncio object the blocking interface, so that one test serves both."""

    def __init__(self, inner):
        self._inner = inner

    def __getattr__(self, name):
        member = getattr(self._inner, name)
        if inspect.iscoroutinefunction(member):
            return lambda *args, **kwargs: asyncio.run(member(*args, **kwargs))
        if inspect.isasyncgenfunction(member):
            return lambda *args, **kwargs: asyncio.run(self._collect(member(*args, **kwargs)))
        if name in ("collection", "for_tenant"):
            return lambda *args, **kwargs: Awaited(member(*args, **kwargs))
        return member

    @staticmethod
    async def _collect(pages):
        return [page async for page in pages]


@pytest.fixture(scope="session")
def server():
    with isotrope.LocalServer() as server:
        yield server


@pytest.fixture(scope="module")
def postgres_uri():
    def cluster(*arguments):
        command = [ROOT / "tests/postgres/cluster", *arguments]
        return subprocess.check_output(command, text=True).strip()

    folder = cluster("create", str(os.getpid()))
    yield cluster("uri", folder)
    cluster("remove", folder)


@pytest.fixture(params=["blocking", "asyncio"])
def client(request, server):
    with isotrope.Client(server.server, api_key=server.api_key) as client:
        yield client if request.param == "blocking" else Awaited(client.aio)


@pytest.fixture
def name():
    """Of a collection that does not exist yet."""
    return f"test-{next(_numbers)}"


@pytest.fixture
def docs(client, name):
    return client.collection(name)


@pytest.fixture
def collection(server, name):
    """Like `docs`, but only blocking."""
    return server.collection(name)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
