"""Calls any method of the API, with deadlines, retries and revisions.

One channel serves threads and any number of event loops alike.
"""

import asyncio
import random
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from queue import SimpleQueue
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, cast

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from isotrope._revisions import Revisions
from isotrope._settings import Settings
from isotrope._steps import Steps, either, off_loop, sleep
from isotrope.errors import DeadlineExceededError, IsotropeError, UnavailableError, error_for

T = TypeVar("T")
Response = TypeVar("Response", bound=Message, covariant=True)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_CHECK_CERTIFICATES = "; check the certificates of both sides"
_TRY_TLS = "; if it serves TLS, set ISOTROPE_CA_FILE or ISOTROPE_TLS=1"


class Request(Protocol[Response]):
    """A request message of isotrope.v1, whose stub says what answers it."""

    @property
    def _response(self) -> Response: ...


class Method(NamedTuple):
    path: str
    parse: Callable[[bytes], Any]
    repeatable: bool
    streams: bool


@cache
def method_taking(request: Any) -> Method:
    """By its descriptor. Each service has a file to itself, and each method a request type."""
    for service in request.file.services_by_name.values():
        for method in service.methods:
            if method.input_type is request:
                return Method(
                    path=f"/{service.full_name}/{method.name}",
                    parse=GetMessageClass(method.output_type).FromString,
                    repeatable=bool(method.GetOptions().idempotency_level),
                    streams=method.client_streaming or method.server_streaming,
                )
    raise TypeError(f"no method takes a {request.name}")


async def _finished(call: "grpc.Future[T]") -> T:
    done: Future[None] = Future()
    done.set_running_or_notify_cancel()
    call.add_done_callback(lambda _: done.set_result(None))
    try:
        await asyncio.wrap_future(done)
    finally:
        call.cancel()  # Tells the server, if the task was cancelled.
    return call.result()


class Connection:
    def __init__(
        self, settings: Settings, timeout: float, retries: int, progress: bool | None
    ) -> None:
        self.settings = settings
        self.timeout = timeout
        self.retries = retries
        self.progress = progress
        self.revisions = Revisions()
        self.channel = settings.open_channel()

    def call(self, request: Request[Response], encoded: bytes = b"") -> Steps[Response]:
        """`encoded` holds more of the request's fields, already in the wire format."""
        message = cast(Message, request)
        method = method_taking(message.DESCRIPTOR)
        if method.streams:
            raise TypeError(f"{method.path} is a stream, and has a method of its own")
        stub: Any = self.channel.unary_unary(method.path, response_deserializer=method.parse)
        options = {"timeout": self.timeout, "metadata": self.settings.metadata}

        def attempt() -> Steps[Response]:
            body = self.revisions.stamped(message) + encoded
            try:
                reply: Response = yield from either(
                    lambda: stub(body, **options), lambda: _finished(stub.future(body, **options))
                )
            except grpc.RpcError as error:
                raise self.explain(error) from None
            self.revisions.observe(message, reply)
            return reply

        try:
            return (yield from self.retry(attempt) if method.repeatable else attempt())
        except UnavailableError as error:
            if "min_revision" not in str(error):
                raise
        # A collection that stays behind what we have seen was made anew, or restored, by someone.
        self.revisions.forget(message)
        return (yield from attempt())

    def retry(self, attempt: Callable[[], Steps[T]]) -> Steps[T]:
        for retry in range(self.retries):
            try:
                return (yield from attempt())
            except UnavailableError:
                # Jitter keeps the clients of a restarted server from all returning at once.
                pause = min(_FIRST_PAUSE * 2**retry, _LONGEST_PAUSE) * random.uniform(0.75, 1)
            yield from sleep(pause)
        return (yield from attempt())

    def explain(self, error: grpc.RpcError) -> IsotropeError:
        if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            return self.too_slow()
        # A server that answers adds this trailer, and says itself what failed: maybe another node.
        answered = any(item.key == "x-request-id" for item in error.trailing_metadata() or ())
        if error.code() == grpc.StatusCode.UNAVAILABLE and not answered:
            cause = error.details() or ""
            # That is all that a server says when it wants TLS, or a certificate.
            if "failed to connect" in cause and "refused" not in cause:
                cause += _CHECK_CERTIFICATES if self.settings.tls else _TRY_TLS
            return self.unavailable(cause)
        if error.code() == grpc.StatusCode.UNIMPLEMENTED and not error.details():
            return error_for(error.code().value[0], "the server is too old for this operation")
        return error_for(error.code().value[0], error.details() or error.code().name)

    def too_slow(self) -> IsotropeError:
        return DeadlineExceededError(
            f"the server at {self.settings.server} did not answer within {self.timeout:g} s"
        )

    def unavailable(self, cause: str) -> IsotropeError:
        return UnavailableError(f"the server at {self.settings.server} is unavailable: {cause}")


class Stream(Generic[Response]):
    """One streaming call. It may run for hours, so the deadline applies to each reply."""

    def __init__(self, connection: Connection, request: type[Request[Response]]) -> None:
        method = method_taking(cast(type[Message], request).DESCRIPTOR)
        stub: Any = connection.channel.stream_stream(
            method.path, response_deserializer=method.parse
        )
        self._connection = connection
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._call = stub(iter(self._outbox.get, None), metadata=connection.settings.metadata)

    def send(self, request: bytes | None) -> None:
        """Never blocks. None says that no more will follow."""
        self._outbox.put(request)

    def receive(self) -> Steps[Response | None]:
        """The next reply, or None after the last."""
        return off_loop(self._next)

    def close(self) -> None:
        self._call.cancel()
        self.send(None)

    def _next(self) -> Response | None:
        alarm = threading.Timer(self._connection.timeout, self._call.cancel)
        alarm.start()
        try:
            return next(self._call, None)
        except grpc.RpcError as error:
            if self._call.cancelled():
                raise self._connection.too_slow() from None
            if error.code() == grpc.StatusCode.CANCELLED:  # By a server that is shutting down.
                raise self._connection.unavailable("it ended the stream") from None
            raise self._connection.explain(error) from None
        finally:
            alarm.cancel()
