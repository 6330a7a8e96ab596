"""Makes reads reflect the client's own writes, and never go back in time."""

import threading
from typing import Any

from google.protobuf.message import Message

from isotrope import v1


class Revisions:
    """The newest revision seen of each collection. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._newest: dict[str, int] = {}

    def stamped(self, request: Message) -> bytes:
        """The request in the wire format, with `min_revision` raised to the newest seen."""
        body = request.SerializeToString()
        newest = self._newest.get(getattr(request, "collection", ""), 0)
        if getattr(request, "min_revision", newest) >= newest:
            return body
        # The last value of a field wins, and the caller's message stays as it was.
        raised: Any = type(request)()
        raised.min_revision = newest
        return body + bytes(raised.SerializeToString())

    def forget(self, request: Message) -> None:
        with self._lock:
            self._newest.pop(getattr(request, "collection", ""), None)

    def observe(self, request: Message, reply: Message) -> None:
        # After these, the name stands for another collection.
        if isinstance(request, v1.CreateCollectionRequest | v1.DropCollectionRequest):
            self.forget(request)
        name = getattr(request, "collection", "")
        with self._lock:
            if (revision := getattr(reply, "revision", 0)) > self._newest.get(name, 0):
                self._newest[name] = revision
