"""The blocking and the asyncio face of one connection. Their operations are in _api."""

from typing import Self

from isotrope._api.charts import ChartApi
from isotrope._api.drift import DriftApi
from isotrope._api.evaluation import EvaluationApi
from isotrope._api.experiments import ExperimentApi
from isotrope._api.probability import ProbabilityApi
from isotrope._api.records import RecordApi
from isotrope._api.search import SearchApi
from isotrope._api.server import ServerApi
from isotrope._api.statistics import StatisticsApi
from isotrope._api.store import StoreApi
from isotrope._api.versions import VersionApi
from isotrope._connection import Connection
from isotrope._settings import File, Settings, from_environment
from isotrope._steps import Awaiting, Blocking


class BaseCollection(
    RecordApi,
    SearchApi,
    VersionApi,
    StatisticsApi,
    EvaluationApi,
    ExperimentApi,
    DriftApi,
    ProbabilityApi,
    ChartApi,
):
    """Every operation on a collection."""


class Collection(BaseCollection, Blocking):
    """A handle on a collection or an alias. It is cheap to make, and safe to share."""

    @property
    def aio(self) -> "AsyncCollection":
        """The same collection for asyncio, over the same connection."""
        return AsyncCollection(self._connection, self.name, self.encoder, self.tenant)


class AsyncCollection(BaseCollection, Awaiting):
    """Collection, with every operation a coroutine and every pager an async iterator."""


class BaseClient(ServerApi, StoreApi):
    def __init__(
        self,
        server: str | None = None,
        *,
        api_key: str | None = None,
        tls: bool | None = None,
        ca_file: File | None = None,
        cert_file: File | None = None,
        key_file: File | None = None,
        allow_plaintext_key: bool = False,
        timeout: float = 300,
        retries: int = 5,
        progress: bool | None = None,
    ) -> None:
        """Connects on first use. The first six arguments default to $ISOTROPE_SERVER and so on.

        `timeout` is in seconds, for each attempt. `retries` applies while the server is
        unavailable, and only to calls that are safe to repeat. `progress` shows or hides bars,
        which by default appear for slow work in a terminal or a notebook.
        """
        ca_file = ca_file or from_environment("CA_FILE")
        cert_file = cert_file or from_environment("CERT_FILE")
        if tls is None:
            off = from_environment("TLS") in (None, "0", "false", "no", "off")
            tls = bool(ca_file or cert_file) or not off
        if api_key is None:
            api_key = from_environment("API_KEY") or ""
        settings = Settings(
            server=server or from_environment("SERVER") or "127.0.0.1:50051",
            api_key=api_key.strip(),  # It is often read from a file.
            tls=tls,
            ca_file=ca_file,
            cert_file=cert_file,
            key_file=key_file or from_environment("KEY_FILE"),
            allow_plaintext_key=allow_plaintext_key,
        )
        self._connection = Connection(settings, timeout, retries, progress)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.server!r})"

    @property
    def server(self) -> str:
        return self._connection.settings.server

    def close(self) -> None:
        """Ends the calls that are under way. It never blocks for long."""
        self._connection.channel.close()


class Client(BaseClient, Blocking):
    """A connection to a server. Share one between threads."""

    def collection(self, name: str, *, encoder: str = "") -> Collection:
        """Makes no call. Naming the `encoder` stops another one's vectors from being mixed in."""
        return Collection(self._connection, name, encoder)

    @property
    def aio(self) -> "AsyncClient":
        """The same connection, for asyncio."""
        client = AsyncClient.__new__(AsyncClient)
        client._connection = self._connection
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient, Awaiting):
    """Client, for asyncio. It belongs to no one event loop."""

    def collection(self, name: str, *, encoder: str = "") -> AsyncCollection:
        """Makes no call. Naming the `encoder` stops another one's vectors from being mixed in."""
        return AsyncCollection(self._connection, name, encoder)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
